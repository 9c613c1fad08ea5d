"""Labels as other tools and people write them."""

import json

import numpy as np
import pytest
from label_files import BOXES, coco, labelme, photo, write, write_labels, yolo
from labelled_sets import CLASSES, COLOURS, leaf_map, save, write_set
from PIL import Image
from typer.testing import CliRunner

from leafgauge.cli.app import app
from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.convert import convert
from leafgauge.labels.dataset import read_dataset

TRUTH = leaf_map(10)
SPOT = TRUTH == 2


def read_one(folder, **options):
    (one,) = read_dataset(folder, **options).photos
    return one.legend.classes.names, one.marks()


def with_mask(folder, mask, classes=None, name="a"):
    photo(folder / f"images/{name}.png")
    save(folder / f"masks/{name}.png", mask)
    if classes:
        save(folder / "classes.json", classes)
    return folder


@pytest.mark.parametrize("leaf", ["Healthy", "LEAVES", "healthy leaf", "Tomato_Leaf", "leaf-area"])
@pytest.mark.parametrize("background", ["_background_", "BG"])
def test_usual_names_for_leaf_and_background(tmp_path, leaf, background):
    names, marks = read_one(with_mask(tmp_path, TRUTH, [background, leaf, "leaf rust"]))
    assert names == ("background", "leaf", "leaf rust")
    assert np.array_equal(marks, TRUTH)


@pytest.mark.parametrize("seed", range(8))
def test_values_that_share_a_name_are_one_class(tmp_path, seed):
    rng = np.random.default_rng(seed)
    values = rng.permutation(np.arange(1, 200))[:6].reshape(3, 2)
    spellings = [("background", "Background"), ("leaf", "Healthy"), ("leaf rust", "Leaf_Rust")]
    classes = {str(value): name for value, name in zip(values.ravel(), np.ravel(spellings), strict=True)}
    mask = values[TRUTH, rng.integers(0, 2, TRUTH.shape)].astype(np.uint8)
    assert np.array_equal(read_one(with_mask(tmp_path, mask, classes))[1], TRUTH)


def test_the_class_option_maps_outlines(tmp_path):
    photo(tmp_path / "set/a.png")
    boxes = [("Fleck", 40, 20, 90, 25), ("Rost", 40, 25, 90, 30), ("Blatt", 20, 10, 120, 110)]
    save(tmp_path / "set/a.json", labelme(boxes))
    command = ["convert", str(tmp_path / "set"), "--to", "masks", "-o", str(tmp_path / "out")]
    mapped = ["--class", "blatt=leaf", "--class", "Fleck=rust", "--class", "Rost=rust"]
    assert CliRunner().invoke(app, command + mapped).exit_code == 0
    names, marks = read_one(tmp_path / "out")
    assert names == ("background", "leaf", "rust")
    assert np.array_equal(marks, TRUTH)
    with pytest.raises(LeafgaugeError, match="'blat', which the labels don't have"):
        read_dataset(tmp_path / "set", classes={"Blat": "leaf"})


def test_mask_values_can_be_named_without_a_file(tmp_path):
    names, marks = read_one(with_mask(tmp_path, TRUTH * 100), classes={"100": "leaf", "200": "rust"})
    assert names == ("background", "leaf", "rust")
    assert np.array_equal(marks, TRUTH)


def test_healthy_is_not_the_leaf_where_diseased_leaves_lack_it(tmp_path):
    write_labels(tmp_path, "yolo", {"a": BOXES[:1], "b": BOXES[1:]})
    write(tmp_path / "data.yaml", "names: [healthy, rust]")
    with pytest.raises(LeafgaugeError, match="healthy=background"):
        read_dataset(tmp_path)
    assert read_dataset(tmp_path, classes={"healthy": "background"}).classes.names == ("unlabelled", "rust")


@pytest.mark.parametrize("classes", [None, ["background", "rust"], {"0": "background", "255": "rust"}])
@pytest.mark.parametrize("mode", ["L", "1"])
def test_black_lesions_on_white_are_refused_until_named(tmp_path, classes, mode):
    with_mask(tmp_path, Image.fromarray(~SPOT).convert(mode), classes)
    with pytest.raises(LeafgaugeError, match="black and white may be swapped") as refusal:
        read_dataset(tmp_path)
    advice = dict(part.split("=") for part in str(refusal.value).split("'")[1:4:2])
    assert np.array_equal(read_one(tmp_path, classes=advice)[1], SPOT)


def test_one_swapped_mask_among_others_is_left_out(tmp_path):
    for name, mask in {"a": SPOT, "b": SPOT, "c": ~SPOT}.items():
        with_mask(tmp_path / "set", mask * np.uint8(255), name=name)
    conversion = convert(tmp_path / "set", tmp_path / "out", to="masks")
    assert (conversion.photos, conversion.failed) == (2, 1)


def test_unnamed_255_is_not_marked(tmp_path):
    mask = TRUTH.copy()
    mask[60:] = 255
    with_mask(tmp_path / "set", mask, CLASSES)
    convert(tmp_path / "set", tmp_path / "out", to="masks")
    sample = read_dataset(tmp_path / "out").photos[0].load()
    assert np.array_equal(sample.marks, mask)
    assert sample.class_map.max() == 2
    with pytest.raises(LeafgaugeError, match="only masks can say"):
        convert(tmp_path / "set", tmp_path / "coco", to="coco")


def test_255_is_unmarked_in_all_masks_if_one_has_it_beside_lesions(tmp_path):
    strokes = np.full(TRUTH.shape, 255, np.uint8)
    strokes[:5] = 0
    with_mask(tmp_path, strokes, ["unlabelled", "rust"])
    with_mask(tmp_path, np.where(SPOT, np.uint8(1), strokes), name="b")
    assert np.array_equal(read_dataset(tmp_path).photos[0].marks(), strokes)


def test_a_yolo_photo_without_a_file_is_healthy_unless_leaves_are_marked(tmp_path):
    write_labels(tmp_path, "yolo", {"a": BOXES[:1]})
    photo(tmp_path / "images/b.png")
    dataset = read_dataset(tmp_path)
    assert [one.class_map().sum() for one in dataset.photos] == [500, 0]
    assert dataset.notes[0].startswith("1 photo without a label file read as healthy")
    write(tmp_path / "labels/a.txt", yolo())
    assert [one.name for one in read_dataset(tmp_path).photos] == ["a.png"]


@pytest.mark.parametrize(
    ("photos", "masks"),
    [("{}", "{}_pseudo"), ("{}", "{}_Simple Segmentation"), ("{}", "mask_{}"), ("{}_img", "{}_gt_fine")],
)
def test_masks_with_a_tools_words_in_their_names(tmp_path, photos, masks):
    for stem, rows in {"p1": 2, "p1_2": 4, "p11": 6}.items():
        photo(tmp_path / f"images/{photos.format(stem)}.png")
        save(tmp_path / f"masks/{masks.format(stem)}.png", leaf_map(rows))
    save(tmp_path / "classes.json", CLASSES)
    areas = {one.name: (one.class_map() == 2).sum() for one in read_dataset(tmp_path).photos}
    assert areas == {
        f"{photos.format(stem)}.png": px for stem, px in {"p1": 100, "p1_2": 200, "p11": 300}.items()
    }


@pytest.mark.parametrize(("masks", "words"), [(["a_2"], "no photo"), (["a_leaf", "a_rust"], "both belong")])
def test_masks_are_not_paired_by_luck(tmp_path, masks, words):
    photo(tmp_path / "images/a.png")
    for name in masks:
        save(tmp_path / f"masks/{name}.png", TRUTH)
    with pytest.raises(LeafgaugeError, match=words):
        read_dataset(tmp_path)


@pytest.mark.parametrize("layout", ["{split}/{disease}", "{disease}/{split}"])
def test_a_folder_for_each_disease(tmp_path, layout):
    for split in ("train", "val"):
        for disease in (2, 3):
            write_set(tmp_path / layout.format(split=split, disease=disease), {"a": leaf_map(4, disease)})
    dataset = read_dataset(tmp_path)
    assert [[one.class_map().max() for one in side] for side in (dataset.train, dataset.val)] == [[2, 3]] * 2


def test_a_cvat_projects_subsets_may_repeat_a_name(tmp_path):
    images = ""
    for subset, bottom in (("Train", 22), ("Validation", 24), ("Spring", 26)):
        photo(tmp_path / f"images/{subset}/a.png")
        box = f'<box label="rust" xtl="40" ytl="20" xbr="90" ybr="{bottom}"/>'
        images += f'<image name="a.png" subset="{subset}" width="160" height="128">{box}</image>'
    write(tmp_path / "annotations.xml", f"<annotations>{images}</annotations>")
    assert [one.class_map().sum() for one in read_dataset(tmp_path).photos] == [100, 200]


def studio_task(boxes, size_wh):
    results = [
        {
            "original_width": size_wh[0],
            "original_height": size_wh[1],
            "value": {"points": (np.array([(a, b), (c, b), (c, d), (a, d)]) / (1.6, 1.28)).tolist()}
            | {"polygonlabels": [label]},
        }
        for label, a, b, c, d in boxes
    ]
    return {"data": {"image": "/data/upload/3/0a1b2c3d-a.jpg"}, "annotations": [{"result": results}]}


@pytest.mark.parametrize("export", ["json", "coco"])
def test_label_studio_draws_on_the_displayed_photo(tmp_path, export):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(COLOURS[TRUTH])).save(tmp_path / "a.jpg", exif=exif)
    stretched = [(label, a * 0.8, b * 1.25, c * 0.8, d * 1.25) for label, a, b, c, d in BOXES]
    exports = {
        "json": [studio_task(BOXES, (160, 128))],
        "coco": coco({"images/0a1b2c3d-a.jpg": stretched}, (128, 160))
        | {"info": {"contributor": "Label Studio"}},
    }
    save(tmp_path / "result.json", exports[export])
    assert np.array_equal(read_one(tmp_path)[1], TRUTH)


def test_two_label_studio_annotations_of_one_photo_are_refused(tmp_path):
    photo(tmp_path / "a.jpg")
    task = studio_task(BOXES, (160, 128))
    save(tmp_path / "export.json", [task | {"annotations": task["annotations"] * 2}])
    with pytest.raises(LeafgaugeError, match="2 annotations"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("is_project", [False, True])
def test_via(tmp_path, is_project):
    photo(tmp_path / "a.png")
    leaf = {"name": "polygon", "all_points_x": [20, 119, 119, 20], "all_points_y": [10, 10, 109, 109]}
    spot = {"name": "rect", "x": 40, "y": 20, "width": 50, "height": 10}
    regions = [
        {"shape_attributes": spot, "region_attributes": {"type": {"rust": True}, "note": "odd"}},
        {"shape_attributes": leaf, "region_attributes": {"type": "leaf"}},
    ]
    images = {"a.png1": {"filename": "a.png", "regions": regions}}
    save(tmp_path / "via.json", {"_via_img_metadata": images} if is_project else images)
    assert np.array_equal(read_one(tmp_path)[1], TRUTH)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.json", json.dumps({"info": {"description": "ISAT"}, "objects": []}), "ISAT.*COCO"),
        ("ann/a.png.json", json.dumps({"objects": [{"classTitle": "rust"}]}), "Supervisely.*COCO"),
        ("a.geojson", json.dumps({"type": "FeatureCollection"}), "QuPath.*masks"),
        ("a.xml", "<annotation><object><bndbox/></object></annotation>", "VOC.*Outline"),
    ],
)
def test_other_formats_are_named(tmp_path, name, text, words):
    photo(tmp_path / "a.png")
    write(tmp_path / name, text)
    with pytest.raises(LeafgaugeError, match=words):
        read_dataset(tmp_path)


def test_label_studio_brush_masks(tmp_path):
    values = np.repeat(SPOT.ravel() * 255, 4)
    runs = np.split(values, np.flatnonzero(np.diff(values)) + 1)
    bits = f"{values.size:032b}{7:05b}" + "1111" * 4  # values of 8 bits, and lengths of 16
    bits += "".join(f"100{len(part) - 1:016b}{run[0]:08b}" for run in runs for part in np.array_split(run, 2))
    brush = {"rle": np.packbits(list(map(int, bits))).tolist(), "brushlabels": ["rust"]}
    task = studio_task(BOXES, (160, 128))
    task["annotations"][0]["result"][0]["value"] = brush
    photo(tmp_path / "a.jpg")
    save(tmp_path / "export.json", [task])
    assert np.array_equal(read_one(tmp_path)[1], TRUTH)


def test_a_mistyped_value_is_refused(tmp_path):
    with pytest.raises(LeafgaugeError, match=r"names 3, which the masks don't hold\. They hold 1, 2"):
        read_dataset(with_mask(tmp_path, TRUTH), classes={"3": "leaf", "2": "rust"})
    with pytest.raises(LeafgaugeError, match="makes 0 'rust', which leaves no background"):
        read_dataset(tmp_path, classes={"0": "rust", "1": "leaf"})
    assert read_one(tmp_path, classes={"1": "leaf", "2": "rust", "3": "mildew"})[0][-1] == "mildew"


def test_a_palettes_classes_are_named_by_their_indices(tmp_path):
    mask = Image.fromarray(TRUTH)
    mask.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    mask.save(with_mask(tmp_path, TRUTH) / "masks/a.png")
    names, marks = read_one(tmp_path, classes={"1": "leaf", "2": "rust"})
    assert names == ("background", "leaf", "rust")
    assert np.array_equal(marks, TRUTH)


def test_a_leaf_under_an_unknown_name_gets_a_note(tmp_path):
    with_mask(tmp_path, TRUTH, ["background", "Blatt", "Rost"])
    save(
        tmp_path / "images/a.png", np.array([(230, 230, 225), (50, 130, 45), (120, 70, 30)], np.uint8)[TRUTH]
    )
    (note,) = read_dataset(tmp_path).notes
    assert "--class 'Blatt=leaf'" in note
    assert not read_dataset(tmp_path, classes={"Blatt": "leaf"}).notes
