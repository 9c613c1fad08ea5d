"""Model folders that 0.3.0 wrote, each with the class map it gave then. Never remake them."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import leafgauge

KEPT = Path(__file__).parents[1] / "kept_models"


@pytest.mark.parametrize("name", ["0.3.0-leaf", "0.3.0-canopy"])
def test_a_kept_model_gives_the_results_that_it_gave(name):
    model, expected = leafgauge.load_model(KEPT / name), np.array(Image.open(KEPT / name / "expected.png"))
    found = model.predict(np.array(Image.open(KEPT / "photo.png"))).class_map
    assert expected.max() >= model.classes.first_disease
    # Processors round differently on a few border pixels, and a leaf's outline follows the photo's colours.
    for value in np.unique(expected):
        both, either = (found == value) & (expected == value), (found == value) | (expected == value)
        assert both.sum() > (0.93 if model.classes.has_leaf else 0.98) * either.sum()
    if model.classes.has_leaf:
        assert (found[found > 0] > 1).mean() == pytest.approx((expected[expected > 0] > 1).mean(), abs=0.015)
    (row,) = leafgauge.measure(KEPT / "photo.png", model)
    assert (row.status, row.disease) == ("ok", model.classes.names[expected.max()])
