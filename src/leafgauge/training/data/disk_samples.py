"""Samples kept on disk, so that a set need not fit in memory and every process of a run can read it."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Self, overload

from leafgauge.labels.sample import Sample
from leafgauge.training.data.array_file import ArrayFile, StoredArray


class DiskSamples(Sequence[Sample]):
    """A list of samples that maps each one when it is indexed. It slices and pickles without the pixels."""

    def __init__(self, run_folder: Path) -> None:
        self._file = ArrayFile(run_folder)
        self._stored: list[list[StoredArray | None]] = []

    def append(self, sample: Sample) -> None:
        arrays = sample.photo, sample.class_map, sample.instance_ids, sample.unmarked
        self._stored.append([None if array is None else self._file.add(array) for array in arrays])

    def __len__(self) -> int:
        return len(self._stored)

    @overload
    def __getitem__(self, index: int) -> Sample: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Sample | Self:
        if isinstance(index, slice):
            part = copy(self)
            part._stored = self._stored[index]
            return part
        photo, class_map, *others = (None if one is None else one.read() for one in self._stored[index])
        assert photo is not None and class_map is not None
        return Sample(photo, class_map, *others)
