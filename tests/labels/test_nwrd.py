"""A drawn miniature of NWRD, with its layout and its oddities."""

import numpy as np
import pytest
from label_files import scene
from labelled_sets import save

import leafgauge
from leafgauge.core.files import file_digest
from leafgauge.labels.checks.data_check import check_dataset
from leafgauge.labels.dataset import read_dataset

TRAIN, TEST = (1, 2, 3, 4, 5, 6, 79, 86, 101), (25, 80, 89)
SAME_AS = {2: 1, 80: 79, 89: 86}


@pytest.fixture(scope="module")
def nwrd(tmp_path_factory):
    folder = tmp_path_factory.mktemp("NWRD")
    for number in (*TRAIN, *TEST):
        split, picture = folder / ("test" if number in TEST else "train"), SAME_AS.get(number, number)
        photo, mask = np.array(scene(picture, (320, 256))), np.zeros((256, 320), np.uint8)
        stripe = np.s_[20 + picture : 120 + picture, 2 * picture : 2 * picture + 12]
        photo[stripe], mask[stripe] = (230, 190, 30), 255
        photo[0, 0] = number  # so that no duplicate has the same bytes
        save(split / f"images/{number}.jpg", photo)
        save(split / f"masks/{number}.png", mask[:200] if number == 101 else mask)
    return folder


@pytest.mark.parametrize("seed", range(5))
def test_the_split_touches_neither_test_nor_its_duplicates(nwrd, seed):
    train, val = ({labelled.name for labelled in side} for side in read_dataset(nwrd).split(seed))
    assert train | val == {f"{number}.jpg" for number in range(1, 7)}
    assert val and ("1.jpg" in val) == ("2.jpg" in val)


def test_the_check_names_the_odd_mask_and_the_leaks(nwrd):
    dataset = read_dataset(nwrd)
    unnamed, odd, first, second = check_dataset(dataset, *dataset.split()).problems
    assert "255 in the masks is read as 'lesion'" in unnamed and "101.png is 320 x 200 px" in odd
    assert "79.jpg" in first and "80.jpg" in first and "86.jpg" in second and "89.jpg" in second


def test_one_command_trains_and_one_scores_test(nwrd, tmp_path):
    model = leafgauge.train(nwrd, tmp_path / "model", steps=2, settings={"batch_size": 2})
    assert model.classes.names == ("unlabelled", "lesion")
    learned = (tmp_path / "model/trained_on.txt").read_text().split()
    assert set(learned) < {file_digest(nwrd / f"train/images/{number}.jpg") for number in range(1, 7)}

    result = leafgauge.evaluate(nwrd, model=model, out=tmp_path / "scores")
    assert [score.name for score in result.photos] == ["25.jpg", "80.jpg", "89.jpg"]
    assert result.metrics["split"] == "test"
