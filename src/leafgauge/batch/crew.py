"""Measuring on this machine's cores."""

import pickle
import uuid
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from leafgauge.batch.job import Outcome, PhotoJob
from leafgauge.batch.pixel_budget import PixelBudget
from leafgauge.batch.processes import CrashError, WorkerProcess, idle
from leafgauge.batch.workers import as_finished, opencv_threads, split_cores
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.version import __version__
from leafgauge.photos.source import PhotoSource

_GPU_WORKERS = 4  # each holds its own copy of the model in the GPU's memory


def packed(job: PhotoJob, threads: int) -> bytes:
    """For a worker process. Each run's is different, so that none is measured with an earlier one's model."""
    model = replace(job.model, folder=job.model.folder.absolute(), threads=threads)
    return pickle.dumps(
        (__version__, job.model.hash, uuid.uuid4().hex, pickle.dumps(replace(job, model=model)))
    )


def crash_message(name: str) -> str:
    return (
        f"{name} crashed the worker that measured it, more than once. It may be damaged, or too large for "
        "the memory. Save it again from an image editor."
    )


class Crew:
    """Hands photos to worker processes, for any number of threads."""

    def __init__(self) -> None:
        self.budget = PixelBudget()
        self._busy: set[WorkerProcess] = set()
        self._is_stopped = False

    def measure(self, job: bytes, source: PhotoSource) -> Outcome | None:
        """None if it crashed twice. The first may not be its fault, so the second try is new, and alone."""
        for is_last in (False, True):
            process, is_open = WorkerProcess() if is_last else idle.take(), False
            self._busy.add(process)
            try:
                if self._is_stopped:
                    raise CrashError
                process.open(job)
                is_open = True
                with self.budget.share(alone=is_last) as reserve:
                    outcome = process.ask(source, reserve)
            except BaseException as error:
                self._busy.remove(process)
                process.close()
                if self._is_stopped or not isinstance(error, CrashError):
                    raise
            else:
                self._busy.remove(process)
                idle.put(process)
                return outcome
        if not is_open:
            raise LeafgaugeError(
                "A worker process ended as it started. Free some memory, or try --workers 1."
            )
        return None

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

    def measure(source: PhotoSource) -> Outcome:
        if isolated and isinstance(source.content, str):
            return crew.measure(for_processes, source) or job.failed(source.name, crash_message(source.name))
        with crew.budget.share() as reserve:
            return job(source, reserve)

    pool = ThreadPoolExecutor(workers, thread_name_prefix="leafgauge")
    with opencv_threads(threads):
        try:
            for _, future in as_finished(lambda one: pool.submit(measure, one), sources, lambda: 3 * workers):
                yield future.result()
        finally:
            crew.stop()
            pool.shutdown(cancel_futures=True)
