"""Handing photos to a pool of workers, so that one which crashes its worker costs only its own row."""

import multiprocessing
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from loky import ProcessPoolExecutor
from loky.backend import get_context, resource_tracker

from leafgauge.batch import worker
from leafgauge.batch.job import Outcome, PhotoJob, Task
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.interrupts import ctrl_c_held_back
from leafgauge.core.threads import in_threads
from leafgauge.inference.cores import opencv_threads, split_cores

_GPU_WORKERS = 4  # Each holds its own copy of the model in the GPU's memory.
_BATCH_PHOTOS, _BATCH_BYTES = 16, 500_000
_IDLE_S = 15  # A script that measures one small folder after another should not start new workers each time.
_TUNING = {
    "OPENBLAS_NUM_THREADS": "1",
    # glibc then keeps one photo's buffers for the next, in place of having the system clear new ones.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # loky would take those buffers for a leak.
    "PYTHONFAULTHANDLER": "",  # A crash gets a row, and no traceback.
    "PYTHONSAFEPATH": "1",  # A script in the working folder does not pass for a module.
}
_CRASHED = (
    "crashed the worker that measured it, more than once. It may be damaged, or too large for the memory. "
    "Save it again from an image editor."
)

_idle: dict[tuple[int, int], Any] = {}  # executors between two runs, by their process and number of workers


@dataclass(frozen=True)
class Pool:
    submit: Callable[[Sequence[Task]], Any]  # gives a future
    result: Callable[[Any], list[Outcome] | None]  # of such a future; None if its worker died
    size: Callable[[], int]
    retries: int = 2


def measure_in(pool: Pool, tasks: Sequence[Task]) -> Iterator[Outcome]:
    """Each outcome as soon as it is there. Photos that a crash took with it are tried again one at a time."""
    lost: list[Task] = []
    for batch, future in _as_finished(pool, _batches(tasks, pool.size())):
        if (outcomes := pool.result(future)) is None:
            lost += batch
        yield from outcomes or ()
    for task in lost:
        name, tries = task.source.name, (pool.result(pool.submit([task])) for _ in range(pool.retries))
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


def _as_finished(pool: Pool, batches: Iterator[Sequence[Task]]) -> Iterator[tuple[Sequence[Task], Any]]:
    """Only a few are under way for each worker, which keeps memory flat."""
    finished: SimpleQueue[Any] = SimpleQueue()
    under_way: dict[Any, Sequence[Task]] = {}
    while True:
        for batch in islice(batches, max(0, 3 * pool.size() - len(under_way))):
            under_way[future := pool.submit(batch)] = batch
            future.add_done_callback(finished.put)
        if not under_way:
            return
        try:
            future = finished.get(timeout=1)  # On Windows, a wait without end would not notice Ctrl-C.
        except Empty:
            continue
        yield under_way.pop(future), future


def measure_here(
    job: PhotoJob, tasks: Sequence[Task], cores: int | None, *, isolated: bool
) -> Generator[Outcome, None, None]:
    """Files go to processes if `isolated`, unless this one is a daemon, which may start none."""
    isolated = isolated and not multiprocessing.current_process().daemon
    for is_file in (True, False):
        if not (part := [task for task in tasks if isinstance(task.source.content, str) == is_file]):
            continue
        workers, threads = split_cores(len(part), cores)
        if job.model.device == "cuda" and not cores:
            workers = min(workers, _GPU_WORKERS)
        if is_file and isolated:
            with _processes(job, workers, threads) as pool:
                yield from measure_in(pool, part)
        else:
            with opencv_threads(threads):
                for outcomes in in_threads(
                    partial(worker.measure_batch, job), _batches(part, workers), workers
                ):
                    yield from outcomes


@contextmanager
def _processes(job: PhotoJob, workers: int, threads: int) -> Iterator[Pool]:
    """loky's processes don't import the caller's script, which therefore needs no `__main__` guard."""
    packed, key = worker.packed(job, threads), (os.getpid(), workers)
    executor = _idle.pop(key, None) or _new_executor(workers)

    def send(batch: Sequence[Task]) -> Any:
        with ctrl_c_held_back():
            return executor.submit(worker.measure_into_file, packed, batch, replies)

    def submit(batch: Sequence[Task]) -> Any:
        nonlocal executor
        with suppress(BrokenExecutor):
            return send(batch)
        executor = _new_executor(workers)
        if result(send([])) is None:  # Then no photo is to blame.
            raise LeafgaugeError(
                "A worker process ended as it started. Free some memory, or try --workers 1."
            )
        return send(batch)

    def result(future: Any) -> list[Outcome] | None:
        with suppress(BrokenExecutor):
            reply = Path(future.result())
            outcomes = pickle.loads(reply.read_bytes())
            reply.unlink()
            return outcomes
        return None

    with tempfile.TemporaryDirectory(prefix="leafgauge-", ignore_cleanup_errors=True) as replies:
        resource_tracker.register(replies, "folder")  # It is then deleted after a kill too.
        try:
            yield Pool(submit, result, lambda: workers)
            if not multiprocessing.parent_process():  # A child's exit would wait for idle workers.
                _idle[key] = executor
        finally:
            if _idle.get(key) is not executor:
                executor.shutdown(kill_workers=True)
            resource_tracker.unregister(replies, "folder")


def _new_executor(workers: int) -> Any:
    # After a kill, loky's helper process frees the locks. It takes this option, and then does so silently.
    if (silence := "ignore:resource_tracker") not in sys.warnoptions:
        sys.warnoptions.append(silence)
    lifeline, our_end = multiprocessing.Pipe(duplex=False)
    executor = ProcessPoolExecutor(
        workers,
        timeout=_IDLE_S,
        initializer=worker.start_process,
        initargs=(worker.PixelBudget(get_context()), lifeline),
        env={name: os.environ.get(name, value) for name, value in _TUNING.items()},
    )
    executor.lifeline = our_end  # It stays open for as long as the executor lives.
    return executor
