"""Handing photos to a pool of workers, so that one which crashes its worker costs only its own row."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from leafgauge.batch import worker
from leafgauge.batch.job import Outcome, PhotoJob, Task
from leafgauge.batch.processes import ProcessPool, read_reply, reply_folder
from leafgauge.core.threads import in_threads
from leafgauge.inference.cores import opencv_threads, split_cores

_GPU_WORKERS = 4  # Each holds its own copy of the model in the GPU's memory.
_BATCH_PHOTOS, _BATCH_BYTES = 16, 500_000
_RETRIES = 2
_CRASHED = (
    "crashed the worker that measured it, more than once. It may be damaged, or too large for the memory. "
    "Save it again from an image editor."
)

# Pools wait here between runs, keyed by the caller's process id and their size.
_idle: dict[tuple[int, int], ProcessPool] = {}


def measure_here(
    job: PhotoJob, tasks: Sequence[Task], cores: int | None, *, isolated: bool
) -> Generator[Outcome, None, None]:
    """Files go to worker processes if `isolated`. Arrays and images always stay in this process."""
    for is_file in (True, False):
        if not (part := [task for task in tasks if isinstance(task.source.content, str) == is_file]):
            continue
        workers, threads = split_cores(len(part), cores)
        if job.model.device == "cuda" and not cores:
            workers = min(workers, _GPU_WORKERS)
        if is_file and isolated:
            yield from _in_processes(worker.packed(job, threads), part, workers)
        else:
            with opencv_threads(threads):
                batches = _batches(part, workers)
                for outcomes in in_threads(partial(worker.measure_batch, job), batches, workers):
                    yield from outcomes


def _in_processes(job: bytes, tasks: Sequence[Task], workers: int) -> Iterator[Outcome]:
    key = os.getpid(), workers
    pool = _idle.pop(key, None) or ProcessPool(workers)
    with reply_folder() as folder:
        is_kept = False
        try:
            yield from measure_in_pool(partial(pool.submit, job, folder), read_reply, lambda: workers, tasks)
            is_kept = _idle.setdefault(key, pool) is pool
        finally:
            if not is_kept:
                pool.stop()


def measure_in_pool(
    submit: Callable[[Sequence[Task]], Any],
    result: Callable[[Any], list[Outcome] | None],
    workers: Callable[[], int],
    tasks: Sequence[Task],
) -> Iterator[Outcome]:
    """Yield each outcome as soon as it is there. Photos that a crash took with it are tried again singly.

    `submit` gives a future for a batch, and `result` gives that future's outcomes, or None after a crash.
    """
    batches, finished, lost = _batches(tasks, workers()), SimpleQueue[Any](), list[Task]()
    under_way: dict[Any, Sequence[Task]] = {}
    while True:
        # Only a few batches are under way for each worker, which keeps memory flat.
        for batch in islice(batches, max(0, 3 * workers() - len(under_way))):
            under_way[future := submit(batch)] = batch
            future.add_done_callback(finished.put)
        if not under_way:
            break
        try:
            future = finished.get(timeout=1)  # On Windows, a wait without end would not notice Ctrl-C.
        except Empty:
            continue
        batch = under_way.pop(future)
        if (outcomes := result(future)) is None:
            lost += batch
        yield from outcomes or ()
    for task in lost:
        name, tries = task.source.name, (result(submit([task])) for _ in range(_RETRIES))
        yield from next(filter(None, tries), [Outcome.failure(name, f"{name} {_CRASHED}")])


def _batches(tasks: Sequence[Task], workers: int) -> Iterator[Sequence[Task]]:
    """Small files go several at a time, and fewer towards the end, so that all workers finish together."""
    start, size = 0, 0
    for end, (source, _) in enumerate(tasks, 1):
        with suppress(OSError):  # The photo's row will say why.
            size += source.path.stat().st_size if source.path else _BATCH_BYTES
        if size >= _BATCH_BYTES or end - start >= min(_BATCH_PHOTOS, (len(tasks) - end) // (8 * workers)):
            yield tasks[start:end]
            start, size = end, 0
