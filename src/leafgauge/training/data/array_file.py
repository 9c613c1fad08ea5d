"""Arrays kept in a file, which every process of a run maps, so that none needs a copy of its own."""

import math
import os
import secrets
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from leafgauge.training.workspace import scratch_folder

_ALIGNMENT = 64
# Every map holds a file handle, of which macOS allows 256, so the arrays in use share one map of their file.
_maps: WeakValueDictionary[Path, np.memmap] = WeakValueDictionary()


class StoredArray(NamedTuple):
    """Where an array lies on disk. It is small enough to send to another process."""

    path: Path
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype

    def read(self) -> np.ndarray:
        """Return the array, read-only. Its pixels are loaded only as they are touched."""
        end = self.offset + self.dtype.itemsize * math.prod(self.shape)
        if (content := _maps.get(self.path)) is None or len(content) < end:
            content = _maps[self.path] = np.memmap(self.path, np.uint8, "r")
        return np.ndarray(self.shape, self.dtype, content, self.offset)


class ArrayFile:
    """A file in a run's scratch folder, to which arrays are appended."""

    def __init__(self, run_folder: Path) -> None:
        self._path = scratch_folder(run_folder) / secrets.token_hex(8)

    def add(self, array: np.ndarray) -> StoredArray:
        with self._path.open("ab") as file:
            file.write(bytes(-file.seek(0, os.SEEK_END) % _ALIGNMENT))
            offset = file.tell()
            file.write(np.ascontiguousarray(array).data)
        return StoredArray(self._path, offset, array.shape, array.dtype)
