"""Arrays kept in a file, which every process of a run maps, so that none needs a copy of its own."""

import os
import secrets
from pathlib import Path
from typing import NamedTuple

import numpy as np

from leafgauge.training.workspace import scratch_folder

_ALIGNMENT = 64


class StoredArray(NamedTuple):
    """Where an array lies on disk. It is small enough to send to another process."""

    path: Path
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype

    def read(self) -> np.ndarray:
        """Map the array, read-only. It holds a file handle while it lives, so don't keep hundreds."""
        return np.asarray(np.memmap(self.path, self.dtype, "r", self.offset, self.shape))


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
