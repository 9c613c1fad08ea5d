"""Keeping every core busy within bounded memory."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

import cv2

if TYPE_CHECKING:
    from leafgauge.inference.model import Model

T = TypeVar("T")
R = TypeVar("R")

_QUEUED_PER_WORKER = 4  # enough that one slow photo doesn't leave the other workers idle


def split_cores(photos: int, cores: int | None = None) -> tuple[int, int]:
    """How many workers to run, and how many threads to give each.

    A photo for each core is quicker than sharing one photo's inference, unless photos are fewer than cores.
    """
    cores = min(cores or cv2.getNumberOfCPUs(), cv2.getNumberOfCPUs())
    workers = max(1, min(cores, photos))
    return workers, cores // workers


def map_photos(
    work: Callable[["Model", T], R], items: Sequence[T], model: "Model", *, workers: int | None = None
) -> Generator[R, None, None]:
    """`work(model, item)` for each item, in order, with only a few results waiting at any time."""
    workers, threads = split_cores(len(items), workers)
    model = model.with_threads(threads)
    pool = ThreadPoolExecutor(workers, thread_name_prefix="leafgauge")
    pending: deque[Future[R]] = deque()
    with opencv_threads(threads):
        try:
            for item in items:
                pending.append(pool.submit(work, model, item))
                if len(pending) >= _QUEUED_PER_WORKER * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def as_finished(
    submit: Callable[[T], Any], items: Iterable[T], backlog: Callable[[], int]
) -> Iterator[tuple[T, Any]]:
    """Each item with its future, as these finish, with at most `backlog()` under way."""
    finished: SimpleQueue[Any] = SimpleQueue()
    under_way: dict[Any, T] = {}
    waiting = iter(items)
    while True:
        for item in islice(waiting, max(0, backlog() - len(under_way))):
            under_way[future := submit(item)] = item
            future.add_done_callback(finished.put)
        if not under_way:
            return
        try:
            future = finished.get(timeout=1)  # on Windows, a wait without end would not notice Ctrl-C
        except Empty:
            continue
        yield under_way.pop(future), future


@contextmanager
def opencv_threads(threads: int) -> Iterator[None]:
    before = cv2.getNumThreads()
    cv2.setNumThreads(threads)
    try:
        yield
    finally:
        cv2.setNumThreads(before)


class PixelBudget:
    """Makes large photos wait their turn, so that many cores don't mean many scans in memory at once."""

    def __init__(self, pixels: int = 160_000_000) -> None:
        self._limit = pixels
        self._in_use = 0
        self._changed = threading.Condition()

    @contextmanager
    def share(self, *, alone: bool = False) -> Iterator[Callable[[int], None]]:
        """Yield a function to call once, which waits for room. A photo above the limit runs alone."""
        held = 0

        def reserve(pixels: int) -> None:
            nonlocal held
            pixels = self._limit if alone else pixels
            with self._changed:
                self._changed.wait_for(lambda: not self._in_use or self._in_use + pixels <= self._limit)
                self._in_use += pixels
                held = pixels

        try:
            yield reserve
        finally:
            with self._changed:
                self._in_use -= held
                self._changed.notify_all()
