"""Measuring on a Dask cluster, whose workers read the photos from a shared disk and send back the results."""

import logging
import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from leafgauge.batch.crew import Crew, packed, with_crashes
from leafgauge.batch.job import Outcome, PhotoJob
from leafgauge.batch.workers import as_finished
from leafgauge.core.errors import LeafgaugeError, first_line, missing_extra
from leafgauge.photos.source import PhotoSource

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_S = 10
_PHOTOS_PER_TASK = 8  # in a long run, to spare the scheduler
_FEWEST_TASKS = 2000
_RECOUNT_S = 2  # workers come and go

_crew = Crew()  # of the Dask worker that imports this


@contextmanager
def connected(scheduler: "str | Client") -> Iterator["Client"]:
    """A client that was handed in is left open."""
    if not isinstance(scheduler, str):
        yield scheduler
        return
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise LeafgaugeError(missing_extra("cluster", "--scheduler")) from None
    try:
        client = Client(scheduler, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError):
        raise LeafgaugeError(
            f"No Dask scheduler answers at {scheduler}. Give the address that `dask scheduler` prints."
        ) from None
    with client:
        yield client


def measure_on_cluster(
    job: PhotoJob, sources: Sequence[PhotoSource], client: "Client"
) -> Generator[Outcome, None, None]:
    from distributed import KilledWorker

    for_processes = packed(job, threads=1)
    size = min(_PHOTOS_PER_TASK, 1 + len(sources) // _FEWEST_TASKS)
    tasks = (sources[start : start + size] for start in range(0, len(sources), size))

    def submit(task: Sequence[PhotoSource]) -> Any:
        return client.submit(_measure_task, for_processes, _Photos(task), pure=False)

    try:
        for task, future in as_finished(submit, tasks, _Backlog(client)):
            try:
                outcomes = future.result()
            except KilledWorker:
                outcomes = [None] * len(task)
            future.release()
            yield from with_crashes(job, task, outcomes)
    except (CancelledError, Exception) as error:
        if isinstance(error, LeafgaugeError):
            raise
        reason = first_line(error) or type(error).__name__
        raise LeafgaugeError(
            f"The cluster stopped working ({reason}). Once it is back, the same command carries on."
        ) from error


class _Photos:
    """Keeps Dask from searching the photos for futures."""

    def __init__(self, sources: Sequence[PhotoSource]) -> None:
        self.sources = sources


def _measure_task(job: bytes, photos: _Photos) -> Sequence[Outcome | None]:
    return _crew.measure(job, photos.sources)


class _Backlog:
    """How many tasks to have under way: enough for every thread of the cluster as it is now."""

    def __init__(self, client: "Client") -> None:
        self._client = client
        self._threads = sum(client.nthreads().values())
        self._counted_at = time.monotonic()
        if not self._threads:
            logging.getLogger("leafgauge").warning("The scheduler has no workers yet. Waiting for them.")

    def __call__(self) -> int:
        if time.monotonic() - self._counted_at > _RECOUNT_S:
            self._threads, self._counted_at = sum(self._client.nthreads().values()), time.monotonic()
        return 3 * max(self._threads, 2)
