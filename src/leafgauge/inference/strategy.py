"""Which way a model looks at a photo."""

from leafgauge.core.prediction import Prediction
from leafgauge.inference import canopy, grouped, leaves
from leafgauge.inference.views import Viewer


def predict(viewer: Viewer, zoom: float | None = None) -> Prediction:
    if viewer.config.output == "tiles":
        return grouped.predict(viewer, zoom)
    if viewer.config.kind == "canopy":
        return canopy.predict(viewer, zoom)
    return leaves.predict(viewer)
