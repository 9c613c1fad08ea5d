"""Everything that a worker does for one photo. It writes no file, so a lost worker can spoil none."""

import hashlib
import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from leafgauge.batch.options import Options
from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.core.number_maps import LEAF_MASKS
from leafgauge.core.version import __version__
from leafgauge.measuring.counted import counted
from leafgauge.measuring.masks import Masks
from leafgauge.measuring.photo import measure_photo
from leafgauge.measuring.rows import Measurement, PhotoRow
from leafgauge.photos.decode import Photo, Reserve
from leafgauge.photos.names import as_text
from leafgauge.photos.source import PhotoSource
from leafgauge.results.fingerprints import Fingerprint, fingerprint
from leafgauge.results.folder import HEAT_MAPS, MASKS, OVERLAYS
from leafgauge.results.heat_map import heat_map_png
from leafgauge.results.journal import Entry, Receipt
from leafgauge.results.overlays import draw_overlay
from leafgauge.results.pictures import leaf_mask_png, mask_png, overlay_jpeg

if TYPE_CHECKING:
    from leafgauge.inference.model import Model


_CHANGE_NO_ROW = ("overlays", "max_megapixels")


class Outcome(NamedTuple):
    name: str
    rows: Entry | Measurement  # an entry if they are to be saved
    pictures: dict[str, bytes]


def picture_kinds(classes: Classes, options: Options) -> list[str]:
    """What a results folder holds of each photo that could be read."""
    return [MASKS, *[OVERLAYS] * options.overlays, *[HEAT_MAPS] * (not classes.has_leaf)]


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


def sizes_of(pictures: Mapping[str, bytes]) -> dict[str, int]:
    return {kind: len(content) for kind, content in pictures.items()}


@dataclass(frozen=True)
class PhotoJob:
    model: "Model"
    options: Options
    is_saved: bool
    is_size_remembered: bool = False  # then a scan's own resolution comes first

    @cached_property
    def settings(self) -> str:
        """While this stays the same, a photo that was measured need not be measured again."""
        options = {
            name: value for name, value in self.options.as_json().items() if name not in _CHANGE_NO_ROW
        }
        return hashlib.sha256(json.dumps([__version__, self.model.hash, options]).encode()).hexdigest()[:16]

    def __call__(self, source: PhotoSource, reserve: Reserve) -> Outcome:
        try:
            return self._measure(source, reserve)
        except PhotoError as error:
            return self.failed(source.name, str(error))
        except MemoryError:
            advice = "Try --workers 1, or a lower resolution."
            return self.failed(source.name, f"Not enough memory for {source.name}. {advice}")
        except LeafgaugeError:  # not this photo's fault
            raise
        except Exception as error:
            fault = type(error).__name__  # its text may hold paths, which don't belong in a table
            logging.getLogger("leafgauge").warning("%r raised %.300r", source.name, error)
            return self.failed(source.name, f"Measuring {source.name} met a fault in leafgauge ({fault}).")

    def failed(self, name: str, message: str) -> Outcome:
        return self._outcome(Measurement(PhotoRow(name, "error", as_text(message))), {}, Receipt())

    def _measure(self, source: PhotoSource, reserve: Reserve) -> Outcome:
        classes = self.model.classes
        # Taken first, so that a photo that changes meanwhile counts as changed.
        stamp, digest = fingerprint(source) if self.is_saved else Fingerprint()
        photo = source.open(reserve, self.options.max_pixels)
        has_own_scale = self._has_own_scale(photo)
        options = self.options.without_size() if has_own_scale else self.options

        prediction = counted(photo, self.model.predict(photo.pixels, zoom=options.zoom), options.measuring)
        measured = measure_photo(source.name, photo, prediction, classes, options.measuring)
        row, masks = measured.photo, Masks(prediction.class_map, prediction.leaf_map)
        smallest_px = float(prediction.smallest_lesion_px) if row.status == "ok" else None
        smallest_mm2 = smallest_px / row.px_per_mm**2 if smallest_px is not None and row.px_per_mm else None
        del prediction  # its confidence map is as large as the class map

        kinds = picture_kinds(classes, options) if self.is_saved else [MASKS]
        pictures = draw_pictures(kinds, photo.pixels, masks, classes)
        settings = self.settings if self.is_saved else None
        receipt = Receipt(
            stamp, digest, settings, sizes_of(pictures), smallest_px, smallest_mm2, has_own_scale
        )
        return self._outcome(measured, pictures, receipt)

    def _has_own_scale(self, photo: Photo) -> bool:
        """Even a resolution that is too doubtful to use speaks against another that is only remembered."""
        dpi = self.options.measuring.dpi
        is_contradicted = dpi and photo.unproven_dpi not in (None, dpi)
        return self.is_size_remembered and bool(photo.stored_dpi or is_contradicted)

    def _outcome(self, measured: Measurement, pictures: dict[str, bytes], receipt: Receipt) -> Outcome:
        return Outcome(
            measured.photo.photo, Entry.of(measured, receipt) if self.is_saved else measured, pictures
        )
