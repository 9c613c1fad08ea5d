"""Samples kept on disk, for sets of photos too large to hold in memory."""

import threading
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, overload

import numpy as np

from leafgauge.labels.sample import Sample

_MAX_HELD_BYTES = 600 * 2**20


class SampleStore(Sequence[Sample]):
    """Holds the first samples, and maps the rest from a nameless file that goes when the process does."""

    def __init__(self, folder: Path) -> None:
        # Not the system's temporary folder, which may itself be memory.
        self._folder = next(path for path in (folder.resolve(), *folder.resolve().parents) if path.is_dir())
        self._entries: list[Sample | tuple[int, int, int]] = []  # a sample, or its offset, height and width
        self._held_bytes = 0
        self._file: Any = None
        self._lock = threading.Lock()

    def append(self, sample: Sample) -> None:
        self._held_bytes += 4 * sample.class_map.size
        if self._held_bytes <= _MAX_HELD_BYTES or sample.instance_ids is not None:
            self._entries.append(sample)
            return
        self._file = self._file or TemporaryFile(dir=self._folder)  # noqa: SIM115
        self._entries.append((self._file.seek(0, 2), *sample.class_map.shape))
        for array in (sample.photo, sample.class_map):
            self._file.write(np.ascontiguousarray(array).data)
        self._file.flush()

    def __len__(self) -> int:
        return len(self._entries)

    @overload
    def __getitem__(self, index: int) -> Sample: ...
    @overload
    def __getitem__(self, index: slice) -> list[Sample]: ...
    def __getitem__(self, index: int | slice) -> Sample | list[Sample]:
        if isinstance(index, slice):
            return [self[one] for one in range(len(self))[index]]
        if isinstance(entry := self._entries[index], Sample):
            return entry
        offset, height, width = entry
        with self._lock:  # mapped anew each time, so that the pages read are let go with the sample
            flat = np.asarray(np.memmap(self._file, np.uint8, "r", offset, 4 * height * width))
        photo, class_map = np.split(flat, [3 * height * width])
        return Sample(photo.reshape(height, width, 3), class_map.reshape(height, width))
