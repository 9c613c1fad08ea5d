import numpy as np
import pytest
from labelled_sets import leaf_map

from leafgauge.core.classes import Classes
from leafgauge.scoring.overlap import pixel_confusion
from leafgauge.scoring.scorecard import Scorecard

CLASSES = Classes(("background", "leaf", "early", "late"))


def scored(pairs, classes=CLASSES, **options):
    card = Scorecard(classes, **options)
    for truth, predicted in pairs:
        card.add("photo", truth, predicted)
    return card.metrics()


def test_worked_example():
    metrics = scored(
        [
            (leaf_map(), leaf_map()),
            (leaf_map(20), leaf_map(10)),  # exactly 10 % is severe; 5 % is mild
            (leaf_map(40), leaf_map(40)),
            (leaf_map(4, 3), leaf_map(4, 2)),
        ]
    )
    assert metrics["lesion_iou"] == pytest.approx(54 / 64)
    assert metrics["lesion_f1"] == pytest.approx(108 / 118)
    assert metrics["pixels"]["lesion"]["mean"]["iou"] == pytest.approx(2.5 / 3)  # the healthy one has none
    assert metrics["pixels"]["classes"]["early"]["pooled"] == pytest.approx(
        {"iou": 50 / 64, "f1": 100 / 114, "precision": 50 / 54, "recall": 50 / 60}
    )
    assert metrics["pixels"]["classes"]["late"]["pooled"]["precision"] is None
    assert (metrics["leaf_iou"], metrics["severity_mae"], metrics["severity_bias"]) == (1, 1.25, -1.25)
    assert (metrics["disease_accuracy"], metrics["grade_accuracy"]) == (0.75, 0.5)
    assert metrics["grade_mean_accuracy"] == pytest.approx((1 + 0.5 + 0) / 3)
    assert metrics["grades"]["severe late"]["accuracy"] is None
    assert metrics["disease_confusion"] == {
        "labels": ["healthy", "early", "late"],
        "counts": [[1, 0, 0], [0, 2, 0], [0, 1, 0]],
    }


def test_a_missed_leaf_is_wrong_even_if_it_was_healthy():
    metrics = scored([(leaf_map(), 0 * leaf_map()), (leaf_map(10), leaf_map(10))])
    assert [metrics[key] for key in ("leaf_iou", "disease_accuracy", "grade_accuracy")] == [0.5] * 3
    assert (metrics["missed_leaves"], metrics["severity"]["n"]) == (1, 1)


def test_finding_no_leaf_where_there_is_none_is_right():
    metrics = scored([(0 * leaf_map(), 0 * leaf_map())])
    assert (metrics["disease_accuracy"], metrics["missed_leaves"], metrics["severity_mae"]) == (1, 0, None)


def test_classes_are_matched_by_name():
    theirs = Classes(("background", "leaf", "Late", "rust", "EARLY"))
    metrics = scored(
        [(leaf_map(10, 2), leaf_map(10, 4)), (leaf_map(6, 3), leaf_map(6, 2))], predicted_classes=theirs
    )
    assert (metrics["grade_accuracy"], metrics["pixels"]["classes"]["early"]["pooled"]["iou"]) == (1, 1)
    assert metrics["pixels"]["classes"]["rust"]["missing"] == "the labels have no such class"


def test_other_diseases_leave_severity_but_not_diagnosis():
    theirs = Classes(("background", "leaf", "symptom"))
    metrics = scored([(leaf_map(10), leaf_map(8))], predicted_classes=theirs)
    assert (metrics["lesion_iou"], metrics["severity_mae"], metrics["level_accuracy"]) == (0.8, 1, 1)
    assert metrics["disease_accuracy"] is metrics["grade_mean_accuracy"] is None
    assert metrics["missing"]["disease_accuracy"] == "the predictions have no class named early"


def test_labels_without_leaves_give_no_severity():
    truth = (leaf_map(10) == 2).astype(np.uint8)
    metrics = scored([(truth, leaf_map(5))], Classes(("unlabelled", "early")), predicted_classes=CLASSES)
    assert (metrics["lesion_iou"], metrics["disease_accuracy"]) == (0.5, 1)
    assert metrics["cover"]["mae"] == pytest.approx(100 * 250 / (128 * 160))
    for key in ("leaf_iou", "severity_ccc", "severity_mae", "grade_accuracy"):
        assert (metrics[key], metrics["missing"][key]) == (None, "the labels have no leaf class")


def test_an_empty_scorecard_has_no_figures():
    assert set(Scorecard(CLASSES).headline().values()) == {None}


def test_large_maps_and_many_classes_are_counted_exactly():
    truth, predicted = np.random.default_rng(0).integers(0, 256, (2, 1100, 1000), np.uint8)
    expected = np.zeros((256, 256), int)
    np.add.at(expected, (truth, predicted), 1)
    assert np.array_equal(pixel_confusion(truth, predicted, (256, 256)), expected)
