"""A worker process: it opens a job, then answers one group of photos after another until its pipe closes."""

import gc
import os
import pickle
import sys
import warnings
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from leafgauge.batch.processes import DONE, GREETING, REFUSED, RESERVE
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.version import __version__

if TYPE_CHECKING:
    from leafgauge.batch.job import PhotoJob

_SMALL_PX = 2_000_000  # needs no turn: it takes less memory than the process itself


def _opened(packed: bytes) -> "PhotoJob":
    """On a cluster, this machine's leafgauge and model must be checked to be those of the run."""
    import cv2

    from leafgauge.inference.catalog import bundled_models

    version, model_hash, _, content = pickle.loads(packed)
    if version != __version__:
        raise LeafgaugeError(f"A worker has leafgauge {__version__}, not {version}. Install the same on all.")
    job = pickle.loads(content)
    folder = job.model.folder
    model = replace(
        job.model, folder=folder if folder.is_dir() else bundled_models().get(job.model.name, folder)
    )
    if not (model.folder.is_dir() and model.hash == model_hash):
        raise LeafgaugeError(f"A worker does not find this run's model at {folder}. Put it where all can.")
    cv2.setNumThreads(model.threads)
    return replace(job, model=model.with_threads(model.threads))


def serve() -> None:
    warnings.filterwarnings("ignore", module=r"PIL\.")  # what matters of them is in the photo's row
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # so that no library prints into the answers
    answers.write(GREETING)
    answers.flush()
    gc.disable()  # imports leave no garbage, and looking for it takes a tenth of their time
    for module in ("batch.job", "inference.model"):  # while the run is still looking for its photos
        import_module(f"leafgauge.{module}")
    gc.freeze()
    gc.enable()

    def send(kind: str, answer: Any = None) -> None:
        pickle.dump((kind, answer), answers)
        answers.flush()

    def reserve(pixels: int) -> None:
        if pixels > _SMALL_PX:
            send(RESERVE, pixels)
            pickle.load(requests)

    while True:
        request = pickle.load(requests)
        try:
            if isinstance(request, bytes):
                job = _opened(request)
                send(DONE)
            else:
                send(DONE, [job(source, reserve) for source in request])
        except LeafgaugeError as error:
            send(REFUSED, str(error))


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError):  # the run has ended
        serve()
    os._exit(0)  # nothing is left to flush to
