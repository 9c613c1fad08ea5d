from dataclasses import replace

import numpy as np
import pytest
from labelled_sets import leaf_map
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.prediction import Instance
from leafgauge.labels.instances import instance_ids
from leafgauge.labels.sample import Sample
from leafgauge.scoring import coco_crowded
from leafgauge.scoring.coco import InstanceScorecard
from leafgauge.scoring.coco_annotations import annotation, labelled_instances, traced_instances

CLASSES = Classes(("background", "leaf", "early", "late"))


def sample_of(class_map):
    return Sample(
        np.zeros((*class_map.shape, 3), np.uint8), class_map, instance_ids(class_map, CLASSES, [], "")
    )


def block(class_id, x0, y0, x1, y1, score=1.0):
    return Instance(class_id, np.ones((y1 - y0, x1 - x0), bool), (x0, y0), (x0, y0, x1, y1), score)


def scored(class_map, instances, **options):
    card = InstanceScorecard(CLASSES, **options)
    card.add(sample_of(class_map), instances)
    return card.metrics()


def test_worked_example():
    # The spot has IoU 0.72, so it matches at 5 of the 10 thresholds, and ranks below a false one.
    found = [block(1, 20, 10, 120, 110), block(2, 40, 20, 76, 30, 0.8), block(2, 50, 80, 55, 85, 0.9)]
    metrics = scored(leaf_map(10), found)
    for kind in ("box", "mask"):
        figures = [metrics[f"{kind}_{name}"] for name in ("ap", "ap50", "ap75", "recall")]
        assert figures == pytest.approx([0.625, 0.75, 0.5, 0.75])
    sizes = {size: figures["mask_ap"] for size, figures in metrics["instances"]["sizes"].items()}
    assert sizes == pytest.approx({"small": 0.25, "medium": None, "large": 1})
    late = metrics["instances"]["classes"]["late"]
    assert (late["mask_ap"], late["missing"]) == (None, "none is labelled")


def test_finding_nothing_scores_zero_and_labelling_nothing_is_missing():
    assert scored(leaf_map(10), [])["mask_ap"] == 0
    assert scored(0 * leaf_map(), [block(1, 0, 0, 9, 9)])["mask_ap"] is None


def test_more_than_100_spots_can_all_be_found():
    class_map = leaf_map()
    class_map[12:42:3, 22:58:3] = 2
    metrics = scored(class_map, labelled_instances(sample_of(class_map)))
    assert metrics["instances"]["classes"]["early"]["labelled"] == 120
    assert (metrics["mask_recall"], metrics["box_ap"]) == pytest.approx((1, 1))


def test_no_overall_figure_over_only_some_classes():
    theirs = Classes(("background", "leaf", "rust"))
    metrics = scored(leaf_map(10), labelled_instances(sample_of(leaf_map(10))), predicted_classes=theirs)
    assert metrics["mask_ap"] is None
    assert metrics["instances"]["classes"]["leaf"]["mask_ap"] == pytest.approx(1)


@pytest.mark.parametrize("seed", range(30))
def test_run_lengths_of_a_crop_are_those_of_the_whole_photo(seed):
    rng = np.random.default_rng(seed)
    mask = rng.random(rng.integers(1, 9, 2)) < rng.choice([0, 0.6, 1])
    x, y = rng.integers(-2, 4, 2).tolist()
    canvas = np.zeros((16, 16), np.uint8)
    canvas[y + 2 : y + 2 + mask.shape[0], x + 2 : x + 2 + mask.shape[1]] = mask
    expected = coco_mask.encode(np.asfortranarray(canvas[2:6, 2:7]))["counts"].decode()
    instance = replace(block(1, 0, 0, 1, 1), mask=mask, origin_xy=(x, y))
    assert annotation(instance, 1, (4, 5))["segmentation"]["counts"] == expected


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("kind", "iou_type"), [("box", "bbox"), ("mask", "segm")])
def test_crowded_photos_score_as_in_plain_pycocotools(seed, kind, iou_type):
    rng = np.random.default_rng(seed)
    card = InstanceScorecard(CLASSES)
    for _ in range(2):
        class_map = np.zeros((80, 80), np.uint8)
        found = []
        for x, y in np.ndindex(6, 6):
            class_map[12 * y : 12 * y + 9, 12 * x : 12 * x + 9] = 2
            for left, top, width in rng.integers(0, 4, (rng.integers(7), 3)).tolist():
                x0, y0 = 12 * x + left, 12 * y + top // 2
                found.append(block(2, x0, y0, x0 + 7 + width, y0 + 9, rng.choice([0.3, 0.6, 0.9])))
        card.add(sample_of(class_map), found)
    truth = COCO()
    truth.dataset = card.ground_truth()
    truth.createIndex()
    results = [item | {"image_id": n} for n, photo in enumerate(card.photos, 1) for item in photo.predicted]
    peer = COCOeval(truth, truth.loadRes(results), iou_type)
    peer.params.catIds = [2]
    peer.evaluate()
    peer.accumulate()
    peer.summarize()
    ours = card.metrics()["instances"]["classes"]["early"]
    figures = [ours[f"{kind}_{name}"] for name in ("ap", "ap50", "ap75", "recall")]
    assert figures == pytest.approx(peer.stats[[0, 1, 2, 8]].tolist())


@pytest.mark.parametrize("seed", range(20))
def test_tracing_finds_the_instances_that_numbering_does(seed):
    """Noise has holes, islands in them, and regions that touch only at corners."""
    rng = np.random.default_rng(seed)
    class_map = rng.choice(4, rng.integers(1, 40, 2), p=rng.dirichlet([1] * 4)).astype(np.uint8)
    traced, numbered = (
        sorted(str(annotation(one, one.class_id, class_map.shape)) for one in instances)
        for instances in (traced_instances(class_map, CLASSES, ""), labelled_instances(sample_of(class_map)))
    )
    assert traced == numbered


def test_a_mask_of_too_many_specks_is_refused():
    class_map = np.ones((512, 512), np.uint8)
    class_map[::2, ::2] = 2
    with pytest.raises(LeafgaugeError, match=r"a\.png has 65537 separate regions"):
        traced_instances(class_map, CLASSES, "a.png")


def test_a_crowded_photo_is_never_compared_all_with_all(monkeypatch):
    spots = [{"bbox": [4.0 * (n % 60), 4.0 * (n // 60), 3.0, 3.0]} for n in range(3000)]
    sizes, iou = [], coco_crowded.coco_mask.iou
    monkeypatch.setattr(
        coco_crowded.coco_mask, "iou", lambda *sides: sizes.append((found := iou(*sides)).size) or found
    )
    parts = coco_crowded.independent_parts(spots, spots[::-1], "bbox")
    assert all(labels == detections[::-1] and len(labels) <= 16 for labels, detections in parts)
    assert sum(len(labels) for labels, _ in parts) == 3000
    assert sum(sizes) < 300 * 3000
