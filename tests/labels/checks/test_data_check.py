import numpy as np
import pytest
from label_files import scene, write
from labelled_sets import leaf_map, save, write_set
from PIL import Image, ImageEnhance

from leafgauge.labels.checks.data_check import check_dataset
from leafgauge.labels.dataset import read_dataset

COPIES = {
    "saved_again.jpg": lambda image: image,
    "brighter.png": lambda image: ImageEnhance.Brightness(image).enhance(1.2),
    "mirrored.png": lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "turned.png": lambda image: image.transpose(Image.Transpose.ROTATE_90),
    "smaller.png": lambda image: image.reduce(2),
    "trimmed.png": lambda image: image.crop((1, 1, 159, 127)),
}


def write_scenes(folder, photos):
    for name, image in photos.items():
        save(folder / "images" / name, image)
        save(folder / "masks" / f"{name}.png", np.eye(image.height, image.width, dtype=bool))
    return folder


def checked(folder):
    dataset = read_dataset(folder)
    return check_dataset(dataset, *dataset.split())


def test_counts_and_problems_by_name(tmp_path):
    bare = (leaf_map(4) == 2) * np.uint8(2)
    write_set(tmp_path / "train", {"a": leaf_map(10), "b": leaf_map(), "bare": bare, "wild": leaf_map(2, 9)})
    write_set(tmp_path / "val", {"c": leaf_map(20, 3)})
    for seed, path in enumerate(sorted(tmp_path.glob("*/images/*"))):
        save(path, scene(seed))
    check = checked(tmp_path)
    assert check.photo_counts == {"training": [3, 2, 2, 0], "validation": [1, 1, 0, 1]}
    assert check.pixel_counts["training"][1:] == [19500, 700, 0]
    assert check.lines()[2].startswith("  early_blight  training: 2 photos, 1.14 % of pixels")
    expected = [
        "wild.png holds",
        "no leaf are marked in bare.png",
        "validation photo has 'early",
        "photo has 'late",
    ]
    assert all(words in problem for words, problem in zip(expected, check.problems, strict=True))


def test_every_damaged_photo_is_named(tmp_path):
    write_scenes(tmp_path, {f"{seed}.jpg": scene(seed) for seed in range(4)})
    for path in (tmp_path / "images/1.jpg", tmp_path / "images/3.jpg"):
        path.write_bytes(path.read_bytes()[:1500])
    first, second = (problem for problem in checked(tmp_path).problems if "cut short" in problem)
    assert "1.jpg" in first and "3.jpg" in second


def test_the_contact_sheet_outlines_a_lesion_where_it_is(tmp_path):
    write_set(tmp_path, {"a": leaf_map(10), "b": leaf_map(40)})
    sheet = checked(tmp_path).contact_sheet()
    rows, columns = np.nonzero((sheet[30:, :262] == (255, 25, 191)).all(axis=2))
    assert np.ptp(columns) + 1 == 80  # 50 px, at 256 px for 160
    assert np.ptp(rows) + 1 in (17, 65)  # 10 or 40 px, and the rows that it touches


def test_near_duplicates_stay_on_one_side_of_the_split(tmp_path):
    photos = {f"{seed}.png": scene(seed) for seed in range(80)}  # more than are compared at once
    photos |= {name: change(scene(seed)) for seed, (name, change) in enumerate(COPIES.items())}
    dataset = read_dataset(write_scenes(tmp_path, photos))
    pairs = [[f"{seed}.png", name] for seed, name in enumerate(COPIES)]
    assert [[labelled.name for labelled in group] for group in dataset.near_duplicates] == pairs
    for seed in range(10):
        val = {labelled.name for labelled in dataset.split(seed)[1]}
        assert len(val) == 17 and all((first in val) == (second in val) for first, second in pairs)


def test_a_leak_into_your_own_val_is_named(tmp_path):
    write_scenes(tmp_path / "train", {f"{seed}.png": scene(seed) for seed in range(4)})
    write_scenes(tmp_path / "val", {"again.jpg": scene(2), "new.png": scene(9)})
    leak = checked(tmp_path).problems[-1]
    assert "again.jpg is a near-duplicate of the training photo" in leak and "2.png" in leak


@pytest.mark.parametrize("seed", range(4))
def test_roboflow_versions_and_groups_with_a_photo_left_out(tmp_path, seed):
    names = [f"{n // 2}_jpg.rf.{n}.png" for n in range(10)]
    write_scenes(tmp_path, {name: scene(n) for n, name in enumerate(names)})
    save(tmp_path / "images/unlabelled.png", scene(20))
    write(tmp_path / "groups.csv", "name,group\nunlabelled,x\n")
    first, second = read_dataset(tmp_path).split(seed)[1]
    assert first.name[0] == second.name[0]


def test_real_near_duplicates_are_of_one_scene(shared_data):
    dataset = read_dataset(shared_data / "rice/val")
    scenes = dict(dataset.groups())
    assert len(dataset.near_duplicates) > 10
    assert all(len({scenes[labelled.name] for labelled in group}) == 1 for group in dataset.near_duplicates)
