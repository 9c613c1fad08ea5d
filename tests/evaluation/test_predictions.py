import json

import numpy as np
import pytest
from labelled_sets import leaf_map, rectangle, save, write_set
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from leafgauge import LeafgaugeError, evaluate

LEAF = rectangle(20, 10, 120, 110)
SPOT = rectangle(40, 20, 90, 30)


@pytest.fixture
def data(tmp_path):
    return write_set(tmp_path / "data", {"a": leaf_map(), "b": leaf_map(10)})


def result(image, category, segmentation, score=0.9):
    return {"image_id": image, "category_id": category, "segmentation": segmentation, "score": score}


def perfect(a=1, b=2, leaf=1, spot=2):
    return [result(a, leaf, LEAF), result(b, leaf, LEAF), result(b, spot, SPOT)]


def whole_file(annotations):
    return {
        "images": [{"id": 2, "file_name": "x/A.png"}, {"id": 1, "file_name": "x/b.jpg"}],
        "categories": [{"id": 1, "name": "Early blight"}, {"id": 0, "name": "Leaf"}],
        "annotations": annotations,
    }


def scored(data, content, **options):
    return evaluate(data, predictions=save(data.parent / "results.json", content), **options).metrics


def assert_perfect(metrics):
    keys = ("lesion_iou", "leaf_iou", "grade_accuracy", "mask_ap", "box_ap")
    assert [metrics[key] for key in keys] == pytest.approx([1] * 5)


@pytest.mark.parametrize(
    "content",
    [
        perfect(),
        perfect(1.0, "2", "1", 2.0),
        perfect("a", "b.png", "leaf", "early_blight"),
        whole_file(perfect(2, 1, 0, 1)),
    ],
)
def test_ways_to_name_photos_and_classes(data, content):
    assert_perfect(scored(data, content))


def test_ids_of_a_given_coco_file(data, tmp_path):
    assert_perfect(scored(data, perfect(2, 1, 0, 1), coco_ids=save(tmp_path / "ids.json", whole_file([]))))


def test_ids_of_the_sets_own_coco_file(data, tmp_path):
    save(data / "instances.json", whole_file([]))
    assert_perfect(scored(data, perfect(2, 1, 0, 1), out=tmp_path / "out"))
    truth = json.loads((tmp_path / "out/ground_truth.json").read_text())
    assert [(item["image_id"], item["category_id"]) for item in truth["annotations"]] == [
        (2, 0),
        (1, 0),
        (1, 1),
    ]


def test_a_numeric_stem_is_its_photos_id(tmp_path):
    data = write_set(tmp_path / "data", {"002": leaf_map(), "x": leaf_map(10)})
    assert_perfect(scored(data, perfect(2, 1)))


def test_ap_is_what_pycocotools_makes_of_the_written_ground_truth(tmp_path):
    rng = np.random.default_rng(1)
    data = write_set(tmp_path / "data", {f"p{n}": leaf_map(8 * n, 2 + n % 2) for n in range(1, 9)})
    guesses = {f"p{n}": leaf_map(rng.integers(5 * n, 9 * n), 2 + (n % 3 > 0)) for n in range(1, 9)}
    other = write_set(tmp_path / "other", guesses)  # its ground truth serves as RLE results
    evaluate(other, predictions=other / "masks", out=tmp_path / "first")
    found = json.loads((tmp_path / "first/ground_truth.json").read_text())["annotations"]
    results = [result(a["image_id"], a["category_id"], a["segmentation"], rng.random()) for a in found]

    metrics = scored(data, results, out=tmp_path / "out")
    truth = COCO(tmp_path / "out/ground_truth.json")
    peer = COCOeval(truth, truth.loadRes(results), "segm")
    peer.evaluate()
    peer.accumulate()
    peer.summarize()
    ours = [metrics[f"mask_{name}"] for name in ("ap", "ap50", "ap75", "recall")]
    ours += [figures["mask_ap"] for figures in metrics["instances"]["sizes"].values()]
    assert ours == pytest.approx(peer.stats[[0, 1, 2, 8, 3, 4, 5]].tolist())
    assert 0.4 < metrics["mask_ap"] < 0.9


def test_instances_become_a_class_map(data):
    extra = [
        result(2, 2, SPOT, 0.6),  # counts once
        result(2, 3, SPOT, 0.7),  # loses to the surer spot
        result(1, 2, rectangle(140, 0, 150, 10)),  # touches no leaf
        result(1, 2, SPOT, 0.4),  # too doubtful
    ]
    metrics = scored(data, perfect() + extra)
    assert (metrics["lesion_iou"], metrics["grade_accuracy"]) == (1, 1)
    assert scored(data, perfect() + extra, min_score=0.4)["lesion_iou"] == 0.5


def test_uncompressed_runs(data):
    counts = [40 * 128 + 20, *[10, 118] * 49, 10, 70 * 128 + 98]
    assert_perfect(scored(data, [*perfect()[:2], result(2, 2, {"size": [128, 160], "counts": counts})]))


def test_a_photo_without_results_is_a_missed_leaf(data):
    assert scored(data, perfect()[1:])["disease_accuracy"] == 0.5
    assert scored(data, [])["missed_leaves"] == 2


def test_a_tool_that_finds_only_lesions_gets_no_severity(data):
    metrics = scored(data, perfect()[2:])
    assert (metrics["lesion_iou"], metrics["disease_accuracy"], metrics["severity_mae"]) == (1, 1, None)
    assert metrics["instances"]["classes"]["early_blight"]["mask_ap"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ([result(0, 1, LEAF)], "image_id 0 is neither"),
        ([result(1, 0, LEAF)], "category_id 0 is no leaf or lesion class"),
        ([result(1, 1, LEAF, 90)], "from 0 to 1"),
        ([result(1, 1, None)], "has no segmentation"),
        ([result(1, 1, {"size": [64, 80], "counts": [5120]})], "at 80 x 64 px"),
        ([result(1, 1, {"size": [128, 160], "counts": [5]})], "don't add up"),
        ([result(1, 1, {"size": [128, 160], "counts": "5"})], "don't add up"),
        ([result(1, 1, [1, 2, 3])], "neither COCO polygons nor RLE"),
        (whole_file([]) | {"images": [{"id": 1, "file_name": "a.png"}]}, "doesn't list b.png"),
        ({"results": []}, "neither a list"),
    ],
)
def test_bad_results(data, content, words):
    with pytest.raises(LeafgaugeError, match=words):
        scored(data, content)


def test_masks_with_classes_of_their_own(data, tmp_path):
    save(tmp_path / "theirs/classes.json", {"0": "background", "255": "leaf", "9": "early_blight"})
    save(tmp_path / "theirs/a.png", np.array([0, 255, 9], np.uint8)[leaf_map()])
    with pytest.raises(LeafgaugeError, match=r"b\.png has no mask"):
        evaluate(data, predictions=tmp_path / "theirs")
    save(tmp_path / "theirs/b.png", np.array([0, 255, 9], np.uint8)[leaf_map(10)])
    assert_perfect(evaluate(data, predictions=tmp_path / "theirs").metrics)
