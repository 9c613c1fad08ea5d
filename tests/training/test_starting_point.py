from pathlib import Path

import pytest

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.methods.registry import method_type
from leafgauge.training.starting_point import StartingModel, method_settings

TRAINED = Classes(("background", "leaf", "rust"))


@pytest.mark.parametrize(
    ("classes", "given", "smca", "multi_scale", "box_prior"),
    [
        (TRAINED, {}, False, True, True),
        (TRAINED, {"smca": True}, True, True, True),
        (TRAINED, {"preset": "paper"}, True, False, False),
        (None, {}, False, False, True),
        (None, {"preset": "paper"}, True, False, False),
    ],
)
def test_what_carries_over_from_a_model_or_a_pretraining(classes, given, smca, multi_scale, box_prior):
    saved = method_settings("ds-detr", {"multi_scale": True, "queries": 30, "rate": 1.0}).model_dump()
    settings = method_settings("ds-detr", given, StartingModel(Path(), "ds-detr", saved, classes))
    assert (settings.smca, settings.multi_scale, settings.box_prior) == (smca, multi_scale, box_prior)
    assert (settings.queries, settings.rate) == (30, 1e-4)


def test_a_preset_lies_between_the_defaults_and_the_users_choices():
    settings = method_settings("rdm", {"preset": "paper", "segmenter": "gconet-plus", "drawn_tiles": 5})
    assert (settings.tile, settings.width, settings.encoder_rate, settings.drawn_tiles) == (224, 64, 0, 5)


def test_only_swift_teaches_or_is_taught():
    swift = method_type("swift")(TRAINED, method_settings("swift", {}))
    other = method_type("unet-apf")(TRAINED, method_settings("unet-apf", {"preset": "tiny"}))
    for pupil, teacher in ((swift, other), (other, swift)):
        with pytest.raises(LeafgaugeError, match="teaches only swift"):
            pupil.learn_from(teacher)
