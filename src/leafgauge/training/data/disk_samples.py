"""Samples kept on disk, so that a set need not fit in memory and every process of a run can read it."""

from collections.abc import Sequence
from pathlib import Path
from typing import overload

from leafgauge.labels.sample import Sample
from leafgauge.training.data.mapped_arrays import ArrayFiles, ArrayLocation


class DiskSamples(Sequence[Sample]):
    def __init__(self, folder: Path) -> None:
        self._files = ArrayFiles(folder)
        self._places: list[list[ArrayLocation | None]] = []

    def append(self, sample: Sample) -> None:
        arrays = sample.photo, sample.class_map, sample.instance_ids, sample.unmarked
        self._places.append([None if array is None else self._files.add(array) for array in arrays])

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, index: int) -> Sample: ...
    @overload
    def __getitem__(self, index: slice) -> list[Sample]: ...
    def __getitem__(self, index: int | slice) -> Sample | list[Sample]:
        if isinstance(index, slice):
            return [self[one] for one in range(len(self))[index]]
        photo, class_map, *others = (
            None if at is None else self._files.read(at) for at in self._places[index]
        )
        assert photo is not None and class_map is not None
        return Sample(photo, class_map, *others)
