"""Measuring on this machine's cores."""

import pickle
import time
import uuid
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from leafgauge.batch.groups import Pace, in_groups
from leafgauge.batch.job import Outcome, PhotoJob
from leafgauge.batch.pixel_budget import PixelBudget
from leafgauge.batch.processes import CrashError, WorkerProcess, idle
from leafgauge.batch.workers import as_finished, opencv_threads, split_cores
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.version import __version__
from leafgauge.photos.source import PhotoSource

_GPU_WORKERS = 4  # each holds its own copy of the model in the GPU's memory
_CRASHED = (
    "crashed the worker that measured it, more than once. It may be damaged, or too large for the memory. "
    "Save it again from an image editor."
)


def packed(job: PhotoJob, threads: int) -> bytes:
    """For a worker process. Each run's is different, so that none is measured with an earlier one's model."""
    model = replace(job.model, folder=job.model.folder.absolute(), threads=threads)
    return pickle.dumps(
        (__version__, job.model.hash, uuid.uuid4().hex, pickle.dumps(replace(job, model=model)))
    )


def with_crashes(
    job: PhotoJob, sources: Sequence[PhotoSource], outcomes: Sequence[Outcome | None]
) -> list[Outcome]:
    """A row that says so takes the place of each outcome that a crash has left missing."""
    return [
        outcome or job.failed(source.name, f"{source.name} {_CRASHED}")
        for source, outcome in zip(sources, outcomes, strict=True)
    ]


class _NoStartError(CrashError):
    """The worker ended before it was given a photo."""


class Crew:
    """Hands photos to worker processes, for any number of threads."""

    def __init__(self) -> None:
        self.budget = PixelBudget()
        self._busy: set[WorkerProcess] = set()
        self._is_stopped = False

    def measure(self, job: bytes, sources: Sequence[PhotoSource]) -> Sequence[Outcome | None]:
        """None for a photo that crashed twice. A crash may not be its fault, so the last try is alone."""
        with suppress(CrashError):
            return self._ask(idle.take(), job, sources)
        if len(sources) > 1:
            return [outcome for source in sources for outcome in self.measure(job, [source])]
        try:
            return self._ask(WorkerProcess(), job, sources, alone=True)
        except _NoStartError:
            raise LeafgaugeError(
                "A worker process ended as it started. Free some memory, or try --workers 1."
            ) from None
        except CrashError:
            return [None]

    def _ask(
        self, process: WorkerProcess, job: bytes, sources: Sequence[PhotoSource], *, alone: bool = False
    ) -> list[Outcome]:
        is_open = False
        self._busy.add(process)
        try:
            if self._is_stopped:
                raise CrashError
            process.open(job)
            is_open = True
            with self.budget.share(alone=alone) as reserve:
                outcomes = process.ask(sources, reserve)
        except BaseException as error:
            self._busy.remove(process)
            process.close()
            if self._is_stopped:
                raise CancelledError from None
            if isinstance(error, CrashError) and not is_open:
                raise _NoStartError from None
            raise
        self._busy.remove(process)
        idle.put(process)
        return outcomes

    def stop(self) -> None:
        self._is_stopped = True
        for process in self._busy.copy():
            process.kill()


def measure_here(
    job: PhotoJob, sources: Sequence[PhotoSource], cores: int | None, *, isolated: bool
) -> Generator[Outcome, None, None]:
    """Each outcome as soon as it is there. Files go to worker processes if `isolated`; arrays never do."""
    workers, threads = split_cores(len(sources), cores)
    if job.model.device == "cuda" and not cores:
        workers = min(workers, _GPU_WORKERS)
    crew, for_processes = Crew(), packed(job, threads) if isolated else b""
    pace = Pace()

    def measure(group: Sequence[PhotoSource]) -> list[Outcome]:
        started = time.perf_counter()
        if isolated and isinstance(group[0].content, str):
            outcomes = with_crashes(job, group, crew.measure(for_processes, group))
        else:
            with crew.budget.share() as reserve:
                outcomes = [job(source, reserve) for source in group]
        pace.note(len(group), time.perf_counter() - started)
        return outcomes

    groups, backlog = in_groups(sources, workers, pace), 3 * workers
    pool = ThreadPoolExecutor(workers, thread_name_prefix="leafgauge")
    with opencv_threads(threads):
        try:
            for _, future in as_finished(lambda group: pool.submit(measure, group), groups, lambda: backlog):
                yield from future.result()
        finally:
            crew.stop()
            pool.shutdown(cancel_futures=True)
