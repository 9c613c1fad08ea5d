"""Where a photo lies, relative to the results folder, so that photos and results can move together.

`root` is always that folder's real path.
"""

import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from leafgauge.photos.source import PhotoSource


class Location(NamedTuple):
    name: str
    path: bytes | None = None  # An array has none, and nor has a photo in a journal rebuilt from the tables.
    page: int | None = None

    @classmethod
    def of(cls, source: PhotoSource, root: str) -> "Location":
        if not isinstance(source.content, str):
            return cls(source.name)
        return cls(source.name, os.fsencode(_relative_path(source.content, root)), source.page)


def path_from(folder: Path, path: Path) -> str:
    return _relative_path(os.path.realpath(path), os.path.realpath(folder))


def path_at(relative: bytes | str, root: str) -> Path:
    return Path(os.path.normpath(Path(root, os.fsdecode(relative))))


def _relative_path(path: str, root: str) -> str:
    parent, name = os.path.split(path)
    return f"{_relative_folder(parent, root)}/{name}"


@lru_cache(maxsize=16)
def _relative_folder(path: str, root: str) -> str:
    try:
        return os.path.relpath(path, root).replace(os.sep, "/")
    except ValueError:  # It is on another drive.
        return path
