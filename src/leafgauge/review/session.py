"""All that one server holds: its folder's run, the uploads, and the work in the background."""

import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from leafgauge.batch.update import apply_corrections
from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.options import checked_measuring_options
from leafgauge.results.corrections import CORRECTIONS, Corrections
from leafgauge.results.folder import RUN_FILE
from leafgauge.results.stored import StoredRun
from leafgauge.review.editor import Conflict
from leafgauge.review.improve import MODELS, check_ready, discard_unfinished, improve
from leafgauge.review.jobs import Jobs
from leafgauge.review.measure_job import check_same_names, measure_for_page
from leafgauge.review.model_choices import ModelChoices
from leafgauge.review.open_run import OpenRun
from leafgauge.review.table_keeper import TableKeeper
from leafgauge.review.uploads import UPLOADS, Uploads

_LOCK_FILE = ".review.lock"


class Session:
    def __init__(self, out: Path, *, photos: Path | None = None, model: str | None = None) -> None:
        self.out, self._photos = out.absolute(), photos
        self.models = ModelChoices(self.out, model)
        self.jobs = Jobs()
        self.tables = TableKeeper(self._update_tables)
        self._run: OpenRun | None = None
        self._stamp: tuple[int, int] | None = None
        self._opening = threading.RLock()
        self._is_updating = False
        stored = self.stored()
        self._folder_lock = _locked(out, is_new=stored is None)
        Corrections(self.out).recover()
        discard_unfinished(self.out)
        uploads = Uploads(self.out)
        self.uploads = uploads if stored is None or self._is_of(stored, uploads) else None
        self.run_if_any()
        self.tables.try_to_catch_up()  # before the gallery shows them

    def close(self) -> None:
        self.jobs.cancel()
        discard_unfinished(self.out)
        self.tables.stop()
        self.tables.try_to_catch_up()
        self._folder_lock.release()
        if self.tables.problem:
            raise LeafgaugeError(self.tables.problem)

    def stored(self) -> StoredRun | None:
        return StoredRun(self.out, photos=self._photos) if (self.out / RUN_FILE).exists() else None

    def run_if_any(self) -> OpenRun | None:
        """Opened anew whenever someone else has measured into the folder."""
        with self._opening:
            if self.jobs.is_running("measure"):
                return None
            if not self._is_updating and (stamp := self._record_stamp()) != self._stamp:
                stored = self.stored()
                self._run = OpenRun(stored) if stored and stored.record.get("finished") else None
                self._stamp = stamp
                if self._run:
                    self.models.remember(self._run.stored.record)
            return self._run

    def run(self) -> OpenRun:
        if run := self.run_if_any():
            return run
        raise Conflict("The photos are being measured, or are still to be. Try again when that is done.")

    def start_measuring(self, model_id: str, dpi: float | None) -> None:
        checked_measuring_options(dpi=dpi)
        stored = self.stored()
        if self.uploads and not self.uploads.count:
            raise LeafgaugeError("Add some photos first.")
        inputs = [self.uploads.folder] if self.uploads else stored.inputs() if stored else []
        if stored:
            check_same_names(stored, inputs)
        is_as_before = stored and stored.record["options"].get("dpi") == dpi
        options = {} if is_as_before else {"dpi": dpi or False}
        work = partial(measure_for_page, inputs, self.models.folder(model_id), self.out, options)
        with self.tables.updating:
            self.jobs.start("measure", work)

    def start_improving(self, minutes: float) -> None:
        self.jobs.start("improve", partial(improve, self.out, self.model_to_improve(), minutes=minutes))

    def model_to_improve(self) -> str | Path:
        check_ready(self.out)
        return self.models.of_run(self.run().stored.record)

    def status(self) -> dict[str, Any]:
        job = self.jobs.status  # first, so that a job that is reported done has its results
        run = self.run_if_any()
        problem = self.tables.problem or (run and run.missing_photos())
        return {"job": job, "results": run and run.id, "problem": problem}

    def _update_tables(self) -> None:
        if (run := self.run_if_any()) is None:
            return  # measuring applies them
        if not (run.corrections.path.exists() or run.stored.is_behind()):
            return
        self._is_updating = True
        try:
            apply_corrections(self.out, photos=self._photos)
        finally:
            if (stored := self.stored()) and OpenRun.id_of(stored) == run.id:  # it rewrote run.json itself
                self._stamp = self._record_stamp()
            self._is_updating = False
        run.read_rows()

    def _record_stamp(self) -> tuple[int, int] | None:
        with suppress(FileNotFoundError):
            status = (self.out / RUN_FILE).stat()
            return status.st_mtime_ns, status.st_size
        return None

    @staticmethod
    def _is_of(stored: StoredRun, uploads: Uploads) -> bool:
        with suppress(LeafgaugeError):
            return [path.resolve() for path in stored.inputs()] == [uploads.folder.resolve()]
        return False


def _locked(out: Path, *, is_new: bool) -> FileLock:
    """A folder without results may hold only what this command puts there."""
    if out.exists() and not out.is_dir():
        raise LeafgaugeError(f"{out} is a file. Give a results folder, or a new folder.")
    if is_new and {path.name for path in out.glob("[!.]*")} - {UPLOADS, CORRECTIONS, MODELS}:
        raise LeafgaugeError(
            f"{out} holds other files, and no results. Give the output folder of leafgauge measure, "
            "or a new folder."
        )
    out.mkdir(parents=True, exist_ok=True)
    lock = FileLock(out / _LOCK_FILE, thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise LeafgaugeError(
            f"{out} is already open in another leafgauge review. Use that, or stop it."
        ) from None
    return lock
