"""All that a server holds of one project: its run, its photos, and the work in the background."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from leafgauge.batch.update import apply_corrections
from leafgauge.core.errors import LeafgaugeError
from leafgauge.results.corrections import CORRECTIONS, Corrections
from leafgauge.results.folder import RUN_FILE
from leafgauge.results.stored import StoredRun
from leafgauge.review.learning.improve import MODELS, check_ready, discard_unfinished, improve
from leafgauge.review.project.choices import Choices
from leafgauge.review.project.jobs import Jobs
from leafgauge.review.project.measure_job import check_same_names, measure_for_page
from leafgauge.review.project.model_choices import ModelChoices
from leafgauge.review.project.project_photos import ProjectPhotos
from leafgauge.review.project.removal import remove_photos
from leafgauge.review.project.table_updates import TableUpdater
from leafgauge.review.project.uploads import UPLOADS
from leafgauge.review.serving.page_words import in_page_words
from leafgauge.review.trial.inputs import TRIAL_INPUTS
from leafgauge.review.viewer.editor import Conflict
from leafgauge.review.viewer.open_run import OpenRun

_LOCK_FILE = ".review.lock"


class Session:
    def __init__(self, out: Path, *, photos: Path | None = None, model: str | None = None) -> None:
        self.out = out.absolute()
        self.photos = ProjectPhotos(self.out, photos)
        self.models = ModelChoices(self.out, model)
        self.jobs = Jobs()
        self.tables = TableUpdater(self._update_tables)
        self._run: OpenRun | None = None
        self._stamp: tuple[int, int] | None = None
        self._opening = threading.RLock()
        self._is_updating = False
        stored = self.stored()
        self._folder_lock = _locked(out, is_new=stored is None)
        Corrections(self.out).recover()
        discard_unfinished(self.out)
        self.run_if_any()
        self.tables.try_to_catch_up()  # The tables must be current before the gallery shows them.

    def close(self) -> None:
        self.jobs.cancel()
        discard_unfinished(self.out)
        self.tables.stop()
        self.tables.try_to_catch_up()
        self._folder_lock.release()
        if self.tables.problem:
            raise LeafgaugeError(self.tables.problem)

    def stored(self) -> StoredRun | None:
        return self.photos.stored()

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

    def add_photo(self, name: str, content: bytes) -> tuple[str, bool]:
        """Returns the name that it is kept under, and whether it is new to the project."""
        with self._photos_at_rest():
            if (uploads := self.photos.uploads()) is None:
                raise LeafgaugeError(f"This project's photos lie in their own folder. Put {name} there.")
            before = uploads.count
            return uploads.add(name, content), uploads.count > before

    def remove_photos(self, names: Collection[str]) -> None:
        with self._changing_photos():
            remove_photos(self.out, self.photos, names)

    def put_back_photos(self, names: Collection[str]) -> None:
        with self._changing_photos():
            for name in {photo.name for photo in self.photos.listed() if photo.state == "excluded"} & set(
                names
            ):
                Corrections(self.out).exclude(name, False)

    def choose_photos(self, folder: Path) -> None:
        with self._changing_photos():
            self.photos.choose_folder(folder)

    def choose_model(self, folder: Path) -> str:
        model_id = self.models.offer(folder)
        if run := self.run_if_any():
            self.models.remember(run.stored.record)
        return model_id

    def start_measuring(self, model_id: str, choices: Choices | None = None) -> None:
        """Without `choices`, the folder's last run supplies them."""
        with self.tables.updating:
            stored, inputs = self.stored(), self.photos.inputs()
            earlier = stored.record["options"] if stored and stored.record.get("finished") else {}
            options = choices.options(earlier) if choices else {}
            if not self.photos.sources():
                raise LeafgaugeError("Add some photos first.")
            if stored:
                check_same_names(stored, inputs)
            work = partial(measure_for_page, inputs, self.models.folder(model_id), self.out, options)
            self.jobs.start("measure", work)

    def start_improving(self, minutes: float) -> None:
        self.jobs.start("improve", partial(improve, self.out, self.model_to_improve(), minutes=minutes))

    def model_to_improve(self) -> str | Path:
        check_ready(self.out)
        return self.models.of_run(self.run().stored.record)

    def status(self) -> dict[str, Any]:
        # The status is read first, so that a job that is reported done has its results.
        job = self.jobs.status
        run = self.run_if_any()
        problem = self.tables.problem or (run and run.missing_photos())
        return {"job": job, "results": run and run.id, "problem": problem and in_page_words(problem)}

    def _update_tables(self) -> None:
        if (run := self.run_if_any()) is None:
            return  # Without a run there are no tables, and measuring will apply the corrections.
        if not (run.corrections.path.exists() or run.stored.is_behind()):
            return
        self._is_updating = True
        try:
            apply_corrections(self.out, photos=self.photos.chosen_folder())
        finally:
            # This update rewrote run.json, which must not pass for a change from outside.
            if (stored := self.stored()) and OpenRun.id_of(stored) == run.id:
                self._stamp = self._record_stamp()
            self._is_updating = False
        run.read_rows()

    def _record_stamp(self) -> tuple[int, int] | None:
        with suppress(FileNotFoundError):
            status = (self.out / RUN_FILE).stat()
            return status.st_mtime_ns, status.st_size
        return None

    @contextmanager
    def _changing_photos(self) -> Iterator[None]:
        with self._photos_at_rest():
            with self.tables.changing():
                yield
            with self._opening:
                self._run = self._stamp = None  # The run is then opened anew.
            self.jobs.forget_failure()
            self.tables.try_to_catch_up()

    @contextmanager
    def _photos_at_rest(self) -> Iterator[None]:
        """A run measures the photos that were there when it started, so none may come or go meanwhile."""
        with self.tables.updating:
            if self.jobs.is_running("measure"):
                raise Conflict("The photos are being measured. Try again when that is done.")
            yield


def _locked(out: Path, *, is_new: bool) -> FileLock:
    """A folder without results may hold only what this command puts there."""
    if out.exists() and not out.is_dir():
        raise LeafgaugeError(f"{out} is a file. Give a results folder, or a new folder.")
    if is_new and {path.name for path in out.glob("[!.]*")} - {UPLOADS, CORRECTIONS, MODELS, TRIAL_INPUTS}:
        raise LeafgaugeError(
            f"{out} holds other files, and no results. Choose a folder of results, or a new folder."
        )
    out.mkdir(parents=True, exist_ok=True)
    lock = FileLock(out / _LOCK_FILE, thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise LeafgaugeError(
            f"{out} is already open in another leafgauge. Use that one, or quit it."
        ) from None
    return lock
