import cv2
import numpy as np
import pytest
from label_files import BOXES, coco, labelme, photo, write
from labelled_sets import COLOURS, leaf_map, save, write_set
from PIL import Image, ImageOps

from leafgauge import LeafgaugeError, measure
from leafgauge.core.classes import Classes
from leafgauge.labels.dataset import read_dataset
from leafgauge.results.corrections import Corrections

SPOT = leaf_map(10) == 2
PAINTS = np.array([(0, 0, 0), (0, 255, 0), (255, 0, 0)], np.uint8)


def only_map(folder, mask, classes=None, name="a.png", **options):
    photo(folder / "images/a.png"), save(folder / "masks" / name, mask)
    if classes:
        save(folder / "classes.json", classes)
    return read_dataset(folder, **options).train[0].load().class_map


def packed(pixels):
    return Image.fromarray(pixels).convert("RGB").convert("P", palette=Image.Palette.ADAPTIVE)


@pytest.mark.parametrize("classes", [None, ["unlabelled", "rust"], {"0": "unlabelled", "255": "rust"}])
@pytest.mark.parametrize(
    ("mask", "name"),
    [
        (SPOT, "a.png"),
        (SPOT * np.uint8(255), "a.png"),
        (SPOT * np.uint8(255), "a_mask.bmp"),
        (SPOT * np.uint8(255), "a.jpg"),
        (packed(SPOT * np.uint8(255)), "a.png"),
        (PAINTS[2 * SPOT], "a.png"),
        (np.dstack([PAINTS[2 * SPOT], SPOT * np.uint8(255)]), "a.png"),
        (cv2.GaussianBlur(SPOT * np.uint8(255), (3, 3), 0), "a.png"),
    ],
)
def test_one_kind_of_lesion_on_black(tmp_path, mask, name, classes):
    assert np.array_equal(only_map(tmp_path, mask, classes, name), SPOT)


@pytest.mark.parametrize("mask", [PAINTS[leaf_map(10)], packed(PAINTS[leaf_map(10)])])
@pytest.mark.parametrize(
    "classes",
    [
        {"#FF0000": "rust", "#00ff00": "leaf"},
        {"background": [0, 0, 0], "leaf": [0, 255, 0], "rust": "#ff0000"},
        {"0": "background", "0,255,0": "leaf", "(255, 0, 0)": "rust"},
    ],
)
def test_colours_that_the_class_file_names(tmp_path, mask, classes):
    assert np.array_equal(only_map(tmp_path, mask, classes), leaf_map(10))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("class_names.txt", "_background_\nleaf\nrust\n"),
        ("_classes.csv", "Pixel Value, Class\n0, background\n1, leaf\n2, rust"),
    ],
)
def test_class_lists_of_other_tools(tmp_path, name, text):
    write(tmp_path / name, text)
    assert np.array_equal(only_map(tmp_path, leaf_map(10)), leaf_map(10))
    assert read_dataset(tmp_path).classes.names == ("background", "leaf", "rust")


@pytest.mark.parametrize("levels", [(0, 1, 2), (0, 128, 255), (0, 38, 255), PAINTS])
@pytest.mark.parametrize("classes", [None, ["background", "rust"], ["background", "leaf", "rust"]])
def test_a_jpeg_mask_of_several_classes_is_refused(tmp_path, levels, classes):
    with pytest.raises(LeafgaugeError, match=r"a\.jpg is a JPEG"):
        only_map(tmp_path, np.array(levels, np.uint8)[leaf_map(10)], classes, "a.jpg")


def test_a_third_level_is_not_taken_for_smoothing(tmp_path):
    mask = cv2.GaussianBlur(np.array([0, 128, 255], np.uint8)[leaf_map(10)], (3, 3), 0)
    with pytest.raises(LeafgaugeError, match="doesn't name"):
        only_map(tmp_path, mask, {"0": "background", "255": "rust"})


@pytest.mark.parametrize("levels", [(0, 1, 2), (0, 2, 1), (0, 255, 128), PAINTS, PAINTS[[0, 2, 1]]])
def test_the_photo_shows_which_unnamed_value_is_the_leaf(tmp_path, levels):
    assert np.array_equal(only_map(tmp_path, np.array(levels, np.uint8)[leaf_map(10)]), leaf_map(10))
    assert read_dataset(tmp_path).classes.names == ("background", "leaf", "lesion")


@pytest.mark.parametrize("halo", [(200, 190, 40), (130, 160, 60), COLOURS[1]])
def test_a_halo_around_a_core_is_not_taken_for_a_leaf(tmp_path, halo):
    write_set(tmp_path, {"a": leaf_map(10)}, None)
    save(tmp_path / "images/a.png", np.array([COLOURS[1], halo, COLOURS[2]], np.uint8)[leaf_map(10)])
    with pytest.raises(LeafgaugeError, match=r"a\.png, hold .* Write .*classes\.json"):
        read_dataset(tmp_path)
    assert read_dataset(tmp_path, only_copied=True).classes.names == ("unlabelled", "class_1", "class_2")


def test_vocs_unlabelled_border_is_not_taken_for_a_lesion(tmp_path):
    border = cv2.morphologyEx(leaf_map(10), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    mask = np.where(border, np.uint8(255), leaf_map(10))
    only_map(tmp_path, mask)
    (photo,) = read_dataset(tmp_path).photos
    assert photo.legend.classes.names == ("background", "leaf", "lesion")
    assert np.array_equal(photo.marks(), mask)


@pytest.mark.parametrize("name", ["label", "GT", "ground_truth"])
def test_other_names_of_the_folder_of_masks(tmp_path, name):
    photo(tmp_path / "image/a.png"), save(tmp_path / name / "a.png", SPOT)
    assert np.array_equal(read_dataset(tmp_path).train[0].class_map(), SPOT)


def test_unnamed_values_that_lie_apart_are_kinds_of_lesion(tmp_path):
    write_set(tmp_path, {"a": SPOT * np.uint8(3), "b": SPOT * np.uint8(7)}, None)
    dataset = read_dataset(tmp_path)
    assert dataset.classes.names == ("unlabelled", "class_3", "class_7")
    assert [labelled.class_map().sum() for labelled in dataset.train] == [500, 1000]


def turned_photo(path, orientation):
    """Stores leaf_map(10) as it is, and returns it as a viewer would show it."""
    stored, exif = Image.fromarray(leaf_map(10)), Image.Exif()
    exif[0x0112] = stored.getexif()[0x0112] = orientation
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(COLOURS[leaf_map(10)]).save(path, exif=exif, quality=95)
    return np.asarray(ImageOps.exif_transpose(stored))


@pytest.mark.parametrize("kind", ["displayed", "stored", "labelme", "coco"])
def test_labels_on_rotated_photos_land_on_the_right_pixels(tmp_path, kind):
    shown = [turned_photo(tmp_path / f"images/{n}.jpg", n) for n in range(1, 9)]
    for n, displayed in enumerate(shown, 1):
        if kind == "labelme":
            save(tmp_path / f"images/{n}.json", labelme())
        elif kind != "coco":
            save(tmp_path / f"masks/{n}.png", displayed if kind == "displayed" else leaf_map(10))
    save(tmp_path / "classes.json", ["background", "leaf", "early_blight"])
    if kind == "coco":
        save(tmp_path / "coco.json", coco({f"{n}.jpg": BOXES for n in range(1, 9)}))
    for labelled, displayed in zip(read_dataset(tmp_path).train, shown, strict=True):
        sample = labelled.load(instances=True)
        assert np.array_equal(sample.class_map, displayed)
        assert sample.photo[sample.instance_ids[..., 1] == 1].mean(axis=0) == pytest.approx(
            COLOURS[2], abs=10
        )


def test_an_upside_down_photo_is_refused_where_the_set_has_labels_of_both_kinds(tmp_path):
    for stem, orientation in (("stored", 6), ("displayed", 6), ("unknown", 3)):
        displayed = turned_photo(tmp_path / f"images/{stem}.jpg", orientation)
        save(tmp_path / f"masks/{stem}.png", (displayed if stem == "displayed" else leaf_map(10)) == 2)
    dataset = read_dataset(tmp_path)
    assert [labelled.name for labelled in dataset.train] == ["displayed.jpg", "stored.jpg"]
    assert "unknown.jpg both before and after" in dataset.notes[1]


def test_a_results_folder_gives_its_corrections_and_never_its_own_masks(tmp_path, colour_model):
    photo(tmp_path / "images/a.png"), photo(tmp_path / "images/b.png")
    save(tmp_path / "classes.json", ["background", "leaf", "early_blight", "late_blight"])
    measure(tmp_path / "images", model=colour_model, out=tmp_path)  # which now looks like a masks set
    with pytest.raises(LeafgaugeError, match="masks are a model's"):
        read_dataset(tmp_path)
    classes = Classes(("background", "leaf", "early_blight"))
    Corrections(tmp_path).save("a.png", leaf_map(4), classes, COLOURS[leaf_map(10)])
    for folder in (tmp_path, tmp_path / "corrections"):
        (labelled,) = read_dataset(folder).train
        assert np.array_equal(labelled.load().class_map, leaf_map(4))
    Corrections(tmp_path).save("b.png", leaf_map(10), classes, COLOURS[leaf_map(10)], "accepted")
    assert read_dataset(tmp_path).notes[0].startswith("1 of the masks are model-labelled")
