"""Everything that a worker does for one photo."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from leafgauge.batch.options import Options
from leafgauge.batch.workers import PixelBudget
from leafgauge.core.errors import PhotoError
from leafgauge.measuring.photo import measure_photo
from leafgauge.measuring.rows import Measurement, PhotoRow
from leafgauge.photos.names import as_text
from leafgauge.photos.source import PhotoSource
from leafgauge.results.folder import ResultsFolder, mask_name, overlay_name
from leafgauge.results.overlays import draw_overlay
from leafgauge.results.pictures import mask_png, overlay_jpeg

if TYPE_CHECKING:
    from leafgauge.inference.model import Model


class Outcome(NamedTuple):
    measured: Measurement
    mask_png: bytes = b""
    smallest_lesion_px: float | None = None


@dataclass(frozen=True)
class PhotoJob:
    options: Options
    folder: ResultsFolder | None
    budget: PixelBudget = field(default_factory=PixelBudget)

    def __call__(self, model: "Model", source: PhotoSource) -> Outcome:
        try:
            with self.budget.share() as reserve:
                return self._measure(model, source.name, source.read(reserve))
        except PhotoError as error:
            message = as_text(str(error))
        except MemoryError:
            message = f"Not enough memory for {source.name}. Try --workers 1, or a lower resolution."
        return Outcome(Measurement(PhotoRow(source.name, "error", message)))

    def _measure(self, model: "Model", name: str, photo: np.ndarray) -> Outcome:
        classes, options = model.classes, self.options
        prediction = model.predict(photo)
        measured = measure_photo(
            name, photo, prediction, classes, dpi=options.dpi, severe_at=options.severe_at
        )
        mask = mask_png(prediction.class_map, classes)
        if self.folder:
            self.folder.write_picture(mask_name(name), mask)
            if options.overlays:
                overlay = draw_overlay(photo, prediction.class_map, classes)
                self.folder.write_picture(overlay_name(name), overlay_jpeg(overlay))
        return Outcome(
            measured, mask, prediction.smallest_lesion_px if measured.photo.status == "ok" else None
        )
