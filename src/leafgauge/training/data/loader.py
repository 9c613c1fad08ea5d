"""A run's batches, made in this process or, to keep a GPU busy, in workers."""

import itertools
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from leafgauge.methods.base import Batch, BatchMaker
from leafgauge.training.run import Run
from leafgauge.training.workspace import scratch_folder

Seed = tuple[int, int, int]  # It holds the run's seed, the step, and the process's rank.


class BatchLoader:
    """Makes the batches. Each depends on its seed alone, so any number of workers gives the same run."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._requests = _Requests()
        self._loader: DataLoader[Batch] | None = None

    def batches(self, make_batch: BatchMaker, first_step: int) -> Iterator[Batch]:
        """Return an endless stream of batches.

        A later call ends the earlier stream and reuses its workers.
        """
        run = self._run
        seeds = ((run.seed, step, run.world.rank) for step in itertools.count(first_step))
        if not run.hardware.loader_workers:
            return (make_batch(np.random.default_rng(seed)) for seed in seeds)
        path = scratch_folder(run.folder) / f"{run.world.rank}-{first_step}.pickle"
        path.write_bytes(pickle.dumps(make_batch))
        self._requests.coming = zip(itertools.repeat(path), seeds)
        self._loader = self._loader if self._loader is not None else self._new_loader()
        with _script_hidden():
            return iter(self._loader)

    def close(self) -> None:
        self._loader = None  # This ends its workers.

    def _new_loader(self) -> DataLoader[Batch]:
        return DataLoader(
            _Batches(),
            batch_size=None,
            sampler=self._requests,
            num_workers=self._run.hardware.loader_workers,
            multiprocessing_context="spawn",
            persistent_workers=True,
            worker_init_fn=_single_threaded,
            pin_memory=self._run.hardware.device.type == "cuda",
            # Without its own generator, it would disturb the one that dropout uses.
            generator=torch.Generator(),
        )


class _Requests:
    coming: Iterator[tuple[Path, Seed]]

    def __iter__(self) -> Iterator[tuple[Path, Seed]]:
        return self.coming


class _Batches(Dataset[Batch]):
    """The workers' dataset.

    It starts empty, so that they start quickly, and unpickles the batch maker from the file that each request
    names.
    """

    _path: Path | None = None

    def __getitem__(self, request: tuple[Path, Seed]) -> Batch:
        path, seed = request
        if path != self._path:
            self._path, self._make_batch = path, pickle.loads(path.read_bytes())
        return self._make_batch(np.random.default_rng(seed))


def _single_threaded(worker: int) -> None:
    cv2.setNumThreads(0)


@contextmanager
def _script_hidden() -> Iterator[None]:
    """Hide the caller's script from spawned workers, which would run it again if it has no main guard."""
    script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = script
