"""Changing the masks and reviews of one run. Every change is on disk before it is reported done."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Literal

import numpy as np

from leafgauge.batch.options import Options
from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.core.prediction import Prediction
from leafgauge.measuring.counted import counted
from leafgauge.measuring.masks import Masks
from leafgauge.results.corrections import Corrections, State
from leafgauge.results.stored import StoredRun
from leafgauge.review.viewer.edits import Edit, edited
from leafgauge.review.viewer.history import History, Snapshot
from leafgauge.review.viewer.open_photos import OpenPhoto, OpenPhotos, Slide
from leafgauge.teaching.examples import SeenPhoto
from leafgauge.teaching.one_photo import more_or_less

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
        self.options = Options.from_json(run.record["options"])

    def version(self, name: str) -> str:
        """Return an id of the model's masks, a dash, and the revision of the review."""
        state = self._corrections.state(name)
        return f"{self._run_id}.{self.photos.get(name).checksum}-{state.revision if state else 0}"

    def state(self, name: str) -> State | None:
        """Return the photo's review, or None if it has none or it was for another photo of this name."""
        return None if self.belongs_to_other_photo(name) else self._corrections.state(name)

    def belongs_to_other_photo(self, name: str) -> bool:
        return not self.photos.get(name).fits

    def is_disease_unchecked(self, name: str) -> bool:
        return self.state(name) is not None and self._corrections.is_disease_unchecked(name, self.classes)

    def masks(self, name: str) -> Masks:
        """Return the current masks. They are never changed in place, so any thread may read them."""
        photo = self.photos.get(name)
        with self.lock:
            state = self.state(name)
            revision = state.revision if state else 0
            if photo.shown[0] != revision:
                saved = self._corrections.masks(name, self.classes, photo.predicted) if state else None
                photo.shown = revision, photo.predicted if saved is None else saved
            return photo.shown[1]

    def edit(self, name: str, version: str, edit: Edit) -> None:
        """A stroke comes whole, so that it is made whole or refused whole."""
        with self._unchanged_since(name, version):
            self._check_editable(name)
            photo, left = self.photos.get(name), self._snapshot(name)
            if self._correct(name, edited(photo.pixels, self.masks(name), self.classes, edit)):
                self.history(name).record(left)
                photo.slide = None

    def slide(self, name: str, version: str, amount: float, seen: SeenPhoto) -> None:
        """More or less lesion, by `amount` from -1 to 1. At 0, the photo and its review are as they were."""
        with self._unchanged_since(name, version):
            self._check_editable(name)
            photo = self.photos.get(name)
            slide = photo.slide = photo.slide or Slide(self.masks(name), self._snapshot(name))
            if not amount:
                if slide.is_recorded:
                    self._restore(name, slide.snapshot)
            elif self._correct(name, more_or_less(seen, slide.masks, amount)) and not slide.is_recorded:
                self.history(name).record(slide.snapshot)
                slide.is_recorded = True
            slide.amount = amount

    def counted(self, name: str, masks: Masks) -> Masks:
        """Return the masks as the tables would count them."""
        marked = Prediction(masks.class_map, leaf_map=masks.leaf_map)
        kept = counted(self.photos.get(name).decoded, marked, self.options)
        return Masks(kept.class_map, kept.leaf_map)

    def review(self, name: str, version: str, action: Action) -> None:
        with self._unchanged_since(name, version):
            left, history = self._snapshot(name), self.history(name)
            self.photos.get(name).slide = None
            if action in ("undo", "redo"):
                if (target := history.target(back=action == "undo")) is None:
                    raise LeafgaugeError(f"There is nothing to {action} since leafgauge was started.")
                self._restore(name, target)
                history.moved(left, back=action == "undo")
                return
            if action == "reset":
                self._corrections.clear(name)
                self.photos.get(name).fits = True
            elif self.belongs_to_other_photo(name):
                raise LeafgaugeError(OTHER_PHOTO)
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

    def _correct(self, name: str, painted: Masks) -> bool:
        """Returns whether that changed anything."""
        before, after = self.masks(name), self.counted(name, painted)
        if after.equals(before):
            return False
        state = self._save(name, after, self.classes, "corrected", shown=before.class_map)
        self.photos.get(name).shown = state.revision, after
        return True

    def _accept(self, name: str) -> None:
        """A correction stays one. A disease that the model named is now the reviewer's."""
        self._check_editable(name)
        before, masks = self.state(name), self.masks(name)
        if before is None or self.is_disease_unchecked(name):
            state = self._save(name, masks, self.classes, before.review_if_included if before else "accepted")
            self.photos.get(name).shown = state.revision, masks

    def _save(
        self,
        name: str,
        masks: Masks,
        classes: Classes,
        review: Literal["accepted", "corrected"],
        shown: np.ndarray | None = None,
    ) -> State:
        copy = self.photos.get(name).copy()
        return self._corrections.save(name, masks.class_map, classes, copy, review, shown, masks.leaf_map)

    def _snapshot(self, name: str) -> Snapshot:
        state = self.state(name)
        return Snapshot(state, self._corrections.mask_files(name) if state and state.mask else None)

    def _restore(self, name: str, snapshot: Snapshot) -> None:
        state = snapshot.state
        if state and snapshot.masks:
            self._save(name, snapshot.masks.decoded(), snapshot.masks.classes, state.review_if_included)
        else:
            self._corrections.clear(name)
        if state and state.review == "excluded":
            self._corrections.exclude(name)

    def _load(self, name: str) -> OpenPhoto:
        photo = self._run.source(name).open(max_pixels=self.options.max_pixels)
        predicted = self._run.model_masks(name)
        if photo.pixels.shape[:2] != predicted.class_map.shape:
            raise PhotoError(f"{name} has changed in size since it was measured. Measure it again.")
        return OpenPhoto(photo, predicted, fits=self._corrections.fits(name, photo.pixels))
