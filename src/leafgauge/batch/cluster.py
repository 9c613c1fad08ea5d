"""Measuring on a Dask cluster, whose workers read the photos from a shared disk and send back the results."""

import logging
import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from leafgauge.batch.job import Outcome, PhotoJob, Task
from leafgauge.batch.pools import measure_in_pool
from leafgauge.batch.processes import ProcessPool, read_reply, reply_folder
from leafgauge.batch.worker import packed
from leafgauge.core.errors import LeafgaugeError, first_line, missing_extra

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_S = 10
_RECOUNT_S = 2  # Workers come and go.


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
    job: PhotoJob, tasks: Sequence[Task], client: "Client"
) -> Generator[Outcome, None, None]:
    from distributed import KilledWorker

    for_workers = packed(job, threads=1)

    def submit(batch: Sequence[Task]) -> Any:
        # Within a partial, Dask does not search the photos for futures.
        return client.submit(partial(_measure_on_worker, for_workers, batch), pure=False)

    def result(future: Any) -> list[Outcome] | None:
        with suppress(KilledWorker):
            return future.result()
        return None

    @lru_cache(maxsize=1)
    def threads(_period: float) -> int:
        return max(2, sum(client.nthreads().values()))

    try:
        if not client.nthreads():
            logging.getLogger("leafgauge").warning("The scheduler has no workers yet. Waiting for them.")
        yield from measure_in_pool(submit, result, lambda: threads(time.monotonic() // _RECOUNT_S), tasks)
    except LeafgaugeError:
        raise
    except (CancelledError, Exception) as error:
        reason = first_line(error) or type(error).__name__
        raise LeafgaugeError(
            f"The cluster stopped working ({reason}). Once it is back, the same command carries on."
        ) from error


def _measure_on_worker(job: bytes, batch: Sequence[Task]) -> list[Outcome] | None:
    """A Dask worker's threads share a pool of processes, which spares them crashes and Python's lock."""
    from distributed import get_worker

    worker = get_worker()
    pool = vars(worker).setdefault("leafgauge_pool", ProcessPool(worker.state.nthreads))
    with reply_folder() as folder:
        return read_reply(pool.submit(job, folder, batch))
