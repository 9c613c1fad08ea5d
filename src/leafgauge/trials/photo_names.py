"""Finding the photo that a cell names, as people write it: without its folder or extension, or in full."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from urllib.parse import unquote

from leafgauge.photos.find import PHOTO_SUFFIXES
from leafgauge.trials.tables.cells import tidy

_EXTENSION = re.compile(f"({'|'.join(map(re.escape, sorted(PHOTO_SUFFIXES)))})$")


def photo_key(name: str) -> str:
    if name.isascii() and " " not in name and "\\" not in name and not name.startswith(("'", ".")):
        return name.lower()  # Most names need no more than this, and a run can have a million.
    return tidy(name).casefold().replace("\\", "/").removeprefix("./")


def cell_key(cell: str) -> str:
    """The Field Book app gives a photo's address."""
    return photo_key(unquote(cell) if "://" in cell else cell)


class PhotoNames:
    def __init__(self, keys: Sequence[str]) -> None:
        self._keys = keys
        self._whole: dict[str, int] = {}
        for index, key in enumerate(keys):
            self._whole[key] = -1 if key in self._whole else index

    def fitting(self, cell: str) -> Sequence[int]:
        """The indices of all the photos that the cell could mean."""
        key = cell_key(cell)
        if self._whole.get(key, -1) >= 0:
            return (self._whole[key],)
        if key in self._short:
            return self._short[key]
        # A longer path must end in the photo's whole name: june/1.jpg is not may/1.jpg.
        return next(([self._whole[end]] for end in _endings(key) if self._whole.get(end, -1) >= 0), ())

    @cached_property
    def _short(self) -> dict[str, list[int]]:
        short: dict[str, list[int]] = {}
        for index, key in enumerate(self._keys):
            for form in {key, _EXTENSION.sub("", key)}:
                for ending in _endings(form):
                    short.setdefault(ending, []).append(index)
        return short


def _endings(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.partition("/")[2]
