"""From a graph's outputs to grades: DS-DETR's rules for instances, and swift's use of its diagnosis."""

import numpy as np
import pytest
from colour_graph import CLASSES

from leafgauge.core.classes import Classes
from leafgauge.core.prediction import Instance
from leafgauge.inference.candidates import stitched_candidates
from leafgauge.inference.strategy import predict
from leafgauge.inference.views import Viewer
from leafgauge.inference.windows import Window
from leafgauge.measuring.options import MeasuringOptions
from leafgauge.measuring.photo import measure_photo
from leafgauge.measuring.summary import summarise
from leafgauge.model_folder.config import ModelConfig, Scale, Thresholds
from leafgauge.photos.decode import Photo

SIDE = 64
LEAF = (1, 0.9, (7, 20, 57, 40))  # class, score, box: 1000 px


def measured(runner, output, zoom=1, candidates=False, **options):
    config = ModelConfig(
        method="made-up",
        output=output,
        classes=CLASSES,
        scale=Scale(photo_px=SIDE**2, leaf_width_px=(10, 20, 64)),
        thresholds=Thresholds(min_lesion_px=1),
        **options,
    )
    photo = np.zeros((SIDE * zoom, SIDE * zoom, 3), np.uint8)
    prediction = predict(Viewer(photo, {output: runner}, config, candidates))
    return measure_photo(
        "photo", Photo(photo), prediction, config.class_table, MeasuringOptions()
    ), prediction


def logits(box, inside=8.0):
    plane = np.full((SIDE, SIDE), -8.0, np.float32)
    plane[box[1] : box[3], box[0] : box[2]] = inside
    return plane


def with_instances(instances, **options):
    classes, scores, boxes = zip(*instances, strict=True)
    outputs = {
        "scores": np.float32(scores),
        "classes": np.array(classes),
        "boxes": np.float32(boxes) / SIDE,
        "masks": np.stack([logits(box) for box in boxes]),
    }
    return measured(lambda photo, min_score: outputs, "instances", **options)


@pytest.mark.parametrize(
    ("spots", "severity", "grade"),
    [
        ([], 0, "healthy"),
        ([(2, 0.8, (10, 22, 21, 31))], 9.9, "mild"),
        ([(2, 0.8, (10, 22, 20, 32))], 10, "severe"),
        ([(2, 0.4, (10, 22, 20, 32))], 0, "healthy"),  # under the score threshold
        ([(2, 0.8, (10, 22, 20, 32)), (3, 0.7, (15, 22, 25, 32))], 15, "severe"),  # the overlap counts once
        ([(2, 0.8, (10, 45, 30, 62))], 0, "healthy"),  # touches no leaf
        ([(2, 0.8, (10, 40, 35, 50))], 20, "severe"),  # the leaf's mask left its spot out
    ],
)
def test_grades_of_a_leaf_of_1000_pixels(spots, severity, grade):
    row = with_instances([LEAF, *spots])[0].photo
    assert (row.severity_pct, row.grade) == (pytest.approx(severity), grade)


def test_spots_without_a_leaf_are_no_leaf():
    assert with_instances([(2, 0.9, LEAF[2])])[0].photo.status == "no_leaf"


def test_the_larger_disease_names_the_leaf_and_lesions_keep_their_scores():
    found, _ = with_instances([LEAF, (2, 0.95, (10, 22, 15, 27)), (3, 0.6, (30, 22, 40, 32))])
    assert found.photo.disease == "late_blight"
    scores = {lesion.disease: lesion.score for lesion in found.lesions}
    assert scores == pytest.approx({"early_blight": 0.95, "late_blight": 0.6}, abs=0.005)


@pytest.mark.parametrize("seed", range(15))
def test_severity_is_bounded_and_unchanged_by_duplicates_or_upscaling(seed):
    rng = np.random.default_rng(seed)
    corners = rng.integers([7, 20], [47, 30], (rng.integers(1, 6), 2))
    spots = [(int(rng.integers(2, 4)), 0.8, (x, y, x + 10, y + 10)) for x, y in corners]
    severity = with_instances([LEAF, *spots])[0].photo.severity_pct
    assert 10 <= severity <= 100
    assert with_instances([LEAF, LEAF, *spots, spots[0]])[0].photo.severity_pct == severity
    enlarged = with_instances([LEAF, *spots])[1].class_map.repeat(3, 0).repeat(3, 1)
    assert summarise(enlarged, Classes(tuple(CLASSES.values()))).severity_pct == severity
    # In a larger photo the outlines are drawn smooth, so corners lose a few pixels.
    assert with_instances([LEAF, *spots], zoom=4)[0].photo.severity_pct == pytest.approx(severity, abs=0.15)


def test_candidates_include_the_doubtful_in_photo_pixels():
    _, prediction = with_instances([LEAF, (2, 0.1, (10, 22, 20, 32))], zoom=2, candidates=True)
    doubtful = prediction.candidates[1]
    assert (doubtful.class_id, doubtful.origin_xy, doubtful.mask.shape) == (2, (20, 44), (20, 20))
    assert doubtful.box_xyxy == pytest.approx((20, 44, 40, 64))


def test_a_model_that_runs_out_of_queries_looks_again_in_tiles_and_says_so():
    shapes = []

    def runner(photo, min_score):
        shapes.append(photo.shape[:2])
        masks = np.full((3, 8, 8), 8, np.float32)
        return {"scores": np.float32([0.9] * 3), "classes": np.array([1, 2, 2]), "masks": masks}

    found, _ = measured(runner, "instances", max_instances=3)
    assert shapes == [(64, 64)] + [(32, 32)] * 9
    assert "too_many_lesions" in found.photo.flags


@pytest.mark.parametrize(("lesion_logit", "lesion_px"), [(3, 16), (-1.5, 0)])
def test_one_threshold_decides_a_spot_and_the_diagnosis_only_names_it(lesion_logit, lesion_px):
    diagnosis = np.float32([0.7, 0.1, 0.2])[:, None, None] * np.ones((8, 8), np.float32)
    tissue = np.stack([logits(LEAF[2]), logits((10, 22, 14, 26), lesion_logit)])
    row = measured(lambda photo, min_score: {"tissue": tissue, "diagnosis": diagnosis}, "maps")[0].photo
    assert (row.lesion_px, row.disease) == (lesion_px, "late_blight" if lesion_px else None)


def test_the_second_look_adds_lesions_and_leaves_the_leaf_whole():
    def runner(photo, min_score):
        is_whole = len(photo) == SIDE
        masks = [logits(LEAF[2]), logits((10, 22, 20, 32))] if is_whole else [logits((0, 0, 0, 0))]
        count = len(masks)
        return {
            "scores": np.float32([0.9] * count),
            "classes": np.array([1, 2][:count]),
            "masks": np.stack(masks),
        }

    row = measured(runner, "instances", max_instances=2)[0].photo
    assert row.leaf_px == pytest.approx(1000, abs=25)
    assert "too_many_lesions" not in row.flags


def test_tiles_give_each_lesion_once_and_a_leaf_in_one_piece():
    def instance(class_id, x0, x1, score):
        return Instance(class_id, np.ones((10, x1 - x0), bool), (x0, 0), (x0, 0, x1, 10), score)

    by_tile = {
        Window(0, 0, 60, 10): [instance(1, 0, 60, 0.8), instance(2, 42, 46, 0.6), instance(2, 54, 58, 0.5)],
        Window(40, 0, 100, 10): [
            instance(1, 40, 100, 0.9),
            instance(2, 42, 46, 0.4),
            instance(2, 54, 58, 0.7),
        ],
    }
    found = stitched_candidates(by_tile, np.ones((5, 50), np.float32), Window(0, 0, 100, 10))
    assert [(one.box_xyxy[::2], one.score) for one in found] == [
        ((42, 46), 0.6),
        ((54, 58), 0.7),
        ((0, 100), 0.9),
    ]
