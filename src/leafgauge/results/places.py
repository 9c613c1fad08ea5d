"""Where a photo lies, seen from the results folder."""

import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from leafgauge.photos.source import PhotoSource


class Place(NamedTuple):
    name: str
    place: bytes | None = None  # None for an array, or where it was never recorded
    page: int | None = None

    @classmethod
    def of(cls, source: PhotoSource, home: str) -> "Place":
        """`home` is the results folder's real path."""
        place = place_of(source.content, home) if isinstance(source.content, str) else None
        return cls(source.name, place, source.page)


def place_of(path: str | Path, folder: str) -> bytes:
    """Relative to `folder`, a real path, so that photos and results can move together."""
    parent, name = os.path.split(path)
    return os.fsencode(f"{_relative(parent, folder)}/{name}")


def path_from(folder: Path, path: Path) -> str:
    """A place as text, for the journal's notes."""
    return os.fsdecode(place_of(os.path.realpath(path), os.path.realpath(folder)))


def path_at(place: bytes | str, folder: str) -> Path:
    return Path(os.path.normpath(Path(folder, os.fsdecode(place))))


@lru_cache(maxsize=16)
def _relative(path: str, folder: str) -> str:
    try:
        return os.path.relpath(path, folder).replace(os.sep, "/")
    except ValueError:  # on another drive
        return path
