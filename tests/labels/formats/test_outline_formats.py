import shutil
from pathlib import Path

import numpy as np
import pytest
from label_files import BOXES, coco, cvat, cvat_boxes, labelme, photo, write, write_labels, yolo
from labelled_sets import leaf_map, save
from PIL import Image
from pycocotools import mask as coco_mask

from leafgauge import LeafgaugeError, evaluate
from leafgauge.labels.dataset import read_dataset

WRITTEN_BY = Path(__file__).parent / "written_by"
FORMATS = ["coco", "labelme", "yolo", "cvat"]


def first_map(folder):
    return read_dataset(folder).train[0].load().class_map


@pytest.mark.parametrize(
    "tool", ["supervision-coco", "supervision-yolo", "datumaro-coco", "datumaro-cvat", "datumaro-voc"]
)
def test_files_that_other_libraries_wrote(tool):
    drawn = np.zeros((48, 64), np.uint8)
    drawn[4:44, 8:56], drawn[10:20, 14:30], drawn[26:38, 34:50] = 1, 2, 3
    if tool != "supervision-yolo":
        drawn[30:34, 38:46] = 1  # a hole in the lesion
    if tool == "supervision-coco":  # its corners are pixels, and COCO's rule leaves out the last of them
        drawn[43], drawn[:, 55], drawn[19, 14:30], drawn[10:20, 29] = 0, 0, 1, 1
    dataset = read_dataset(WRITTEN_BY / tool)
    assert dataset.classes.names == ("background", "leaf", "early_blight", "late_blight")
    labelled, empty = dataset.photos
    assert np.array_equal(labelled.load().class_map, drawn)
    assert not empty.class_map().any()
    assert (len(dataset.val), dataset.notes) == (tool.startswith("datumaro"), [])


def test_every_labelme_shape_is_filled_as_labelme_fills_it():
    (labelled,) = read_dataset(WRITTEN_BY / "labelme").train
    sample = labelled.load(instances=True)
    assert np.array_equal(sample.class_map, Image.open(WRITTEN_BY / "labelme-filled.png"))
    assert (labelled.name, sample.instance_ids.max()) == ("shapes.png", 8)
    assert (sample.photo == (40, 140, 40)).all()  # from inside the file


@pytest.mark.parametrize("kind", FORMATS)
def test_lesions_lie_on_top_and_empty_is_healthy_and_missing_is_unlabelled(tmp_path, kind):
    write_labels(tmp_path, kind, {"a": BOXES, "b": BOXES[::-1], "empty": []})
    photo(tmp_path / "images/missing.png")
    dataset = read_dataset(tmp_path)
    a, b, empty = (labelled.class_map() for labelled in dataset.train)
    assert dataset.classes.names == ("background", "leaf", "early_blight")
    assert np.array_equal(a, leaf_map(10)) and np.array_equal(b, a) and not empty.any()
    assert len(dataset.notes) == 1 and "unlabelled" in dataset.notes[0] and "missing.png" in dataset.notes[0]


@pytest.mark.parametrize("kind", FORMATS)
def test_touching_lesions_stay_apart_and_no_leaf_means_no_leaf_class(tmp_path, kind):
    write_labels(tmp_path, kind, {"a": [("early_blight", 40, 20, 60, 30), ("early_blight", 60, 20, 90, 30)]})
    dataset = read_dataset(tmp_path)
    assert dataset.classes.names == ("unlabelled", "early_blight")
    lesions = dataset.train[0].load(instances=True).instance_ids[..., 1]
    assert np.bincount(lesions.ravel())[1:].tolist() == [200, 300]


@pytest.mark.parametrize("kind", FORMATS)
def test_evaluate_reads_every_format(tmp_path, colour_model, kind):
    write_labels(tmp_path / "set", kind, {"a": BOXES})
    metrics = evaluate(tmp_path / "set", model=colour_model, out=tmp_path / "scores").metrics
    assert metrics["lesion_iou"] > 0.9 and metrics["instance_source"].lower() == f"{kind} outlines"


def test_a_lesion_larger_than_a_leaf_a_spot_in_a_blotch_and_a_hole(tmp_path):
    boxes = [
        ("spot", 2, 2, 4, 4),
        ("Leaf", 5, 5, 15, 15),
        ("blotch", 0, 0, 10, 20),
        ("_background_", 12, 6, 14, 8),
    ]
    write_labels(tmp_path, "labelme", {"a": boxes})
    assert read_dataset(tmp_path).classes.names == ("background", "leaf", "blotch", "spot")
    assert np.bincount(first_map(tmp_path).ravel())[1:].tolist() == [46, 196, 4]


@pytest.mark.parametrize("is_packed", [True, False])
def test_coco_run_lengths_with_a_hole_also_as_a_crowd(tmp_path, is_packed):
    ring = leaf_map(10) == 2
    ring[22:25, 50:60] = False
    edges = np.flatnonzero(np.diff(ring.T.ravel())) + 1
    counts = np.diff(edges, prepend=0, append=ring.size).tolist()
    if is_packed:
        counts = coco_mask.encode(np.asfortranarray(ring))["counts"].decode()
    content = coco({"a.png": BOXES})
    content["annotations"][0] |= {"segmentation": {"size": [128, 160], "counts": counts}, "iscrowd": 1}
    photo(tmp_path / "a.png"), save(tmp_path / "labels.json", content)
    assert np.array_equal(first_map(tmp_path) == 2, ring)


def test_roboflow_layout_and_its_heading_category(tmp_path):
    for split in ("train", "valid", "test"):
        content = coco({f"{split}_jpg.rf.1.png": BOXES})
        content["categories"] = [{"id": 9, "name": "my-project", "supercategory": "none"}] + [
            category | {"supercategory": "my-project"} for category in content["categories"]
        ]
        photo(tmp_path / split / f"{split}_jpg.rf.1.png")
        save(tmp_path / split / "_annotations.coco.json", content)
    write(tmp_path / "README.roboflow.txt", "Exported")
    dataset = read_dataset(tmp_path)
    assert dataset.classes.names == ("background", "leaf", "early_blight")
    assert [side[0].name[:5] for side in (dataset.train, dataset.val, dataset.test)] == [
        "train",
        "valid",
        "test_",
    ]


@pytest.mark.parametrize(
    ("photos", "labels"),
    [
        ("{}/images/{}.png", "{}/labels/{}.txt"),
        ("images/{}/{}.png", "labels/{}/{}.txt"),
        ("{}/{}.png", "{}/{}.txt"),
        ("{}/{}.png", "{}/{}.json"),
        ("{}/images/{}.png", "{}/labelme/{}.json"),
        ("{}2017/{}.png", "annotations/instances_{}2017.json"),
        ("images/{}/{}.png", "annotations/{}.json"),
        ("images/{}/{}.png", "masks/{}/{}.png"),
        ("{}/{}.png", "{}/{}_mask.png"),
    ],
)
def test_layouts_of_splits_whose_photos_share_a_name(tmp_path, photos, labels):
    write(
        tmp_path / "data.yaml",
        "path: /elsewhere\ntrain: ../train/images\nnames:\n  0: leaf\n  1: early_blight",
    )
    save(tmp_path / "classes.json", ["background", "leaf", "early_blight"])
    for split, rows in (("Train", 2), ("valid", 4), ("test", 6)):
        boxes, path = (
            [("early_blight", 40, 20, 90, 20 + rows), BOXES[1]],
            tmp_path / labels.format(split, "a"),
        )
        photo(tmp_path / photos.format(split, "a"))
        if path.suffix == ".txt":
            write(path, yolo(boxes))
        else:
            outlines = coco({"a.png": boxes}) if "annotations" in labels else labelme(boxes)
            save(path, leaf_map(rows) if path.suffix == ".png" else outlines)
    dataset = read_dataset(tmp_path)
    sides = (dataset.train, dataset.val, dataset.test)
    assert [(side[0].class_map() == 2).sum() for side in sides] == [100, 200, 300]
    assert (len(dataset.photos), dataset.notes, dataset.scored_split) == (3, [], "val")
    (alone,) = read_dataset((tmp_path / photos.format("test", "a")).parents["}/images" in photos]).scored
    assert np.array_equal(alone.class_map(), leaf_map(6))


def test_one_file_for_all_splits(tmp_path):
    photo(tmp_path / "images/Train/a.png"), photo(tmp_path / "images/Validation/a.png")
    path = write(tmp_path / "annotations.xml", cvat({"Train/a.png": cvat_boxes(), "Validation/a.png": ""}))
    assert [labelled.class_map().max() for labelled in read_dataset(tmp_path).photos] == [2, 0]
    write(path, cvat({"a.png": cvat_boxes()}))
    with pytest.raises(LeafgaugeError, match=r"could be .*Train.* or .*Validation"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("listing", "val"),
    [
        ("train: images/one\nval: images/two", ["two/b.png"]),
        ("train: train.txt\nval: C:\\set\\val.txt", ["two/b.png"]),
        ("train: images\nval: images", []),
    ],
)
def test_yolo_splits_that_only_data_yaml_names(tmp_path, listing, val):
    write_labels(tmp_path, "yolo", {"one/a": BOXES, "two/b": BOXES})
    write(tmp_path / "train.txt", "./images/one/a.png\n"), write(tmp_path / "val.txt", "./images/two/b.png\n")
    write(tmp_path / "data.yaml", f"{listing}\nnames: [leaf, no]")
    dataset = read_dataset(tmp_path)
    assert ([labelled.name for labelled in dataset.val], dataset.classes.diseases) == (val, ("no",))


@pytest.mark.parametrize(
    ("xml", "area"),
    [
        ('<polygon label="x" points="10.00,10.00;30.00,10.00;30.00,20.00;10.00,20.00"/>', 200),
        ('<ellipse label="x" cx="50" cy="50" rx="30" ry="10" rotation="30"/>', pytest.approx(942, abs=10)),
        ('<box label="x" xtl="50" ytl="0" xbr="90" ybr="10" rotation="90"/>', 250),  # 15 rows leave the photo
        ('<mask label="x" rle="1, 2, 2, 1" left="5" top="5" width="3" height="2"/>', 3),
        ('<tag label="x"/>', 0),
    ],
)
def test_cvat_shapes(tmp_path, xml, area):
    photo(tmp_path / "a.png"), write(tmp_path / "annotations.xml", cvat({"a.png": xml}))
    assert first_map(tmp_path).sum() == area


def test_cvat_turns_clockwise(tmp_path):
    xml = '<box label="x" xtl="20" ytl="48" xbr="80" ybr="52" rotation="45"/>'
    photo(tmp_path / "a.png"), write(tmp_path / "annotations.xml", cvat({"a.png": xml}))
    assert first_map(tmp_path)[[65, 35], 65].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("kind", "text", "words"),
    [
        ("yolo", "1 0.5 0.5 0.2 0.2", "line 1, is a box"),
        ("yolo", "1 .1 .1 .5 .1 .5 .5 0.93", "a model's score"),
        ("yolo", "1 10 10 50 10 50 50", "outside 0 to 1"),
        ("labelme", '{"shapes": [', "not valid JSON"),
        ("labelme", '{"shapes": [{"label": null, "points": []}]}', "a shape has no label"),
        ("labelme", '{"shapes": [], "imageWidth": 80, "imageHeight": 64}', "is 80 x 64 px"),
        ("labelme", '{"shapes": [], "imageWidth": 128, "imageHeight": 160}', "is 128 x 160 px"),
    ],
)
def test_a_bad_label_costs_one_photo_and_is_named(tmp_path, kind, text, words):
    path = write(write_labels(tmp_path, kind, {"bad": [], "good": BOXES}), text)
    dataset = read_dataset(tmp_path)
    assert ([labelled.name for labelled in dataset.train], dataset.refused) == (["good.png"], 1)
    assert str(path) in dataset.notes[0] and words in dataset.notes[0]
    next(tmp_path.glob("*/good.[jt]*")).unlink()
    with pytest.raises(LeafgaugeError, match=words):
        read_dataset(tmp_path)


def test_boxes_and_lines_never_pass_for_healthy(tmp_path):
    content = coco({"a.png": BOXES})
    content["annotations"][0] |= {"segmentation": [], "bbox": [40, 20, 50, 10]}
    photo(tmp_path / "a.png"), save(tmp_path / "coco.json", content)
    with pytest.raises(LeafgaugeError, match=r"gives a\.png a box"):
        read_dataset(tmp_path)
    (tmp_path / "coco.json").unlink()
    write(tmp_path / "annotations.xml", cvat({"a.png": '<points label="x" points="1,1"/>'}))
    with pytest.raises(LeafgaugeError, match=r"marks a\.png only with"):
        read_dataset(tmp_path)


def test_what_is_ambiguous_stops_the_reading(tmp_path):
    write_labels(tmp_path, "yolo", {"a": BOXES})
    (tmp_path / "data.yaml").unlink()
    with pytest.raises(LeafgaugeError, match=r"a\.txt, line 1, has the class 1, which has no name"):
        read_dataset(tmp_path)
    shutil.rmtree(tmp_path / "labels")
    write_labels(tmp_path, "labelme", {"a": BOXES}), write_labels(tmp_path, "coco", {"a": BOXES})
    with pytest.raises(LeafgaugeError, match=r"a\.json and .*annotations\.json both label a\.png"):
        read_dataset(tmp_path)


def test_a_label_for_another_folder_is_not_taken(tmp_path):
    photo(tmp_path / "plot1/a.png"), save(tmp_path / "coco.json", coco({"plot2/a.png": BOXES}))
    with pytest.raises(LeafgaugeError, match=r"plot2/a\.png .* has no photo"):
        read_dataset(tmp_path)


def test_one_label_typed_in_several_ways_is_one_class(tmp_path):
    spellings = ["Leaf rust", "leaf_rust ", "\uff4c\uff45\uff41\uff46-rust"]
    write_labels(
        tmp_path, "labelme", {"a": [(name, 9 * n, 0, 9 * n + 5, 2) for n, name in enumerate(spellings)]}
    )
    assert (read_dataset(tmp_path).classes.diseases, first_map(tmp_path).sum()) == (("Leaf rust",), 30)


def test_labelme_tells_twins_apart_by_image_path(tmp_path):
    photo(tmp_path / "a.png"), photo(tmp_path / "a.jpg")
    save(tmp_path / "a.json", labelme(imagePath="..\\shots\\a.jpg"))
    assert [labelled.name for labelled in read_dataset(tmp_path).train] == ["a.jpg"]


def test_scoring_knows_the_classes_that_only_training_shows(tmp_path):
    write_labels(tmp_path / "train", "labelme", {"a": BOXES})
    write_labels(tmp_path / "val", "labelme", {"b": BOXES[1:]})
    dataset = read_dataset(tmp_path, skip_train=True)
    assert (dataset.classes.diseases, dataset.train) == (("early_blight",), [])
    (tmp_path / "val/images/b.json").unlink()
    with pytest.raises(LeafgaugeError, match=r"val.images has no labels"):
        read_dataset(tmp_path, skip_train=True)
