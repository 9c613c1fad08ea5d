"""Teaching on the page: a run's strokes, and what they would make of its photos. No result changes here."""

import threading
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from leafgauge.core.brush import under_stroke
from leafgauge.core.class_names import class_key, classes_problem
from leafgauge.core.classes import UNMARKED, Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.inference.model import Model
from leafgauge.labels.classes.renames import IGNORE, standard_name
from leafgauge.measuring.masks import Masks
from leafgauge.model_folder.lessons import MAX_KINDS
from leafgauge.reports.colours import Colour, class_colours, css_colour
from leafgauge.results.overlays import draw_overlay
from leafgauge.results.pictures import overlay_jpeg
from leafgauge.review.serving.page_words import explained
from leafgauge.review.viewer.editor import Conflict
from leafgauge.review.viewer.edits import Edit
from leafgauge.review.viewer.gallery import THUMBNAIL_PX
from leafgauge.review.viewer.open_run import OpenRun
from leafgauge.teaching.checking import photos_to_check
from leafgauge.teaching.examples import BACKGROUND_NAME, LEAF_NAME, UNLABELLED_NAME
from leafgauge.teaching.preview import Preview
from leafgauge.teaching.strokes import Stroke, marks_of, read_strokes, write_strokes

Strokes = tuple[Stroke, ...]

_KEPT = "You have reviewed this photo, so its own mask stays as it is. Strokes here still teach the others."
_REVIEW_NOTES = {
    "accepted": _KEPT,
    "corrected": _KEPT,
    "excluded": "This photo is excluded, so its strokes teach nothing.",
}


class OpenLesson:
    def __init__(self, run: OpenRun, model: Model) -> None:
        """`model` is the one that measured the run."""
        self._run, self._preview = run, Preview(run.stored, model)
        self._in_use = model.config.taught
        self._lock = threading.RLock()
        self._digests = self._preview.examples.digests
        self._strokes: dict[str, Strokes] = {}  # The key is the digest of their photo.
        for stroke in read_strokes(run.stored.folder):
            self._strokes[stroke.photo] = (*self._strokes.get(stroke.photo, ()), stroke)
        self._undo: dict[str, list[Strokes]] = defaultdict(list)
        self._redo: dict[str, list[Strokes]] = defaultdict(list)
        stroked = [stroke.class_name for own in self._strokes.values() for stroke in own]
        self._names = tuple(dict.fromkeys([BACKGROUND_NAME, LEAF_NAME, *model.classes.diseases, *stroked]))
        self._taught: Model | None = None
        self._problem: str | None = None
        self._fitted_to: str | None = None
        self._masks = lru_cache(2)(self._previewed)
        self._strip = lru_cache(1)(lambda stroked: photos_to_check(run.stored, stroked))
        self._percent_before = lru_cache(8)(self._models_percent)

    def photo(self, name: str) -> dict[str, Any]:
        """All that the page shows of a photo."""
        with self._lock:
            version, (masks, classes) = self._version(name), self.masks(name)
            own, digest, is_ready = self._own(name), self._digests[name], self._is_ready()
            state = self._run.editor.state(name)
            notes = [self._problem, self._naming(), state and _REVIEW_NOTES[state.review]]
            paints = [
                {"id": index, "name": self._names[index], "colour": css_colour(colour)}
                for index, colour in enumerate(class_colours(Classes(self._names)))
            ]
            percent, shares = self._run.percents(name, masks, classes)
            return {
                "name": name,
                "version": version,
                "lesson": self._fitted_to,
                "width": masks.class_map.shape[1],
                "height": masks.class_map.shape[0],
                "percent": percent,
                "percent_before": self._percent_before(name),
                "shares": list(shares.items()),
                # This order gives each class the key that it has in correcting.
                "classes": [*paints[1:], paints[0]],
                "strokes": [stroke.model_dump(exclude={"photo"}) for stroke in own],
                "stroked_photos": len(self._stroked_photos()),
                "notes": [note for note in notes if note],
                "is_taught": self._taught is not None,
                "can_apply": is_ready,
                "can_undo": bool(own or self._undo[digest]),
                "can_redo": bool(self._redo[digest]),
            }

    def masks(self, name: str) -> tuple[Masks, Classes]:
        with self._lock:
            self._refit()
            return self._masks(name, self._fitted_to)

    def colours(self, classes: Classes) -> list[Colour]:
        """A class has the colour of its strokes, whatever its index in the taught model."""
        of_strokes = dict(zip(self._names, class_colours(Classes(self._names)), strict=True))
        usual = zip(classes.names, class_colours(classes), strict=True)
        return [of_strokes.get(name, colour) for name, colour in usual]

    def add_class(self, typed: str) -> str:
        """Returns the class's name, which is that of an earlier one if they differ only in spelling."""
        name = standard_name(typed)
        with self._lock:
            if known := next((one for one in self._names if class_key(one) == class_key(name)), None):
                return known
            problem = "that word means no class" if name in (IGNORE, UNLABELLED_NAME) else None
            if problem := problem or classes_problem((*self._names, name)):
                raise LeafgaugeError(f"Choose another name: {problem}.")
            if len(Classes(self._names).diseases) >= MAX_KINDS:
                raise LeafgaugeError(f"A model can be taught up to {MAX_KINDS} kinds of lesion.")
            self._names += (name,)
            return name

    def edit(self, name: str, version: str, edit: Edit, class_name: str) -> None:
        """The brush adds a stroke, and the eraser takes away every stroke that it touches."""
        with self._lock:
            self._check_unchanged(name, version)
            shape, own = self._run.editor.photos.get(name).pixels.shape, self._own(name)
            drawn = Stroke(
                photo=self._digests[name],
                class_name=self.add_class(class_name),
                points=tuple((round(x, 2), round(y, 2)) for x, y in edit.points),
                width=edit.width,
            )
            marks = marks_of([drawn], shape)[0]
            if not _touches(drawn, marks):
                raise LeafgaugeError("That is outside the photo.")
            if edit.tool != "eraser":
                self._record(name, (*own, drawn))
            elif (left := tuple(stroke for stroke in own if not _touches(stroke, marks))) != own:
                self._record(name, left)
            else:
                raise LeafgaugeError("There is no stroke there to rub out.")

    def review(self, name: str, version: str, action: Literal["undo", "redo", "reset"]) -> None:
        with self._lock:
            self._check_unchanged(name, version)
            own, undo, redo = (
                self._own(name),
                self._undo[self._digests[name]],
                self._redo[self._digests[name]],
            )
            if action == "reset":
                self._record(name, ())
                return
            if not (redo if action == "redo" else undo or own):
                raise LeafgaugeError(f"There is no stroke to {action} on this photo.")
            source, target = (redo, undo) if action == "redo" else (undo, redo)
            # Strokes from before this lesson was opened have no history, so they are undone one by one.
            self._save(name, source[-1] if source else own[:-1])
            del source[-1:]
            target.append(own)

    def strip(self) -> list[str]:
        with self._lock:
            return self._strip(frozenset(self._stroked_photos()))

    def thumbnail(self, name: str) -> bytes:
        """Draw a photo as taught so far. No lock is held meanwhile, so that no stroke waits for it."""
        photo, masks, classes = self._preview.reduced(name, self._taught)
        overlay = draw_overlay(
            photo,
            masks.class_map,
            classes,
            leaf_map=masks.leaf_map,
            long_side=THUMBNAIL_PX,
            numbered=False,
            colours=self.colours(classes),
        )
        return overlay_jpeg(overlay)

    def write_model(self, folder: Path) -> None:
        with self._lock:
            self._refit()
            if not self._is_ready():
                raise LeafgaugeError(
                    self._problem or "There is nothing new to apply. Stroke some lesions and healthy tissue."
                )
            self._preview.write(folder)

    def _is_ready(self) -> bool:
        return self._taught is not None and not self._problem and self._taught.config.taught != self._in_use

    def _own(self, name: str) -> Strokes:
        return self._strokes.get(self._digests[name], ())

    def _stroked_photos(self) -> list[str]:
        return [name for name, digest in self._digests.items() if self._strokes.get(digest)]

    def _record(self, name: str, own: Strokes) -> None:
        before = self._own(name)
        self._save(name, own)
        self._undo[self._digests[name]].append(before)
        self._redo[self._digests[name]].clear()

    def _save(self, name: str, own: Strokes) -> None:
        strokes = self._strokes | {self._digests[name]: own}
        write_strokes(self._run.stored.folder, [stroke for some in strokes.values() for stroke in some])
        self._strokes = strokes

    def _examples_id(self) -> str:
        """Return an id that changes whenever the strokes or the reviews do."""
        revisions = [state.revision for state in self._run.corrections.states().values()]
        return str(abs(hash((*filter(None, self._strokes.values()), *revisions))))

    def _version(self, name: str) -> str:
        return f"{self._run.editor.version(name).partition('-')[0]}-{self._examples_id()}"

    def _check_unchanged(self, name: str, version: str) -> None:
        if version != self._version(name):
            raise Conflict(
                "The examples were changed elsewhere, perhaps in another tab, so your last change was not "
                "made. You now see the latest."
            )

    def _refit(self) -> None:
        """Examples that can't teach leave the last good preview on the screen, with the reason."""
        if (examples_id := self._examples_id()) == self._fitted_to:
            return
        is_corrected = any(state.review == "corrected" for state in self._run.corrections.states().values())
        try:
            self._taught = self._preview.refit() if is_corrected or self._stroked_photos() else None
            self._problem = None
        except LeafgaugeError as error:
            self._problem = explained(error)
        self._fitted_to = examples_id

    def _previewed(self, name: str, _examples_id: str | None) -> tuple[Masks, Classes]:
        masks, classes = self._preview.masks(name, self._taught)
        return self._run.editor.counted(name, masks), classes

    def _models_percent(self, name: str) -> float | None:
        return self._run.percents(name, self._run.editor.photos.get(name).predicted, self._run.classes)[0]

    def _naming(self) -> str | None:
        """Return a warning if a new class name has left only the stroked kinds of lesion."""
        kinds = self._taught.classes.diseases if self._taught else self._run.classes.diseases
        is_only_kind = len(kinds) == 1 and kinds != self._run.classes.diseases
        if is_only_kind or set(self._run.classes.diseases) - {*kinds, "lesion"}:
            return (
                f"Every lesion now counts as {' or '.join(kinds)}. Stroke each kind that you want told apart."
            )
        return None


def _touches(stroke: Stroke, marks: np.ndarray) -> bool:
    window, is_under = under_stroke(marks, stroke.points, stroke.width)
    return bool((window[is_under] != UNMARKED).any())
