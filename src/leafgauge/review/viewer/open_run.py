"""A finished run, as the page sees it."""

import hashlib
import json
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from leafgauge.batch.update import measure_corrected, with_disease_flag
from leafgauge.core.classes import Classes
from leafgauge.core.errors import PhotoError
from leafgauge.measuring.colour import plant_px
from leafgauge.measuring.flags import FACTS, FLAGS, doubts
from leafgauge.measuring.masks import Masks
from leafgauge.measuring.placement import innermost_point, touches_another
from leafgauge.measuring.regions import Region
from leafgauge.measuring.rows import Measurement, PhotoRow
from leafgauge.measuring.summary import Summary, summarise
from leafgauge.reports.colours import legend
from leafgauge.reports.overview import Overview
from leafgauge.results.corrections import Corrections
from leafgauge.results.folder import OVERLAYS
from leafgauge.results.journal import measurement_of
from leafgauge.results.overlays import draw_overlay
from leafgauge.results.pictures import overlay_jpeg
from leafgauge.results.stored import StoredRun
from leafgauge.review.learning.taught_models import earlier_model
from leafgauge.review.serving.page_words import in_page_words
from leafgauge.review.viewer.editor import OTHER_PHOTO, Editor
from leafgauge.review.viewer.gallery import THUMBNAIL_PX, doubtful_first, listing, thumbnail_of

_MOST_LEAVES_LISTED = 300


class UnknownPhoto(PhotoError):
    pass


class OpenRun:
    def __init__(self, stored: StoredRun) -> None:
        self.stored, self.classes = stored, stored.classes
        self.id = self.id_of(stored)
        self.corrections = Corrections(stored.folder)
        self.editor = Editor(stored, self.corrections, self.id)
        self._newer: dict[str, dict[str, Any]] = {}
        self.read_rows()

    @staticmethod
    def id_of(stored: StoredRun) -> str:
        """Return an id that changes when the photos are measured again, but not after a correction."""
        made_by = [stored.record.get(key) for key in ("model", "options", "inputs", "finished")]
        return hashlib.sha256(json.dumps(made_by).encode()).hexdigest()[:12]

    def read_rows(self) -> None:
        self._rows = {row.photo: row for row in doubtful_first(self.stored.photos())}

    def row(self, name: str) -> PhotoRow:
        """Every name from the page goes through here, so none reaches a file that isn't the run's."""
        if name not in self._rows:
            raise UnknownPhoto(f"These results have no photo named {name}.")
        return self._rows[name]

    def check_measured(self, name: str) -> None:
        if (row := self.row(name)).status == "error":
            raise PhotoError(row.message)

    def described(self) -> dict[str, Any]:
        model, paints = self.stored.record["model"], enumerate(legend(self.classes), 1)
        earlier = earlier_model(self.stored.folder, model["name"])
        return {
            "id": self.id,
            "earlier_model": earlier and earlier.name,
            "model": model["name"],
            "caveat": in_page_words(model.get("caveat", "")),
            "has_leaf": self.classes.has_leaf,
            "quantity": Overview(self.classes).quantity,
            "classes": [{"id": index, "name": name, "colour": colour} for index, (name, colour) in paints],
        }

    def listing(self) -> dict[str, Any]:
        return listing(self._rows.values(), self.corrections.states(), self._newer)

    def missing_photos(self) -> str | None:
        """Judged by a few: the others say so when they are opened."""
        problem = None
        for row in list(self._rows.values())[:3]:
            try:
                self.stored.source(row.photo)
                return None
            except PhotoError as error:
                problem = problem or (str(error) if row.status != "error" else None)
        return problem

    def photo(self, name: str, *, changed: bool = False) -> dict[str, Any]:
        editor = self.editor
        with editor.lock:
            class_map, version, state = editor.masks(name).class_map, editor.version(name), editor.state(name)
            can_reset = editor.belongs_to_other_photo(name) or state is not None
            history, slide = editor.history(name), editor.photos.get(name).slide
        whole = summarise(class_map, self.classes, self.stored.record["options"]["severe_at"])
        counted_px = self._counted_px(name, class_map, whole)
        figures = {
            "status": "no_leaf" if whole.leaf_px == 0 else "ok",
            "percent": 100 * whole.lesion_px / counted_px if counted_px else None,
            "disease": whole.disease,
            "grade": whole.grade,
            "review": state.review if state else "",
        }
        if changed:
            self._newer[name] = self._newer.get(name, {}) | figures
        return figures | {
            "name": name,
            "version": version,
            "width": class_map.shape[1],
            "height": class_map.shape[0],
            "can_undo": bool(history.undo),
            "can_redo": bool(history.redo),
            "can_reset": can_reset,
            "amount": slide.amount if slide else 0,
        }

    def exclude_unseen(self, name: str, is_excluded: bool) -> str:
        """Exclude or include a photo without opening its file, and return its review."""
        state = self.corrections.exclude(self.row(name).photo, is_excluded)
        review = state.review if state else ""
        self._newer[name] = self._newer.get(name, {}) | {"review": review}
        return review

    def percents(self, name: str, masks: Masks, classes: Classes) -> tuple[float | None, dict[str, float]]:
        """The share of all lesions in these masks of a photo, and that of each kind."""
        whole = summarise(masks.class_map, classes)
        if not (counted_px := self._counted_px(name, masks.class_map, whole)):
            return None, {}
        shares = {kind: 100 * area / counted_px for kind, area in whole.class_px.items()}
        return 100 * whole.lesion_px / counted_px, shares

    def _counted_px(self, name: str, class_map: np.ndarray, whole: Summary) -> float:
        """What the lesions are a share of: the leaves, or a canopy's plants."""
        if whole.leaf_px is not None:
            return whole.leaf_px
        return plant_px(self.editor.photos.get(name).pixels, class_map, whole.lesion_px)

    def photo_to_teach_on(self, digest: str | None) -> str | None:
        """The one with this content, or else the most doubtful of those with lesions."""
        rows = sorted(self._rows.values(), key=lambda row: (row.status != "ok", not row.lesion_px))
        with self.stored.journal() as journal:
            stroked = (row for row in rows if digest and journal.digest(row.photo) == digest)
            return next((row.photo for row in chain(stroked, rows)), None)

    def details(self, name: str) -> dict[str, Any]:
        """The notes, the areas in mm² and each leaf's figures. A stroke's answer can't wait for these."""
        masks = self.editor.masks(name)
        measured = self._measured(name, masks) if name in self._newer else self.stored.measurement(name)
        row = measured.photo
        if name in self._newer:
            self._newer[name] |= {"flags": row.flags, "lesion_mm2": row.lesion_mm2}
        remark = OTHER_PHOTO if self.editor.belongs_to_other_photo(name) else row.message
        notes = [FLAGS.get(flag, flag) for flag in doubts(row.flags)]
        leaves = zip(measured.leaves[:_MOST_LEAVES_LISTED], masks.leaves(), strict=False)
        return {
            "notes": [in_page_words(remark), *notes] if remark else notes,
            "facts": [FLAGS[flag] for flag in row.flags if flag in FACTS],
            "flags": row.flags,
            "leaf_mm2": row.leaf_mm2,
            "lesion_mm2": row.lesion_mm2,
            "scale_class": row.scale_class,
            "leaves": [
                {"leaf": leaf.leaf, "percent": leaf.severity_pct, "leaf_mm2": leaf.leaf_mm2}
                | {"lesion_mm2": leaf.lesion_mm2, "scale_class": leaf.scale_class}
                | {"label_xy": _label_place(masks, region)}
                for leaf, region in leaves
            ],
        }

    def _measured(self, name: str, masks: Masks) -> Measurement:
        """The rows that the tables will hold once they have caught up."""
        photo, options = self.editor.photos.get(name), self.editor.options
        with self.stored.journal() as journal:
            entry = journal.entry(name)
        assert entry
        if entry.info.has_own_scale:
            options = options.without_size()
        measured = measurement_of(entry.model_rows or entry.rows)
        if not masks.equals(photo.predicted):
            measured, _ = measure_corrected(measured.photo, photo.decoded, masks, self.classes, options)
        return with_disease_flag(measured, is_unchecked=self.editor.is_disease_unchecked(name))

    def thumbnail(self, name: str, *, tables_behind: bool) -> bytes:
        if not (tables_behind and name in self._newer):
            with suppress(OSError):  # The run may have drawn no overlays.
                return thumbnail_of(self.stored.files.picture_path(OVERLAYS, name))
            pixels, masks = self.stored.source(name).read(), self.stored.masks(name)
        else:
            pixels, masks = self.editor.photos.get(name).pixels, self.editor.masks(name)
        return overlay_jpeg(
            draw_overlay(
                pixels,
                masks.class_map,
                self.classes,
                leaf_map=masks.leaf_map,
                long_side=THUMBNAIL_PX,
                numbered=False,
            )
        )


def _label_place(masks: Masks, leaf: Region) -> tuple[int, int]:
    """The point above which a leaf's number is shown."""
    if leaf.pieces > 1 or touches_another(masks, leaf):
        return innermost_point(leaf)
    middle = leaf.width // 2
    return leaf.x + middle, leaf.y + int(leaf.mask()[:, middle].argmax())
