"""Sending a photo down the route for its kind of model: leaves, a canopy, or tiles in two stages."""

from leafgauge.core.prediction import Prediction
from leafgauge.inference.leaves.predict import predict as predict_leaves
from leafgauge.inference.stands import canopy, two_stage
from leafgauge.inference.views import Viewer


def predict(viewer: Viewer, zoom: float | None = None) -> Prediction:
    if viewer.config.output == "tiles":
        return two_stage.predict(viewer, zoom)
    if viewer.config.kind == "canopy":
        return canopy.predict(viewer, zoom)
    return predict_leaves(viewer)
