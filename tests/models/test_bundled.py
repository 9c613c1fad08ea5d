import cv2
import numpy as np
import pytest

import leafgauge
from leafgauge.inference.catalog import bundled_models
from leafgauge.photos.decode import read_photo
from leafgauge.photos.drawn import draw_leaf

NAMES = ["coffee", "potato", "tomato"]
BASELINE_IOU = {"coffee": 0.845, "potato": 0.694, "tomato": 0.603}  # the better of a U-Net and an FPN


def test_each_is_small_and_has_a_card_with_its_figures():
    assert list(bundled_models()) == NAMES
    for name, folder in bundled_models().items():
        assert sum(file.stat().st_size for file in folder.iterdir()) <= 6_000_000
        card = (folder / "README.md").read_text(encoding="utf-8")
        for label, value in leafgauge.load_model(name).config.figures.items():
            assert f"| {label} | {value:.3f} |" in card


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("colour", [(255, 255, 255), (0, 0, 0), (128, 120, 130), (30, 60, 160)])
def test_an_empty_table_has_no_leaf(name, colour):
    assert leafgauge.measure(np.full((600, 800, 3), colour, np.uint8), name)[0].status == "no_leaf"


@pytest.mark.parametrize("name", ["potato", "tomato"])
def test_a_drawn_healthy_leaf_is_healthy_even_with_a_speck(name):
    photo, class_map = draw_leaf(np.random.default_rng(1))
    photo[127:130, 127:130] = (50, 35, 20)
    row = leafgauge.measure(photo, name)[0]
    assert (row.grade, row.severity_pct) == ("healthy", 0)
    assert row.leaf_px == pytest.approx(np.count_nonzero(class_map), rel=0.08)


@pytest.mark.parametrize("name", NAMES)
def test_the_card_s_figures_are_what_evaluate_measures(shared_data, name):
    stated = leafgauge.load_model(name).config.accuracy
    metrics = leafgauge.evaluate(shared_data / name, model=name).metrics
    assert metrics["lesion_iou"] > BASELINE_IOU[name]
    for key in ("lesion_iou", "leaf_iou", "severity_ccc"):
        assert metrics[key] == pytest.approx(stated[key], abs=0.002)
    assert metrics["grade_accuracy"] == pytest.approx(stated["grade_accuracy"], abs=0.015)


@pytest.mark.parametrize("name", NAMES)
def test_an_enlarged_photo_keeps_its_severity(shared_data, name):
    photos = [read_photo(path) for path in sorted((shared_data / name / "val" / "images").iterdir())[::20]]
    zoom = 3072 / photos[0].shape[1]
    enlarged = [cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC) for photo in photos]
    small, large = (leafgauge.measure(each, name).to_pandas()["severity_pct"] for each in (photos, enlarged))
    assert (small - large).abs().mean() < 1
