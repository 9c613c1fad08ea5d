"""Worker processes, so that a photo which crashes its decoder does not end the run."""

import multiprocessing.util
import os
import pickle
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from loky import ProcessPoolExecutor
from loky.backend import get_context, resource_tracker

from leafgauge.batch import worker
from leafgauge.batch.job import Outcome, Task
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.interrupts import ctrl_c_held_back

_IDLE_S = 15  # A script that measures one small folder after another should not start new workers each time.
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # glibc then keeps one photo's buffers for the next, in place of having the system clear new ones.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # loky would take those buffers for a leak.
    "PYTHONFAULTHANDLER": "",  # A crash gets a row, and no traceback.
    "PYTHONSAFEPATH": "1",  # A script in the working folder does not pass for a module.
}


class ProcessPool:
    """loky's pool, started when it is first needed and again after a crash. Threads may share one.

    Its processes don't import the caller's script, which therefore needs no `__main__` guard.
    """

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, threading.Lock()
        self._executor: Any = None

    def submit(self, job: bytes, folder: str, batch: Sequence[Task]) -> Future[str]:
        """The reply is written to `folder`, and `read_reply` takes it from there."""

        def send(batch: Sequence[Task]) -> Future[str]:
            with ctrl_c_held_back():
                # loky watches the workers that one call starts only from the next, and would miss a crash.
                self._executor.submit(int)
                return self._executor.submit(worker.measure_into_file, job, batch, folder)

        with self._lock:
            if self._executor is None:
                self._start()
            with suppress(BrokenExecutor):
                return send(batch)
            self._start()
            with suppress(BrokenExecutor):
                send([]).result()  # If this fails too, no photo is to blame.
                return send(batch)
        raise LeafgaugeError("A worker process ended as it started. Free some memory, or try --workers 1.")

    def stop(self) -> None:
        if self._executor:
            self._shut_down()

    def _start(self) -> None:
        self.stop()
        # A daemon, such as a Dask worker, may have no children lest it orphan them. Ours end with it.
        multiprocessing.current_process().daemon = False
        their_end, self._our_end = multiprocessing.Pipe(duplex=False)
        self._executor = ProcessPoolExecutor(
            self._size,
            timeout=_IDLE_S,
            initializer=worker.start_process,
            initargs=(worker.PixelBudget(get_context()), their_end),
            env={name: os.environ.get(name, value) for name, value in _ENVIRONMENT.items()},
        )
        # This also runs when a child of `multiprocessing` exits, which would otherwise wait for idle workers.
        self._shut_down = multiprocessing.util.Finalize(
            None, self._executor.shutdown, kwargs={"kill_workers": True}, exitpriority=20
        )


@contextmanager
def reply_folder() -> Iterator[str]:
    # After a kill, loky's helper process deletes the folder and the locks. This option keeps it quiet.
    if (silence := "ignore:resource_tracker") not in sys.warnoptions:
        sys.warnoptions.append(silence)
    with tempfile.TemporaryDirectory(prefix="leafgauge-", ignore_cleanup_errors=True) as folder:
        resource_tracker.register(folder, "folder")
        try:
            yield folder
        finally:
            resource_tracker.unregister(folder, "folder")


def read_reply(future: Future[str]) -> list[Outcome] | None:
    """Return a batch's outcomes, or None if a worker died before the batch was done."""
    try:
        reply = Path(future.result())
    except BrokenExecutor:
        return None
    outcomes = pickle.loads(reply.read_bytes())
    reply.unlink()
    return outcomes
