"""Pictures of what a co-saliency network takes its group of tiles to have in common."""

from collections.abc import Sequence

import cv2
import numpy as np

from leafgauge.inference.model import Model
from leafgauge.inference.stands.two_stage import response_maps
from leafgauge.inference.views import Viewer
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.reports.figures import data_url
from leafgauge.results.pictures import overlay_jpeg
from leafgauge.scoring.scorecard import PhotoScore

_PHOTOS, _TILES, _SHOWN_PX = 4, 6, 168


def response_pictures(
    model: Model, zoom: float | None, photos: Sequence[LabelledPhoto], scores: Sequence[PhotoScore]
) -> dict[str, str]:
    """Return data URLs for a few photos spread over the set, with tiles above and response maps below."""
    if model.config.output != "tiles":
        return {}
    marked = [photo for photo, score in zip(photos, scores, strict=True) if score.lesion[2]]
    pictures = {}
    for photo in marked[:: max(1, len(marked) // _PHOTOS)][:_PHOTOS]:
        viewer = Viewer(photo.photo(), model.runners, model.config.of_network, False)
        # A taught model may mark lesions where its network passed every tile over.
        if columns := [_column(*pair) for pair in response_maps(viewer, zoom, _TILES)]:
            pictures[photo.name] = data_url(overlay_jpeg(np.hstack(columns)), "jpeg")
    return pictures


def _column(tile: np.ndarray, response: np.ndarray) -> np.ndarray:
    size = _SHOWN_PX, _SHOWN_PX
    heat = cv2.applyColorMap(cv2.convertScaleAbs(cv2.resize(response, size), alpha=255), cv2.COLORMAP_VIRIDIS)
    column = np.vstack([cv2.resize(tile, size, interpolation=cv2.INTER_AREA), heat[..., ::-1]])
    return np.pad(column, ((0, 0), (0, 3), (0, 0)), constant_values=255)
