"""Arrays kept in files, which all processes of a run map, so that none needs a copy of its own."""

import mmap
import os
import pickle
import secrets
import shutil
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

# Within the run's folder, since the system's temporary one may itself be memory.
SCRATCH = ".leafgauge-scratch"
_FILE_BYTES = 64 * 2**20  # a file's pages are let go together, once none of its arrays is in use
_KEPT_FILES = 4  # these stay mapped, so that a small set is as quick as in memory
_ALIGNMENT = 64

_mapped: weakref.WeakValueDictionary[Path, np.ndarray] = weakref.WeakValueDictionary()
_in_use: set[Path] = set()


class ArrayLocation(NamedTuple):
    path: Path
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype


def read_array(place: ArrayLocation) -> np.ndarray:
    """It is read-only."""
    end = place.offset + place.dtype.itemsize * int(np.prod(place.shape))
    if (content := _mapped.get(place.path)) is None or len(content) < end:
        with place.path.open("rb") as file:
            content = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
        _mapped[place.path] = content
    return content[place.offset : end].view(place.dtype).reshape(place.shape)


class Scratch:
    """A folder that goes with this object. What a killed run left goes when the next one makes its own."""

    def __init__(self, run_folder: Path) -> None:
        self.folder = run_folder.resolve() / SCRATCH / secrets.token_hex(8)
        for left in set(self.folder.parent.glob("*")) - _in_use:
            _remove(left)
        _in_use.add(self.folder)
        self.folder.mkdir(parents=True)
        weakref.finalize(self, _remove, self.folder)  # a pickled copy has none


def _remove(folder: Path) -> None:
    _in_use.discard(folder)
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):  # another is still in use
        folder.parent.rmdir()


class ArrayFiles:
    """It pickles as the names of its files."""

    def __init__(self, run_folder: Path) -> None:
        self._kept: dict[str, Any] = {}  # comes first, so that it goes first: Windows deletes no mapped file
        self._scratch = Scratch(run_folder)
        self._number = 0

    def add(self, array: np.ndarray) -> ArrayLocation:
        with (path := self._scratch.folder / str(self._number)).open("ab") as file:
            file.write(bytes(-file.seek(0, os.SEEK_END) % _ALIGNMENT))
            offset = file.tell()
            file.write(np.ascontiguousarray(array).data)
            self._number += file.tell() >= _FILE_BYTES
        return ArrayLocation(path, offset, array.shape, array.dtype)

    def read(self, place: ArrayLocation) -> np.ndarray:
        array = read_array(place)
        if int(place.path.name) < _KEPT_FILES:
            self._kept[place.path.name] = array.base
        return array

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_kept": {}}


class LocationPickler(pickle.Pickler):
    """Writes a mapped array as its place, whoever holds it."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.flags.c_contiguous:
            for path, content in _mapped.items():
                if value.base is content:
                    offset = value.ctypes.data - content.ctypes.data
                    return read_array, (ArrayLocation(path, offset, value.shape, value.dtype),)
        return NotImplemented
