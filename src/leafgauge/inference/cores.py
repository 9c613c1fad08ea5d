"""Running a model on many photos, with every core busy."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import cv2

from leafgauge.core.threads import in_threads
from leafgauge.inference.model import Model

T = TypeVar("T")
R = TypeVar("R")


def split_cores(photos: int, cores: int | None = None) -> tuple[int, int]:
    """How many workers to run, and how many threads to give each.

    A photo for each core is quicker than sharing one photo's inference, unless photos are fewer than cores.
    """
    cores = min(cores or cv2.getNumberOfCPUs(), cv2.getNumberOfCPUs())
    workers = max(1, min(cores, photos))
    return workers, cores // workers


def map_photos(
    work: Callable[[Model, T], R], items: Sequence[T], model: Model, *, workers: int | None = None
) -> Generator[R, None, None]:
    """Yield `work(model, item)` for each item, in order, with only a few results waiting at any time."""
    workers, threads = split_cores(len(items), workers)
    with opencv_threads(threads):
        yield from in_threads(partial(work, model.with_threads(threads)), items, workers)


@contextmanager
def opencv_threads(threads: int) -> Iterator[None]:
    before = cv2.getNumThreads()
    cv2.setNumThreads(threads)
    try:
        yield
    finally:
        cv2.setNumThreads(before)
