"""What runs in a worker thread or a worker process."""

import gc
import os
import pickle
import signal
import tempfile
import threading
import uuid
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from multiprocessing.connection import Connection
from typing import Any

import cv2

from leafgauge.batch.job import Outcome, PhotoJob, PhotoWork, Task
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.version import __version__
from leafgauge.model_folder.catalog import bundled_models
from leafgauge.photos.decode import Reserve

_SMALL_PX = 600_000
# The pixel budget is counted in units. A photo under one unit takes little memory, and never waits.
_UNITS, _UNIT_PX = 80, 2_000_000


class PixelBudget:
    """Makes large photos wait their turn, so that many cores don't mean many scans in memory at once."""

    def __init__(self, locks: Any = threading) -> None:
        """`locks` is a multiprocessing context where processes are to share the budget."""
        self._queue, self._free = locks.Lock(), locks.Semaphore(_UNITS)

    @contextmanager
    def share(self) -> Iterator[Reserve]:
        """Yield a function that waits until there is room for one photo's pixels. A huge one takes all."""
        held: list[bool] = []

        def reserve(pixels: int) -> None:
            if units := min(pixels // _UNIT_PX, _UNITS):
                with self._queue:
                    held.extend(self._free.acquire() for _ in range(units))

        try:
            yield reserve
        finally:
            for _ in held:
                self._free.release()


_budget = PixelBudget()


def measure_batch(job: PhotoJob, batch: Sequence[Task]) -> list[Outcome]:
    """Small photos take each step together. That is a tenth quicker, as the step's code stays in cache."""
    outcomes, small = [], []
    for task in batch:
        work = PhotoWork(job, task)
        with _budget.share() as reserve:
            work.attempt(PhotoWork.decode, reserve)
            if work.outcome or work.photo.pixels[..., 0].size > _SMALL_PX:
                outcomes += _finished([work])
            else:
                small.append(work)
    return outcomes + _finished(small)


def _finished(decoded: Sequence[PhotoWork]) -> list[Outcome]:
    for step in (PhotoWork.predict, PhotoWork.measure, PhotoWork.draw):
        for work in decoded:
            work.attempt(step)
    return [work.outcome for work in decoded if work.outcome]


def measure_into_file(job: bytes, batch: Sequence[Task], folder: str) -> str:
    """Replies with only a path, since a process pool hangs if a worker dies in the middle of a long reply."""
    outcomes = measure_batch(_unpacked(job), batch)
    try:
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            pickle.dump(outcomes, file)
    except OSError as error:
        raise LeafgaugeError(
            f"Can't write to {folder}: {error.strerror}. Make room; the same command then carries on."
        ) from None
    return file.name


def packed(job: PhotoJob, threads: int) -> bytes:
    """Pickle a job for another process. Each run's bytes differ, so no worker uses a model it has cached."""
    model = replace(job.model, folder=job.model.folder.absolute(), threads=threads)
    content = pickle.dumps(replace(job, model=model))
    return pickle.dumps((__version__, job.model.hash, uuid.uuid4().hex, content))


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> PhotoJob:
    """Unpack a job, and check that this machine's leafgauge and model are those of the run."""
    version, model_hash, _, content = pickle.loads(packed)
    if version != __version__:
        raise LeafgaugeError(f"A worker has leafgauge {__version__}, not {version}. Install the same on all.")
    job = pickle.loads(content)
    folder = job.model.folder
    here = folder if folder.is_dir() else bundled_models().get(job.model.name, folder)
    model = replace(job.model, folder=here)
    if not (here.is_dir() and model.hash == model_hash):
        raise LeafgaugeError(f"A worker does not find this run's model at {folder}. Put it where all can.")
    cv2.setNumThreads(model.threads)
    return replace(job, model=model.with_threads(model.threads))


def start_process(budget: PixelBudget, caller: Connection) -> None:
    """`caller` is a pipe that closes with the caller's process. The worker then ends too."""

    def end_with_caller() -> None:
        with suppress(EOFError, OSError):
            caller.recv()
        os._exit(0)

    global _budget
    _budget = budget
    threading.Thread(target=end_with_caller, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the caller to answer.
    warnings.filterwarnings("ignore", module=r"PIL\.")  # What matters of them is in the photo's row.
    gc.freeze()  # The libraries' objects then need no searching for garbage.
