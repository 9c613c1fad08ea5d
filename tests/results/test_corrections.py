import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.dataset import read_dataset
from leafgauge.measuring.masks import Masks
from leafgauge.photos.find import find_photos
from leafgauge.results.corrections import Corrections
from leafgauge.results.corrections.files import CorrectionFiles

TWO = Classes(("background", "leaf", "early_blight", "late_blight"))
ONE = Classes(("background", "leaf", "lesion"))
CANOPY = Classes(("unlabelled", "lesion"))
MASK = np.uint8([[0, 1, 2, 3]] * 2)
PHOTO = np.repeat(MASK[..., None] * 60, 3, axis=2)


@pytest.fixture
def corrections(tmp_path):
    corrections = Corrections(tmp_path)
    corrections.save("a.jpg", MASK, TWO, PHOTO)
    return corrections


def labelled(corrections):
    return {photo.name: photo.class_map()[0].tolist() for photo in read_dataset(corrections.path).train}


def test_corrections_are_a_labelled_set_without_the_excluded(corrections):
    for name in ("train/b.jpg", "val/b.jpg", "a.png"):
        corrections.save(name, MASK[:, ::-1].copy(), TWO, PHOTO, "accepted")
    corrections.exclude("a.jpg")
    corrections.exclude("never-opened.jpg")
    assert list(labelled(corrections)) == ["_train/b.jpg.png", "_val/b.jpg.png", "a.png.png"]
    assert list(labelled(corrections).values()) == [[3, 2, 1, 0]] * 3
    assert np.array_equal(read_dataset(corrections.path).train[0].photo(), PHOTO)
    assert corrections.states()["a.png"].mask == "model-labelled"
    assert np.array_equal(corrections.masks("a.jpg", TWO).class_map, MASK)
    assert corrections.masks("never-opened.jpg", TWO) is None

    assert corrections.exclude("a.jpg", False).review == "corrected"
    assert corrections.exclude("never-opened.jpg", False) is None
    assert labelled(corrections)["a.jpg.png"] == [0, 1, 2, 3]


def test_another_models_classes_keep_every_lesion_and_lose_no_name(corrections):
    general = corrections.masks("a.jpg", ONE).class_map
    assert general[0].tolist() == [0, 1, 2, 2]
    assert corrections.masks("a.jpg", CANOPY).class_map[0].tolist() == [0, 0, 1, 1]
    reordered = Classes(("background", "leaf", "Late blight", "Early-Blight"))
    assert corrections.masks("a.jpg", reordered).class_map[0].tolist() == [0, 1, 3, 2]

    painted = general.copy()
    painted[:, 1] = 2
    corrections.save("a.jpg", painted, ONE, PHOTO, shown=general)
    assert labelled(corrections) == {"a.jpg.png": [0, 4, 2, 3]}
    assert corrections.masks("a.jpg", TWO, Masks(np.full_like(MASK, 3))).class_map[0].tolist() == [0, 3, 2, 3]
    with pytest.raises(LeafgaugeError, match="can't hold both"):
        corrections.save("b.jpg", MASK.clip(0, 1), CANOPY, PHOTO)


def test_a_canopy_correction_takes_its_leaves_from_a_leaf_model(tmp_path):
    corrections = Corrections(tmp_path)
    corrections.save("a.jpg", np.uint8([[0, 0, 0, 1]] * 2), CANOPY, PHOTO)
    predicted = Masks(np.uint8([[0, 1, 2, 0]] * 2), np.uint16([[0, 1, 2, 0]] * 2))
    masks = corrections.masks("a.jpg", ONE, predicted)
    assert (masks.class_map[0].tolist(), masks.leaf_map[0].tolist()) == ([0, 1, 1, 2], [0, 1, 2, 2])


def test_leaf_numbers_stay_with_their_correction(corrections):
    numbers = np.uint16([[0, 1, 1, 2]] * 2)
    corrections.save("a.jpg", MASK, TWO, PHOTO, leaf_map=numbers)
    corrections.exclude("a.jpg")
    corrections.rename("a.jpg", "plot/b.jpg")
    corrections.exclude("plot/b.jpg", False)
    assert np.array_equal(corrections.masks("plot/b.jpg", ONE).leaf_map, numbers)
    assert corrections.masks("plot/b.jpg", CANOPY).leaf_map is None
    (photo,) = read_dataset(corrections.path).train
    first, second = photo.load(instances=True).instance_ids[0, 2:, 0]
    assert {first, second} == {1, 2}
    assert len(list(corrections.path.rglob("*.png"))) == 3
    corrections.save("plot/b.jpg", MASK, TWO, PHOTO)
    assert len(list(corrections.path.rglob("*.png"))) == 2


def test_a_correction_knows_its_photo(corrections):
    assert corrections.fits("a.jpg", PHOTO + 1)
    assert not corrections.fits("a.jpg", PHOTO + 20)
    assert not corrections.fits("a.jpg", np.repeat(PHOTO, 2, axis=0))


def test_no_two_names_share_a_file(tmp_path):
    names = [
        "train/a.jpg",
        "_train/a.jpg",
        ".b/a.jpg",
        "_.b/a.jpg",
        "masks/a.jpg",
        "x/images/a.jpg",
        "x/val/a.jpg",
    ]
    corrections = Corrections(tmp_path)
    for number, name in enumerate(names):
        corrections.save(name, np.uint8([[1] * number + [2] * (8 - number)]), ONE, PHOTO.reshape(1, 8, 3))
    assert [(corrections.masks(name, ONE).class_map == 1).sum() for name in names] == list(range(len(names)))
    assert sorted(row.count(1) for row in labelled(corrections).values()) == list(range(len(names)))


def test_no_revision_comes_twice(corrections):
    first = corrections.states()["a.jpg"].revision
    corrections.clear("a.jpg")
    assert corrections.states() == {} and not list(corrections.path.rglob("*.png"))
    assert corrections.save("a.jpg", MASK, TWO, PHOTO).revision > first


def test_a_kill_after_recording_loses_nothing(corrections, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(CorrectionFiles, "settle", lambda files, state: None)
        corrections.save("a.jpg", MASK.clip(0, 2), TWO, PHOTO)
    assert labelled(corrections) == {"a.jpg.png": [0, 1, 2, 3]}
    assert corrections.masks("a.jpg", TWO).class_map[0].tolist() == [0, 1, 2, 2]
    corrections.recover()
    assert labelled(corrections) == {"a.jpg.png": [0, 1, 2, 2]}


def test_the_copies_are_not_taken_for_photos_to_measure(corrections, tmp_path):
    with pytest.raises(LeafgaugeError, match="No photos"):
        find_photos(tmp_path)


def test_someone_elses_folder_is_left_alone(tmp_path):
    (tmp_path / "corrections" / "masks").mkdir(parents=True)
    with pytest.raises(LeafgaugeError, match="not written by this command"):
        Corrections(tmp_path).save("a.jpg", MASK, TWO, PHOTO)


@pytest.mark.parametrize(("content", "message"), [({"format": 3}, "newer leafgauge"), ([], "damaged")])
def test_a_record_that_cannot_be_read_is_refused(corrections, content, message):
    (corrections.path / "review.json").write_text(json.dumps(content))
    with pytest.raises(LeafgaugeError, match=message):
        corrections.save("b.jpg", MASK, TWO, PHOTO)


def test_corrections_of_format_1_open(tmp_path):
    shutil.copytree(Path(__file__).parent / "corrections-format-1", tmp_path / "corrections")
    corrections = Corrections(tmp_path)
    states = corrections.states()
    assert {name: (state.review, state.mask) for name, state in states.items()} == {
        "may/corrected.jpg": ("corrected", "corrected"),
        "accepted.jpg": ("accepted", "model-labelled"),
        "excluded.jpg": ("excluded", "corrected"),
    }
    for name in states:
        assert corrections.fits(name, PHOTO) and np.array_equal(corrections.masks(name, TWO).class_map, MASK)
    assert list(labelled(corrections)) == ["accepted.jpg.png", "may/corrected.jpg.png"]
