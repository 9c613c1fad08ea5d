"""Everything that a worker does for one photo. It writes no file, so a lost worker can spoil none."""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from leafgauge.batch.options import Options
from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.core.number_maps import LEAF_MASKS
from leafgauge.measuring.counted import counted
from leafgauge.measuring.masks import Masks
from leafgauge.measuring.photo import measure_photo
from leafgauge.measuring.rows import Measurement, PhotoRow
from leafgauge.photos.decode import Reserve
from leafgauge.photos.names import as_text
from leafgauge.photos.source import PhotoSource
from leafgauge.results.entries import Entry, entry_of
from leafgauge.results.fingerprints import Fingerprint, fingerprint
from leafgauge.results.folder import HEAT_MAPS, MASKS, OVERLAYS
from leafgauge.results.heat_map import heat_map_png
from leafgauge.results.journal import Receipt
from leafgauge.results.overlays import draw_overlay
from leafgauge.results.pictures import leaf_mask_png, mask_png, overlay_jpeg

if TYPE_CHECKING:
    from leafgauge.inference.model import Model


_IN_STEP_PX = 600_000  # a larger photo is finished at once, so that a group never holds two


class Outcome(NamedTuple):
    name: str
    rows: Entry | Measurement  # an entry if they are to be saved
    pictures: dict[str, bytes]
    receipt: Receipt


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


@dataclass(frozen=True)
class PhotoJob:
    model: "Model"
    options: Options
    is_saved: bool

    def group(self, sources: Sequence[PhotoSource], reserve: Reserve) -> list[Outcome]:
        """Small photos take each step in turn, while its code is still in the processor's caches."""
        turns = deque((source, self._steps(source, reserve)) for source in sources)
        outcomes = {}
        while turns:
            source, steps = turns.popleft()
            if outcome := self._take_step(source, steps):
                outcomes[source] = outcome
            else:
                turns.append((source, steps))
        return [outcomes[source] for source in sources]

    def _take_step(self, source: PhotoSource, steps: Iterator[Outcome | None]) -> Outcome | None:
        try:
            return next(steps)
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

    def _steps(self, source: PhotoSource, reserve: Reserve) -> Iterator[Outcome | None]:
        """Yields None after each step, and the outcome after the last."""
        classes, options = self.model.classes, self.options
        # Taken first, so that a photo that changes meanwhile counts as changed.
        seen = fingerprint(source) if self.is_saved else Fingerprint()
        yield None
        photo = source.open(reserve, options.max_pixels)
        pause = [None] if photo.pixels[..., 0].size <= _IN_STEP_PX else []
        yield from pause
        prediction = counted(photo, self.model.predict(photo.pixels, zoom=options.zoom), options.measuring)
        yield from pause
        measured = measure_photo(source.name, photo, prediction, classes, options.measuring)
        masks = Masks(prediction.class_map, prediction.leaf_map)
        smallest_px = float(prediction.smallest_lesion_px)
        del prediction  # its confidence map is as large as the class map
        yield from pause
        kinds = picture_kinds(classes, options) if self.is_saved else [MASKS]
        pictures = draw_pictures(kinds, photo.pixels, masks, classes)
        yield from pause
        mask_bytes = len(pictures[MASKS]) + len(pictures.get(LEAF_MASKS, b""))
        receipt, row = Receipt(seen, mask_bytes), measured.photo
        if row.status == "ok":
            smallest_mm2 = smallest_px / row.px_per_mm**2 if row.px_per_mm else None
            receipt = receipt._replace(smallest_lesion=(smallest_px, smallest_mm2))
        yield self._outcome(measured, pictures, receipt)

    def _outcome(self, measured: Measurement, pictures: dict[str, bytes], receipt: Receipt) -> Outcome:
        rows = entry_of(measured, self.model.classes) if self.is_saved else measured
        return Outcome(measured.photo.photo, rows, pictures, receipt)
