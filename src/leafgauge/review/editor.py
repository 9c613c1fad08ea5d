"""Changing the masks and reviews of one run. Every change is on disk before it is reported done."""

import io
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Literal

import numpy as np

from leafgauge.batch.options import Options
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.results.corrections import Corrections, State
from leafgauge.results.pictures import mask_png, read_mask
from leafgauge.results.stored import StoredRun
from leafgauge.review.edits import Edit, edited
from leafgauge.review.history import History, Snapshot
from leafgauge.review.open_photos import OpenPhoto, OpenPhotos

Action = Literal["accept", "exclude", "include", "reset", "undo", "redo"]

OTHER_PHOTO = (
    "An earlier photo of this name has a correction, which is not used for this one. "
    "Choose \u201cReset the mask\u201d to delete it and review this photo."
)
_MOST_HISTORIES = 50


class Conflict(LeafgaugeError):
    """The page has not seen the latest state of what it tried to change."""


class Editor:
    def __init__(self, run: StoredRun, corrections: Corrections, run_id: str) -> None:
        self.classes = run.classes
        self.photos = OpenPhotos(self._load)
        self.history: Callable[[str], History] = lru_cache(_MOST_HISTORIES)(lambda _: History())
        self.lock = threading.RLock()
        self._run, self._corrections, self._run_id = run, corrections, run_id

    def version(self, name: str) -> str:
        state = self._corrections.state(name)
        return f"{self._run_id}-{state.revision if state else 0}"

    def state(self, name: str) -> State | None:
        """None too if what is saved was meant for another photo of this name."""
        state = self._corrections.state(name)
        return state if state and state.fits(self.photos.get(name).pixels) else None

    def belongs_to_other_photo(self, name: str) -> bool:
        return self.state(name) != self._corrections.state(name)

    def class_map(self, name: str) -> np.ndarray:
        """As it stands. It is never changed in place, so any thread may read it."""
        photo = self.photos.get(name)
        with self.lock:
            state = self.state(name)
            revision = state.revision if state else 0
            if photo.shown[0] != revision:
                saved = self._corrections.class_map(name, self.classes, photo.predicted) if state else None
                photo.shown = revision, photo.predicted if saved is None else saved
            return photo.shown[1]

    def edit(self, name: str, version: str, edit: Edit, stroke: str | None = None) -> None:
        with self._unchanged_since(name, version):
            self._check_editable(name)
            before, history = self.class_map(name), self.history(name)
            after = edited(before, self.classes, edit)
            if np.array_equal(before, after):
                return
            left = None if history.continues(stroke) else self._snapshot(name)
            self._save(name, after, "corrected")
            if left:
                history.record(left, stroke)

    def review(self, name: str, version: str, action: Action) -> None:
        with self._unchanged_since(name, version):
            left, history = self._snapshot(name), self.history(name)
            if action in ("undo", "redo"):
                if target := history.target(back=action == "undo"):
                    self._restore(name, target)
                    history.moved(left, back=action == "undo")
                return
            if action == "reset":
                self._corrections.clear(name)
            elif action != "accept":
                self._corrections.exclude(name, action == "exclude")
            else:
                self._accept(name)
            if self.version(name) != version:
                history.record(left)

    @contextmanager
    def _unchanged_since(self, name: str, version: str) -> Iterator[None]:
        with self.lock:
            if version != self.version(name):
                raise Conflict(
                    "This photo was changed elsewhere, perhaps in another tab, so your last change was not "
                    "made. You now see the latest mask."
                )
            yield

    def _check_editable(self, name: str) -> None:
        if self.belongs_to_other_photo(name):
            raise LeafgaugeError(OTHER_PHOTO)
        if (state := self.state(name)) and state.review == "excluded":
            raise LeafgaugeError("This photo is excluded. Include it first.")

    def _accept(self, name: str) -> None:
        """A correction stays one."""
        self._check_editable(name)
        if not self._corrections.holds(name, self.photos.get(name).copy()):
            state = self.state(name)
            is_corrected = state is not None and state.mask == "corrected"
            self._save(name, self.class_map(name), "corrected" if is_corrected else "accepted")

    def _save(self, name: str, class_map: np.ndarray, review: Literal["accepted", "corrected"]) -> None:
        photo = self.photos.get(name)
        state = self._corrections.save(name, class_map, self.classes, photo.copy(), review)
        photo.shown = state.revision, class_map

    def _snapshot(self, name: str) -> Snapshot:
        state = self.state(name)
        return Snapshot(state, mask_png(self.class_map(name), self.classes) if state and state.mask else b"")

    def _restore(self, name: str, snapshot: Snapshot) -> None:
        state = snapshot.state
        if state and state.mask:
            class_map = read_mask(io.BytesIO(snapshot.mask_png))
            self._save(name, class_map, "corrected" if state.mask == "corrected" else "accepted")
        else:
            self._corrections.clear(name)
        if state and state.review == "excluded":
            self._corrections.exclude(name)

    def _load(self, name: str) -> OpenPhoto:
        options = Options.from_json(self._run.record["options"])
        pixels = self._run.source(name).open(max_pixels=options.max_pixels).pixels
        predicted = self._run.model_class_map(name)
        if pixels.shape[:2] != predicted.shape:
            raise PhotoError(f"{name} has changed in size since it was measured. Measure it again.")
        return OpenPhoto(pixels, predicted)
