"""Long work in a process of its own, so that it can be cancelled and the page stays quick."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Literal

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.interrupts import ctrl_c_held_back
from leafgauge.review.serving.page_words import explained

Progress = Callable[[float, str], None]  # It is told the share done, and what is being done.
Work = partial[Any]  # It is pickled, and then called with `progress=`.


@dataclass(frozen=True)
class JobStatus:
    kind: Literal["measure", "improve"]
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    share: float = 0.0
    message: str = "Starting"


class Jobs:
    """One job at a time. `status` is that of the latest."""

    def __init__(self) -> None:
        self.status: JobStatus | None = None
        self._lock = threading.Lock()
        self._process: BaseProcess | None = None
        self._listener: threading.Thread | None = None
        self._is_cancelled = False

    def is_running(self, kind: str | None = None) -> bool:
        status = self.status
        return status is not None and status.state == "running" and kind in (None, status.kind)

    def start(self, kind: Literal["measure", "improve"], work: Work) -> None:
        with self._lock:
            if self.is_running():
                raise LeafgaugeError("Other work is running. Wait for it, or cancel it.")
            context = multiprocessing.get_context("spawn")
            receiver, sender = context.Pipe(duplex=False)
            self._process = context.Process(target=_run, args=(work, sender))
            with ctrl_c_held_back():
                self._process.start()
            sender.close()
            self.status, self._is_cancelled = JobStatus(kind), False
            self._listener = threading.Thread(
                target=self._listen, args=(self._process, receiver, self.status)
            )
            self._listener.start()

    def forget_failure(self) -> None:
        """Clear a failed job's status, once the user has dealt with its cause."""
        with self._lock:
            if self.status and self.status.state == "failed":
                self.status = None

    def cancel(self) -> None:
        with self._lock:
            if self._process and self._listener and self.is_running():
                self._is_cancelled = True
                self._process.kill()
                self._listener.join()

    def _listen(self, process: BaseProcess, receiver: Connection, status: JobStatus) -> None:
        """The job counts as running until its process has gone, and has let go of the folder."""
        with receiver:
            while status.state == "running":
                self.status = status
                try:
                    status = replace(status, **receiver.recv())
                except (EOFError, OSError):
                    lost = "The work stopped unexpectedly, perhaps for lack of memory. Try again."
                    status = replace(status, state="failed", message=lost)
        process.join()
        is_cancelled = self._is_cancelled and status.state != "done"
        self.status = replace(status, state="cancelled", message="Cancelled.") if is_cancelled else status


def _run(work: Work, sender: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server handles Ctrl+C.
    threading.Thread(target=_end_with_server, daemon=True).start()

    def progress(share: float, message: str) -> None:
        sender.send({"share": share, "message": message})

    try:
        work(progress=progress)
        sender.send({"state": "done", "share": 1.0, "message": "Done."})
    except (LeafgaugeError, OSError) as error:
        sender.send({"state": "failed", "message": explained(error)})


def _end_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)
