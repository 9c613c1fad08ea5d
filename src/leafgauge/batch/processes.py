"""Worker processes, so that a photo which crashes a decoder takes nothing else with it.

Each is a new interpreter that is talked to through its pipes. Unlike those of `multiprocessing`, they don't
import the caller's script, which therefore needs no `__main__` guard, and one's death doesn't end the rest.
The pools of loky and `concurrent.futures` hang if a worker is killed in mid-reply, and can't start in a
Dask worker, which is a daemon process.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from leafgauge.core.errors import LeafgaugeError

GREETING = b"leafgauge worker\n"
DONE, RESERVE, REFUSED = "done", "reserve", "refused"

_IDLE_S = 15  # a script that measures one small folder after another should not start new ones each time
_TUNING = {
    "OPENBLAS_NUM_THREADS": "1",
    # glibc then keeps one photo's buffers for the next, in place of having the system clear new ones.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}


class CrashError(Exception):
    """A worker process ended without an answer."""


class WorkerProcess:
    def __init__(self) -> None:
        search_path = os.pathsep.join(os.path.abspath(entry) for entry in sys.path)  # noqa: PTH100
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "leafgauge.batch.serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_TUNING | dict(os.environ) | {"PYTHONPATH": search_path},
            # Ctrl-C is for the run to answer. Each system passes over the other's way of saying so.
            process_group=0,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout
        self.job = b""  # the one that it has opened
        self.owner = os.getpid()
        self.idle_since = 0.0

    def open(self, job: bytes) -> None:
        if not self.job:  # whatever Python printed as it started comes first
            next((line for line in self._answers if line.endswith(GREETING)), None)
        if job != self.job:
            self.ask(job)
            self.job = job

    def ask(self, request: Any, reserve: Callable[[int], None] = lambda pixels: None) -> Any:
        while True:
            try:
                pickle.dump(request, self._requests)
                self._requests.flush()
                kind, answer = pickle.load(self._answers)
            except (OSError, EOFError, pickle.UnpicklingError):
                raise CrashError from None
            if kind == DONE:
                return answer
            if kind == REFUSED:
                raise LeafgaugeError(answer)
            reserve(answer)
            request = None

    def kill(self) -> None:
        """Another thread may be waiting for its answer."""
        self._process.kill()

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._requests.close()
        self._answers.close()
        self._process.wait()


class _Idle:
    """Processes between two photos or two runs."""

    def __init__(self) -> None:
        self._processes: list[WorkerProcess] = []
        self._lock = threading.Lock()
        self._sweeper: threading.Thread | None = None
        atexit.register(self.close_all)

    def take(self) -> WorkerProcess:
        with self._lock:
            while self._processes:
                if (process := self._processes.pop()).owner == os.getpid():  # else it came with a fork
                    return process
        return WorkerProcess()

    def start_one(self) -> None:
        """So that it can load its libraries while the caller loads its own."""
        self.put(self.take())

    def put(self, process: WorkerProcess) -> None:
        process.idle_since = time.monotonic()
        with self._lock:
            self._processes.append(process)
            if self._sweeper is None or not self._sweeper.is_alive():
                self._sweeper = threading.Thread(target=self._sweep, name="leafgauge-idle", daemon=True)
                self._sweeper.start()

    def close_all(self, idle_s: float = 0) -> None:
        with self._lock:
            while self._processes and time.monotonic() - self._processes[0].idle_since >= idle_s:
                if (process := self._processes.pop(0)).owner == os.getpid():
                    process.close()

    def _sweep(self) -> None:
        while True:
            time.sleep(_IDLE_S / 3)
            self.close_all(_IDLE_S)


idle = _Idle()
