import subprocess
import sys

import cv2
import numpy as np
import pytest
from drawn_cereals import DPI, cereal_scan

import leafgauge
from leafgauge.labels.dataset import read_dataset
from leafgauge.model_folder.catalog import bundled_models
from leafgauge.photos.decode import read_photo
from leafgauge.photos.drawn import draw_leaf

NAMES = ["coffee", "potato", "tomato"]
# The better of a U-Net and an FPN.
BASELINE_IOU = {"coffee": 0.845, "potato": 0.694, "tomato": 0.603, "rice": 0.768, "soy-rust": 0.861}


def test_each_is_small_and_has_a_card_with_its_figures():
    assert set(bundled_models()) == {"general", "wheat-rust", *BASELINE_IOU}
    assert (
        sum(file.stat().st_size for one in bundled_models().values() for file in one.iterdir()) <= 40_000_000
    )
    for name, folder in bundled_models().items():
        assert sum(file.stat().st_size for file in folder.iterdir()) <= 6_000_000
        card = (folder / "README.md").read_text(encoding="utf-8")
        for label, value in leafgauge.load_model(name).config.figures.items():
            assert f"| {label} | {value:.3f} |" in card


@pytest.mark.parametrize("name", ["general", *NAMES])
@pytest.mark.parametrize("colour", [(255, 255, 255), (0, 0, 0), (128, 120, 130), (30, 60, 160)])
def test_an_empty_table_has_no_leaf(name, colour):
    assert leafgauge.measure(np.full((600, 800, 3), colour, np.uint8), name)[0].status == "no_leaf"


@pytest.mark.parametrize("name", ["general", *NAMES])
def test_scenes_without_a_leaf_get_no_numbers(shared_data, name):
    rows = leafgauge.measure(shared_data / "unlabelled" / "no_leaf", name)
    assert np.mean([row.status == "no_leaf" for row in rows]) > (0.95 if name == "general" else 0.9)


@pytest.mark.parametrize("name", ["potato", "tomato"])
def test_a_drawn_healthy_leaf_is_healthy_even_with_a_speck(name):
    photo, class_map = draw_leaf(np.random.default_rng(1))
    photo[127:130, 127:130] = (50, 35, 20)
    row = leafgauge.measure(photo, name)[0]
    assert (row.grade, row.severity_pct) == ("healthy", 0)
    assert row.leaf_px == pytest.approx(np.count_nonzero(class_map), rel=0.08)


@pytest.mark.parametrize("name", BASELINE_IOU)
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
    assert (small - large).abs().quantile(0.8) < 1
    assert (small - large).abs().mean() < 2  # one tomato leaf has leaflets that may or may not join it


def test_wheat_rust_says_everywhere_that_its_masks_are_model_labelled(tmp_path):
    leafgauge.measure(np.full((200, 200, 3), (60, 130, 60), np.uint8), "wheat-rust", out=tmp_path)
    listed = subprocess.check_output([sys.executable, "-m", "leafgauge", "models"], text=True)
    card = bundled_models()["wheat-rust"] / "README.md"
    for text in (listed, card.read_text("utf-8"), (tmp_path / "report.html").read_text("utf-8")):
        assert "model-labelled masks, which are outlines that software drew" in text


def test_general_counts_the_pustules_on_scanned_cereal_leaves():
    scan, areas = cereal_scan([150, 0, 20])
    leaves = leafgauge.measure(scan, dpi=DPI).leaves
    assert [leaf.lesions for leaf in leaves] == pytest.approx([150, 0, 20], rel=0.05, abs=2)
    assert [leaf.leaf_px for leaf in leaves] == pytest.approx([leaf for leaf, _ in areas], rel=0.02)
    assert [leaf.lesion_px for leaf in leaves] == pytest.approx([lesion for _, lesion in areas], rel=0.15)


@pytest.mark.parametrize(("crop", "least"), [("field", 0.71), ("tomato", 0.62), ("coffee", 0.8)])
def test_general_finds_the_lesions_of_each_set(shared_data, crop, least):
    assert leafgauge.evaluate(shared_data / crop).metrics["lesion_iou"] > least


@pytest.mark.parametrize("name", ["coffee", "general"])
def test_twelve_coffee_leaves_on_a_white_sheet(shared_data, name):
    samples = [photo.load() for photo in read_dataset(shared_data / "coffee").val[::6]]
    cells = [np.where(one.class_map[..., None] > 0, one.photo, np.uint8(255)) for one in samples]
    cells = [np.pad(cell, ((20, 20), (20, 20), (0, 0)), constant_values=255) for cell in cells]
    leaves = leafgauge.measure(np.vstack([np.hstack(cells[at : at + 3]) for at in (0, 3, 6, 9)]), name).leaves
    areas, lesions = (np.array([(one.class_map > least).sum() for one in samples]) for least in (0, 1))
    assert [leaf.leaf_px for leaf in leaves] == pytest.approx(areas, rel=0.03)
    assert np.abs([leaf.severity_pct for leaf in leaves] - 100 * lesions / areas).mean() < 0.8


def test_wheat_rust_finds_pasted_rust_in_a_stand_it_never_saw_and_little_else(shared_data):
    stand = read_photo(min((shared_data / "wheat-field").iterdir())).copy()
    crops = sorted((shared_data / "wheat-classes" / "val" / "yellow_rust").glob("*.jpg"))[::10]
    places = [np.s_[500 + 600 * number : 628 + 600 * number, 900:1028] for number in range(len(crops))]
    for place, photo in zip(places, map(read_photo, crops), strict=True):
        stand[place] = cv2.getRectSubPix(photo, (128, 128), np.divide(photo.shape[1::-1], 2))
    class_map = leafgauge.load_model("wheat-rust").predict(stand).class_map
    assert all(np.mean(class_map[place] > 0) > 0.01 for place in places)
    assert np.mean(class_map > 0) < 0.003


@pytest.mark.parametrize(
    ("name", "place"),
    [("field", 62), ("field", 63), ("leaflets", 59), ("leaflets", 7), ("leaflets", 12), ("leaflets", 40)],
)
def test_wheat_rust_takes_no_fingers_or_red_soil_for_rust(shared_data, name, place):
    photo = read_photo(sorted((shared_data / name / "val" / "images").iterdir())[place])
    assert np.mean(leafgauge.load_model("wheat-rust").predict(photo).class_map > 0) < 0.002


def test_a_wheat_photo_is_unfamiliar_to_tomato(shared_data):
    photos = sorted((shared_data / "wheat-classes" / "val").glob("*/*.jpg"))[::9]
    assert all(
        row.status == "no_leaf" or "unfamiliar" in row.flags for row in leafgauge.measure(photos, "tomato")
    )
