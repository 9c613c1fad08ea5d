import random
import shutil

import numpy as np
import pytest
from painted import painted_leaf

import leafgauge
from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.dataset import read_dataset
from leafgauge.measuring.rows import PhotoRow
from leafgauge.photos.drawn import draw_leaf
from leafgauge.results.corrections import Corrections
from leafgauge.results.corrections.record import Likeness, State
from leafgauge.review.learning.holdout import kept_out
from leafgauge.review.learning.improve import _stage, check_ready, improve
from leafgauge.review.learning.outcome import OUTCOME_FILE, Outcome, cautions_for, verdict_of
from leafgauge.review.project.model_choices import ModelChoices
from leafgauge.review.viewer.gallery import doubtful_first
from leafgauge.scoring.scorecard import Scorecard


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


def scored(found_px, labelled_px=100):
    """A leaf of 10,000 px for each entry, of whose lesion so many pixels were found. None finds no leaf."""
    card, places = Scorecard(Classes(("background", "leaf", "rust"))), np.arange(10_000).reshape(100, 100)
    for found in found_px:
        predicted = np.zeros_like(places) if found is None else 1 + (places < found)
        card.add("", (1 + (places < labelled_px)).astype(np.uint8), predicted.astype(np.uint8))
    return card


@pytest.mark.parametrize(
    ("found_px", "verdict"),
    [
        ([70] * 5, "better"),
        ([60] * 5, "same"),
        ([50] * 5, "worse"),
        ([50], "unclear"),  # one photo shows nothing
        ([None] * 5, "worse"),
        ([90] * 4, "unclear"),  # too few to show a gain,
        ([60], "unclear"),  # or that nothing was lost
        ([0, 80, 80, 80, 80], "unclear"),  # IoU 0.64, but it misses a whole leaf's lesion
        ([160] * 5, "better"),  # IoU 0.625, and the error goes from 0.4 to 0.6 points
    ],
)
def test_a_model_is_called_as_good_only_where_the_photos_show_it(found_px, verdict):
    before = scored([60] * len(found_px))
    assert verdict_of(before, scored(found_px)) == verdict
    cautions = " ".join(cautions_for(verdict, before, 0))
    assert ("Keep the present model" in cautions) == (verdict == "worse")
    assert ("may be worse" in cautions) == (verdict == "unclear")


def test_photos_that_the_old_model_drew_cannot_show_that_the_new_one_is_worse():
    assert verdict_of(scored([100] * 6), scored([90] * 6), accepted=range(6)) == "unclear"
    assert verdict_of(scored([60] * 5 + [100]), scored([50] * 6), accepted=[5]) == "worse"


def test_accepted_photos_alone_are_not_trained_on(tmp_path):
    photo, classes = painted_leaf(20, 3), Classes(("background", "leaf", "lesion"))
    for number in range(5):
        Corrections(tmp_path).save(
            f"{number}.png", np.ones(photo.shape[:2], np.uint8), classes, photo, "accepted"
        )
    with pytest.raises(LeafgaugeError, match="Correct at least 2"):
        check_ready(tmp_path)


def test_a_few_corrections_fine_tune_gently_and_leave_the_encoder_alone(tmp_path):
    classes = Classes(("background", "leaf", "lesion"))
    for seed in range(5):
        photo, truth = draw_leaf(np.random.default_rng(seed), size=96, disease="early_blight")
        Corrections(tmp_path).save(f"{seed}.png", truth, classes, photo)
    settings = leafgauge.load_model(improve(tmp_path, "general", steps=2)).config.settings
    assert (settings["learning_rate"], settings["frozen_norms"]) == (3e-4, True)
    assert settings["encoder_rate_share"] == 0


def test_a_model_judged_worse_is_not_offered(tmp_path, colour_model):
    for name, verdict in (("improved-1", "worse"), ("improved-2", "better")):
        folder = shutil.copytree(colour_model, tmp_path / "models" / name)
        outcome = Outcome(
            start="",
            verdict=verdict,
            scores=[],
            cautions=[],
            kept_out=[],
            learned_from=1,
            seen=[],
            pictures=0,
        )
        (folder / OUTCOME_FILE).write_text(outcome.model_dump_json())
    offered = [model["name"] for model in ModelChoices(tmp_path, None).described()]
    assert [name for name in offered if name.startswith("improved")] == ["improved-2"]


def test_a_gain_in_one_figure_hides_no_loss_in_another():
    # IoU goes from 0.2 to 0.4, and the error from 0.8 to 1.5 points.
    assert verdict_of(scored([20] * 9), scored([250] * 9)) == "unclear"


def test_healthy_leaves_cannot_show_that_lesions_are_still_found():
    assert verdict_of(scored([0] * 9, 0), scored([0] * 9, 0)) == "unclear"


def test_the_most_doubtful_come_first():
    rows = [
        PhotoRow("sure", "ok", doubt=0.1),
        PhotoRow("broken", "error"),
        PhotoRow("doubtful", "ok", doubt=0.6),
        PhotoRow("empty", "no_leaf"),
        PhotoRow("cut", "ok", doubt=0.1, flags=("cut_by_edge", "leaves_touching")),
        PhotoRow("flagged", "ok", doubt=0.1, flags=("blurred",)),
    ]
    assert [row.photo for row in doubtful_first(rows)] == [
        "empty",
        "doubtful",
        "flagged",
        "sure",
        "cut",
        "broken",
    ]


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
