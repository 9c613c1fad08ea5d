import random

import numpy as np
import pytest
from painted import painted_leaf

import leafgauge
from leafgauge.core.classes import Classes
from leafgauge.labels.dataset import read_dataset
from leafgauge.measuring.rows import PhotoRow
from leafgauge.results.correction_record import Likeness, State
from leafgauge.results.corrections import Corrections
from leafgauge.review.gallery import doubtful_first
from leafgauge.review.holdout import kept_out
from leafgauge.review.improve import _stage
from leafgauge.review.outcome import cautions_for, compared, verdict_of


def test_photos_kept_out_are_new_to_the_model_and_leave_lesions_to_learn_from():
    rng = random.Random(0)
    for seed in range(200):
        names = [str(number) for number in range(rng.randint(5, 30))]
        kinds = [("accepted", 1, "model-labelled"), ("corrected", 1, "corrected")]
        # "0" and "1" are copies of one photo.
        states = {name: State(*rng.choice(kinds), Likeness(max(1, int(name)), 1, "")) for name in names}
        diseased = set(rng.sample(names, rng.randint(1, len(names))))
        judges = kept_out(states, diseased, {"2"}, seed)
        assert len(set(judges)) == round(len(names) / 5)
        assert not {"0", "1", "2"} & set(judges)
        assert diseased - set(judges)


@pytest.mark.parametrize(
    ("after", "verdict"),
    [
        ((0.6, 0.95, 3.0), "better"),
        ((0.505, 0.95, 3.2), "same"),
        ((0.4, 0.95, 3.0), "worse"),
        ((0.6, 0.80, 3.0), "same"),
        ((0.5, 0.95, None), "worse"),  # it finds no leaf any more
    ],
)
def test_the_verdict_is_plain(after, verdict):
    keys = ("lesion_iou", "leaf_iou", "severity_mae")
    scores = compared(dict(zip(keys, (0.5, 0.95, 3.0), strict=True)), dict(zip(keys, after, strict=True)))
    assert verdict_of(scores) == verdict
    assert any("Keep the present model" in line for line in cautions_for(verdict, 9, 0)) == (
        verdict == "worse"
    )


def test_the_most_doubtful_come_first():
    rows = [
        PhotoRow("sure", "ok", doubt=0.1),
        PhotoRow("broken", "error"),
        PhotoRow("doubtful", "ok", doubt=0.6),
        PhotoRow("empty", "no_leaf"),
        PhotoRow("flagged", "ok", doubt=0.1, flags=("blurred",)),
    ]
    assert [row.photo for row in doubtful_first(rows)] == ["empty", "doubtful", "flagged", "sure", "broken"]


def test_an_unnamed_lesion_is_taught_as_the_disease_that_the_tables_give_it(tmp_path, colour_model):
    model, corrections = leafgauge.load_model(colour_model), Corrections(tmp_path)
    for number in range(6):
        photo = painted_leaf(20 + 10 * number, 3)
        mask = model.predict(photo).class_map.clip(0, 2)
        corrections.save(f"{number}.png", mask, Classes(("background", "leaf", "lesion")), photo)
    corrections.exclude("5.png")
    states, judges = _stage(tmp_path / "work", corrections, model, set(), 0)
    taught, kept = (read_dataset(tmp_path / "work" / part).train for part in ("corrections", "kept-out"))
    assert (len(states), len(taught), len(kept), len(judges)) == (5, 4, 1, 1)
    assert np.array_equal(kept[0].photo(), painted_leaf(20 + 10 * int(judges[0][0]), 3))
    assert all(np.unique(photo.class_map()).tolist() == [0, 1, 3] for photo in (*taught, *kept))
