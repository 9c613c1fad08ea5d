"""Everything that a worker does for one photo. It changes no result, so a lost worker can spoil none."""

import hashlib
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from leafgauge.batch.options import Options
from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.core.number_maps import LEAF_MASKS
from leafgauge.core.version import __version__
from leafgauge.inference.model import Model
from leafgauge.measuring.counted import counted
from leafgauge.measuring.masks import Masks
from leafgauge.measuring.photo import measure_photo
from leafgauge.measuring.rows import Measurement, PhotoRow
from leafgauge.photos.decode import Reserve
from leafgauge.photos.fingerprints import Fingerprint, fingerprint
from leafgauge.photos.names import as_text
from leafgauge.photos.source import PhotoSource
from leafgauge.results.folder import HEAT_MAPS, MASKS, OVERLAYS
from leafgauge.results.heat_map import heat_map_png
from leafgauge.results.journal import Entry, PhotoInfo
from leafgauge.results.overlays import draw_overlay
from leafgauge.results.pictures import leaf_mask_png, mask_png, overlay_jpeg


class Task(NamedTuple):
    source: PhotoSource
    prefers_own_scale: bool = False  # The options' scale was only remembered, so a scan's own comes first.


class Outcome(NamedTuple):
    entry: Entry
    pictures: dict[str, bytes]

    @classmethod
    def failure(
        cls, name: str, message: str, stamp: str | None = None, digest: str | None = None
    ) -> "Outcome":
        row = PhotoRow(name, "error", as_text(message))
        return cls(Entry.of(Measurement(row), PhotoInfo(stamp, digest)), {})


@dataclass(frozen=True)
class PhotoJob:
    model: Model
    options: Options
    is_saved: bool

    @cached_property
    def settings(self) -> str:
        """A digest of all that decides a row. While it stays the same, no photo is measured again."""
        options = self.options.as_json() | {"overlays": None, "max_megapixels": None}  # They change no row.
        return hashlib.sha256(json.dumps([__version__, self.model.hash, options]).encode()).hexdigest()[:16]


class PhotoWork:
    """One photo's four steps, in their order. After the last, or after one that fails, it has its outcome."""

    outcome: Outcome | None = None

    def __init__(self, job: PhotoJob, task: Task) -> None:
        self.job, self.task = job, task
        # This is taken first, so that a photo that changes meanwhile counts as changed.
        self.content = fingerprint(task.source) if job.is_saved else Fingerprint()

    def decode(self, reserve: Reserve) -> None:
        options = self.job.options
        self.photo = self.task.source.open(reserve, options.max_pixels)
        # A stored dpi that is too doubtful to use still rules out a different one that was only remembered.
        is_contradicted = options.dpi and self.photo.unproven_dpi not in (None, options.dpi)
        self.has_own_scale = self.task.prefers_own_scale and bool(self.photo.stored_dpi or is_contradicted)
        self.options = options.without_size() if self.has_own_scale else options

    def predict(self) -> None:
        found = self.job.model.predict(self.photo.pixels, zoom=self.options.zoom)
        self.prediction = counted(self.photo, found, self.options)

    def measure(self) -> None:
        name, found = self.task.source.name, self.prediction
        self.rows = measure_photo(name, self.photo, found, self.job.model.classes, self.options)
        self.masks = Masks(found.class_map, found.leaf_map)
        self.smallest_px = float(found.smallest_lesion_px) if self.rows.photo.status == "ok" else None
        del self.prediction  # Its confidence map is as large as the class map.

    def draw(self) -> None:
        job, px, px_per_mm = self.job, self.smallest_px, self.rows.photo.px_per_mm
        kinds = picture_kinds(job.model.classes, self.options) if job.is_saved else [MASKS]
        pictures = draw_pictures(kinds, self.photo.pixels, self.masks, job.model.classes)
        mm2 = px / px_per_mm**2 if px is not None and px_per_mm else None
        settings = job.settings if job.is_saved else None
        info = PhotoInfo(*self.content, settings, sizes_of(pictures), px, mm2, self.has_own_scale)
        self.outcome = Outcome(Entry.of(self.rows, info), pictures)

    def attempt(self, step: Callable[..., None], *arguments: Reserve) -> None:
        """Take one of the steps, unless an earlier one has failed. A failure becomes a row that says why."""
        name = self.task.source.name
        try:
            if self.outcome is None:
                step(self, *arguments)
            return
        except PhotoError as error:
            message = str(error)
        except MemoryError:
            message = f"Not enough memory for {name}. Try --workers 1, or a lower resolution."
        except LeafgaugeError:  # This is not the photo's fault.
            raise
        except Exception as error:  # Its text may hold paths, which don't belong in a table.
            logging.getLogger("leafgauge").warning("%r raised %.300r", name, error)
            message = f"Measuring {name} met a fault in leafgauge ({type(error).__name__})."
        self.outcome = Outcome.failure(name, message, *self.content)


def picture_kinds(classes: Classes, options: Options) -> list[str]:
    """What a results folder holds of each photo that could be read."""
    wanted = {MASKS: True, OVERLAYS: options.overlays, HEAT_MAPS: not classes.has_leaf}
    return [kind for kind in wanted if wanted[kind]]


def draw_pictures(kinds: list[str], photo: np.ndarray, masks: Masks, classes: Classes) -> dict[str, bytes]:
    """A leaf mask comes with them wherever `masks` has a leaf map."""
    class_map, leaf_map = masks.class_map, masks.leaf_map
    draw = {
        MASKS: lambda: mask_png(class_map, classes),
        OVERLAYS: lambda: overlay_jpeg(draw_overlay(photo, class_map, classes, leaf_map=leaf_map)),
        HEAT_MAPS: lambda: heat_map_png(class_map),
    }
    pictures = {kind: draw[kind]() for kind in kinds}
    return pictures if leaf_map is None else pictures | {LEAF_MASKS: leaf_mask_png(leaf_map)}


def sizes_of(pictures: dict[str, bytes]) -> dict[str, int]:
    return {kind: len(content) for kind, content in pictures.items()}
