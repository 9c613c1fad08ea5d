import numpy as np
import pytest

from leafgauge.scoring.overlap import overlap_scores, pooled_and_mean
from leafgauge.scoring.tiles import classifier_scores, labelled_tiles, tile_confusion


def test_the_papers_vit_counts_give_its_scores():
    scores = classifier_scores([(500, 70, 2000, 100), (38, 4, 750, 46)])
    assert [round(scores[key], 3) for key in ("precision", "recall", "f1")] == [0.879, 0.787, 0.830]
    assert round(100 * scores["accuracy"], 2) == 93.73


def test_tiles_are_labelled_by_the_rule_also_at_the_border():
    class_map = np.ones((230, 500), np.uint8)  # leaf
    class_map[0, :150] = class_map[0, 224:375] = class_map[224:, 448:] = 2
    labelled = labelled_tiles(class_map, 2, 224, (2, 3))
    assert labelled.tolist() == [[False, True, False], [False, False, True]]
    assert tile_confusion(labelled, np.array([[1, 1, 1], [0, 0, 0]], bool)) == (1, 2, 2, 1)


def test_a_photos_iou_follows_from_its_f1():
    for both, missed, false in np.random.default_rng(0).integers(1, 1000, (20, 3)):
        scores = overlap_scores(both, both + missed, both + false)
        assert scores["iou"] == pytest.approx(scores["f1"] / (2 - scores["f1"]))


def test_the_mean_over_photos_is_not_the_pooled_figure():
    scores = pooled_and_mean([(90, 90, 90), (0, 10, 0)])
    assert (scores["mean"]["f1"], scores["pooled"]["f1"]) == (0.5, 180 / 190)
    assert (scores["mean"]["precision"], scores["mean_with_zeros"]["precision"]) == (1, 0.5)
