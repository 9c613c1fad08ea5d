"""Everything that a worker does for one photo. It writes no file, so a lost worker can spoil none."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from leafgauge.batch.options import Options
from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.measuring.photo import counted, measure_photo
from leafgauge.measuring.rows import Measurement, PhotoRow
from leafgauge.photos.names import as_text
from leafgauge.photos.source import PhotoSource
from leafgauge.results.entries import Entry, entry_of
from leafgauge.results.fingerprints import Fingerprint, fingerprint
from leafgauge.results.folder import HEAT_MAPS, MASKS, OVERLAYS
from leafgauge.results.heat_map import heat_map_png
from leafgauge.results.journal import Receipt
from leafgauge.results.overlays import draw_overlay
from leafgauge.results.pictures import mask_png, overlay_jpeg

if TYPE_CHECKING:
    from leafgauge.inference.model import Model

Reserve = Callable[[int], None]  # is told a photo's pixel count, and waits until there is memory for it


class Outcome(NamedTuple):
    name: str
    rows: Entry | Measurement  # an entry if they are to be saved
    pictures: dict[str, bytes]
    receipt: Receipt


def picture_kinds(classes: Classes, options: Options) -> list[str]:
    """What a results folder holds of each photo that could be read."""
    return [MASKS, *[OVERLAYS] * options.overlays, *[HEAT_MAPS] * (not classes.has_leaf)]


def draw_pictures(
    kinds: list[str], photo: np.ndarray, class_map: np.ndarray, classes: Classes
) -> dict[str, bytes]:
    draw = {
        MASKS: lambda: mask_png(class_map, classes),
        OVERLAYS: lambda: overlay_jpeg(draw_overlay(photo, class_map, classes)),
        HEAT_MAPS: lambda: heat_map_png(class_map),
    }
    return {kind: draw[kind]() for kind in kinds}


@dataclass(frozen=True)
class PhotoJob:
    model: "Model"
    options: Options
    is_saved: bool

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
        classes, options = self.model.classes, self.options
        # Taken first, so that a photo that changes meanwhile counts as changed.
        seen = fingerprint(source) if self.is_saved else Fingerprint()
        photo = source.open(reserve, options.max_pixels)
        prediction = counted(photo, self.model.predict(photo.pixels, zoom=options.zoom), options.measuring)
        measured = measure_photo(source.name, photo, prediction, classes, options.measuring)
        class_map, smallest_px = prediction.class_map, float(prediction.smallest_lesion_px)
        del prediction  # its confidence map is as large as the class map
        kinds = picture_kinds(classes, options) if self.is_saved else [MASKS]
        pictures = draw_pictures(kinds, photo.pixels, class_map, classes)
        receipt, row = Receipt(seen, len(pictures[MASKS])), measured.photo
        if row.status == "ok":
            smallest_mm2 = smallest_px / row.px_per_mm**2 if row.px_per_mm else None
            receipt = receipt._replace(smallest_lesion=(smallest_px, smallest_mm2))
        return self._outcome(measured, pictures, receipt)

    def _outcome(self, measured: Measurement, pictures: dict[str, bytes], receipt: Receipt) -> Outcome:
        rows = entry_of(measured, self.model.classes) if self.is_saved else measured
        return Outcome(measured.photo.photo, rows, pictures, receipt)
