import json
import shutil

import numpy as np
import pytest
from labelled_sets import CLASSES, leaf_map, save, write_set
from PIL import Image

from leafgauge import LeafgaugeError
from leafgauge.labels.dataset import read_dataset


@pytest.fixture
def one(tmp_path):
    return write_set(tmp_path / "set", {"a": leaf_map(10)})


def only_map(folder):
    (photo,) = read_dataset(folder).train
    return photo.load().class_map


def names(photos):
    return [photo.name for photo in photos]


def test_splits_share_the_class_file_above_them(tmp_path):
    write_set(tmp_path / "Train", {"a": leaf_map(), "b": leaf_map(2)}, None)
    write_set(tmp_path / "valid", {"c": leaf_map(4)}, None)
    save(tmp_path / "classes.json", CLASSES)
    assert [names(side) for side in read_dataset(tmp_path).split(0)] == [["a.png", "b.png"], ["c.png"]]
    alone = read_dataset(tmp_path / "valid")
    assert (names(alone.scored), alone.val) == (["c.png"], [])


def test_splits_with_other_classes_are_refused(tmp_path):
    write_set(tmp_path / "train", {"a": leaf_map()})
    write_set(tmp_path / "val", {"b": leaf_map()}, {"0": "background", "1": "leaf", "2": "rust"})
    with pytest.raises(LeafgaugeError, match="same classes"):
        read_dataset(tmp_path)


def test_any_indices_become_the_canonical_order(one):
    save(one / "masks/a.png", np.array([0, 700, 3], np.uint16)[leaf_map(10)])
    content = json.dumps({"700": "LEAF", "3": "Rust", "0": "Background"})
    (one / "classes.json").write_text(content, encoding="utf-8-sig")
    assert read_dataset(one).classes.names == ("background", "leaf", "Rust")
    assert np.array_equal(only_map(one), leaf_map(10))


@pytest.mark.parametrize(
    "content",
    [["background", "leaf", "rust"], {"leaf": 1, "rust": 2}, {"0": "_background_", "1": "leaf", "2": "rust"}],
)
def test_other_forms_of_the_class_file(one, content):
    save(one / "classes.json", content)
    assert read_dataset(one).classes.names == ("background", "leaf", "rust")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"1": "leaf", "2": "Severity"}', "results use that word"),
        ('{"0": "healthy", "1": "rust"}', "--class 0=background"),
        ('{"1": "rust", "1": "scab"}', "value 1 twice"),
        ('{"0": "leaf", "1": "rust"}', "has no background"),
        ('{"0": "background", "1": "leaf"}', "no kind of lesion"),
        ('{"one": "rust"}', "whole number"),
        ('{"1": "rust",}', "not valid JSON"),
        ("3", "should name each value"),
    ],
)
def test_bad_class_files(one, text, words):
    (one / "classes.json").write_text(text)
    with pytest.raises(LeafgaugeError, match=words):
        read_dataset(one)


def with_palette(indices, palette):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(palette)
    return image


@pytest.mark.parametrize(
    "mask",
    [
        Image.fromarray(leaf_map(10)).convert("RGB"),
        Image.fromarray(leaf_map(10)).convert("RGBA"),
        Image.fromarray(leaf_map(10)).convert("LA"),
        Image.fromarray(leaf_map(10).astype(np.uint16)),
        with_palette(leaf_map(10), [0, 0, 0, 0, 128, 0, 128, 0, 0]),
        with_palette(leaf_map(10), [0, 0, 0, 128, 128, 128, 255, 255, 255]),
        with_palette(2 - leaf_map(10), [2, 2, 2, 1, 1, 1, 0, 0, 0]),  # greys, reordered by an optimiser
    ],
)
def test_ways_to_save_one_mask(one, mask):
    save(one / "masks/a.png", mask)
    assert np.array_equal(only_map(one), leaf_map(10))


@pytest.mark.parametrize("white", ["1", "255"])
def test_one_bit_mask(one, white):
    save(one / "masks/a.png", leaf_map(10) == 2)
    save(one / "classes.json", {"0": "unlabelled", white: "rust"})
    assert np.array_equal(only_map(one), leaf_map(10) == 2)


@pytest.mark.parametrize(
    ("mask", "words"),
    [
        (np.array([0, 128, 255], np.uint8)[leaf_map(10)], "doesn't name: 128, 255"),
        (np.array([(0, 0, 0), (0, 255, 0)], np.uint8)[leaf_map()], "holds colours"),
        (np.array([(0, 0, 0, 0), (0, 0, 0, 255)], np.uint8)[leaf_map()], "only transparency"),
    ],
)
def test_masks_that_hold_no_class_numbers(one, mask, words):
    save(one / "masks/a.png", mask)
    with pytest.raises(LeafgaugeError, match=words):
        only_map(one)


def test_a_mask_of_another_size_is_refused_before_loading(one):
    save(one / "masks/a.png", np.zeros((64, 80), np.uint8))
    with pytest.raises(LeafgaugeError, match=r"a\.png is 80 x 64 px, but .*a\.png is 160 x 128 px"):
        read_dataset(one)


@pytest.mark.parametrize("suffix", ["JPG", "png", "tif", "webp"])
def test_masks_follow_the_photo_as_displayed(one, suffix):
    stored = Image.open(one / "images/a.png").transpose(Image.Transpose.ROTATE_90)
    (one / "images/a.png").unlink()
    exif = Image.Exif()
    exif[0x0112] = 6
    stored.save(one / f"images/a.{suffix}", exif=exif)
    sample = read_dataset(one).train[0].load()
    assert sample.photo[sample.class_map == 2].mean(axis=0) == pytest.approx((150, 90, 30), abs=10)
    save(one / "masks/a.png", np.rot90(leaf_map(10)))
    assert np.array_equal(only_map(one), leaf_map(10))  # drawn on the stored pixels


def test_subfolders_letter_case_and_hidden_files(tmp_path):
    write_set(tmp_path, {"p1/a": leaf_map(2), "p2/a": leaf_map(4), "b.1": leaf_map(6)})
    (tmp_path / "masks/p2/a.png").rename(tmp_path / "masks/p2/A.PNG")
    for junk in ("images/._b.png", "masks/.b.png", "images/Thumbs.db", "._classes.json"):
        (tmp_path / junk).write_bytes(b"junk")
    spots = {photo.name: (photo.load().class_map == 2).sum() for photo in read_dataset(tmp_path).train}
    assert spots == {"p1/a.png": 100, "p2/a.png": 200, "b.1.png": 300}


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ("images/a.jpg", "share a name"),
        ("masks/a.tif", "both belong to"),
    ],
)
def test_files_that_do_not_pair(one, extra, words):
    save(one / extra, leaf_map())
    with pytest.raises(LeafgaugeError, match=words):
        read_dataset(one)


@pytest.mark.parametrize(("extra", "words"), [("images", "as unlabelled"), ("masks", "want of a photo")])
def test_a_file_without_its_partner_is_named_and_left_out(one, extra, words):
    save(one / extra / "b.png", leaf_map())
    dataset = read_dataset(one)
    (note,) = dataset.notes
    assert words in note and "b.png" in note
    assert names(dataset.train) == ["a.png"]


def test_the_photos_folder_given_for_its_set(one):
    with pytest.raises(LeafgaugeError, match=r"images holds only the photos\. Give the folder above it"):
        read_dataset(one / "images")


def test_no_labels(one):
    shutil.rmtree(one / "masks")
    with pytest.raises(LeafgaugeError, match="has no labels"):
        read_dataset(one)


@pytest.mark.parametrize("seed", range(8))
def test_own_split_keeps_copies_and_groups_together(tmp_path, seed):
    write_set(tmp_path, {f"p{n}": leaf_map(n // 2) for n in range(20)})  # p0 is p1, p2 is p3, ...
    table = "Name,Group\r\np1,leaf 1\r\np2.png,Leaf\u00a01\r\n".replace(",", ",;\t"[seed % 3])
    (tmp_path / "groups.csv").write_text(table, encoding="utf-8-sig")
    train, val = map(names, read_dataset(tmp_path).split(seed))
    assert (len(val), len({*train, *val})) == (4, 20)
    for together in ([0, 1, 2, 3], *([n, n + 1] for n in range(4, 20, 2))):
        assert len({f"p{n}.png" in val for n in together}) == 1
    assert names(read_dataset(tmp_path).split(seed)[1]) == val


def test_seeds_give_different_splits(tmp_path):
    dataset = read_dataset(write_set(tmp_path, {f"p{n}": leaf_map(n) for n in range(20)}))
    assert names(dataset.split(0)[1]) != names(dataset.split(1)[1])


def test_tiny_sets(tmp_path):
    write_set(tmp_path, {"a": leaf_map(), "copy": leaf_map()})
    with pytest.raises(LeafgaugeError, match="at least 2 different"):
        read_dataset(tmp_path).split(0)
    write_set(tmp_path, {"b": leaf_map(2)})
    assert names(read_dataset(tmp_path).split(0)[1]) == ["b.png"]


def test_misspelt_group_members_are_refused(tmp_path):
    write_set(tmp_path, {"007": leaf_map(), "008": leaf_map(2), "009": leaf_map(4)})
    (tmp_path / "groups.csv").write_text("name,group\n7,x\n8,x\n")
    with pytest.raises(LeafgaugeError, match="lists '7'"):
        read_dataset(tmp_path).split(0)
