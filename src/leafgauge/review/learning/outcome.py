"""A fine-tuned model against the one it started from, in figures and in plain words."""

import random
from collections.abc import Callable, Collection, Iterable
from copy import copy
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from leafgauge.scoring.scorecard import Scorecard

OUTCOME_FILE = "improvement.json"

Change = Literal["better", "same", "worse"]
Verdict = Change | Literal["unclear"]

_FEWEST_DISEASED = 5  # Fewer diseased photos among those kept out show too few kinds of lesion.
_DRAWS, _MOST_CONTRARY_DRAWS = 200, 20
# Of metrics.json: the label, digits shown, and the gain from which a change counts.
_SCORES = {
    "lesion_iou": ("Lesion overlap (IoU; 1 is perfect)", 3, 0.01),
    "leaf_iou": ("Leaf overlap (IoU; 1 is perfect)", 3, 0.02),
    "severity_mae": ("Severity error (points; 0 is perfect)", 2, -0.5),
}


class Score(BaseModel):
    label: str
    before: float | None
    after: float | None
    digits: int
    change: Change


class Outcome(BaseModel):
    start: str
    verdict: Verdict
    scores: list[Score]
    cautions: list[str]
    kept_out: list[str]
    learned_from: int
    seen: list[str]  # These were seen in this training, or in those that led to the starting model.
    pictures: int  # This many of `kept_out` are drawn.


def compared(before: dict[str, Any], after: dict[str, Any]) -> list[Score]:
    scores = []
    for key, (label, digits, clear_gain) in _SCORES.items():
        old, new = before[key], after[key]
        if old is None and new is None:
            continue
        # An overlap is missing only if nothing was to be found and nothing was; an error, if no leaf was.
        missing = 1.0 if clear_gain > 0 else 100.0
        gain = ((missing if new is None else new) - (missing if old is None else old)) / clear_gain
        change: Change = "better" if gain >= 1 else "worse" if gain <= -1 else "same"
        scores.append(Score(label=label, before=old, after=new, digits=digits, change=change))
    return scores


def verdict_of(before: Scorecard, after: Scorecard, accepted: Collection[int] = ()) -> Verdict:
    """Say which model is better, from both models' scores on the same photos.

    `accepted` numbers the photos whose masks the old model drew. It scores perfectly on those whether or not
    it is right, so they can withhold "better", but never show "worse".
    """
    photos = list(range(len(before.photos)))
    corrected = [number for number in photos if number not in accepted]
    if _is_sure(before, after, corrected, lambda changes: "worse" in changes and "better" not in changes):
        return "worse"
    if _is_sure(before, after, photos, lambda changes: "worse" not in changes):
        return "better" if "better" in _changes(before, after, photos) else "same"
    return "unclear"


def _is_sure(
    before: Scorecard, after: Scorecard, photos: list[int], holds: Callable[[set[Change]], bool]
) -> bool:
    """Whether it holds of these photos and, by a bootstrap, would hold of others like them."""
    if _diseased(before, photos) < _FEWEST_DISEASED or not holds(_changes(before, after, photos)):
        return False
    rng = random.Random(0)
    draws = (_changes(before, after, rng.choices(photos, k=len(photos))) for _ in range(_DRAWS))
    return sum(not holds(drawn) for drawn in draws) <= _MOST_CONTRARY_DRAWS


def _changes(before: Scorecard, after: Scorecard, photos: list[int]) -> set[Change]:
    before, after = copy(before), copy(after)
    for card in (before, after):
        card.photos = [card.photos[number] for number in photos]
    return {score.change for score in compared(before.headline(), after.headline())}


def _diseased(card: Scorecard, photos: Iterable[int]) -> int:
    return sum(card.photos[number].lesion[1] > 0 for number in photos)


def cautions_for(verdict: Verdict, card: Scorecard, accepted: int) -> list[str]:
    cautions = []
    if verdict == "worse":
        cautions.append("Keep the present model. Correct more photos, and try again.")
    elif verdict == "unclear":
        reason = (
            f"Judging takes {_FEWEST_DISEASED} kept-out photos with lesions, so about "
            f"{5 * _FEWEST_DISEASED} reviewed ones."
            if _diseased(card, range(len(card.photos))) < _FEWEST_DISEASED
            else "It gains on some photos or figures, and loses on others."
        )
        cautions.append(f"It may be worse on your other photos. {reason} Review more, and try again.")
    if accepted:
        cautions.append(
            f"{accepted} of the {len(card.photos)} had the model's own mask, accepted as it was, "
            "which favours Before."
        )
    return cautions


def read_outcome(model_folder: Path) -> Outcome | None:
    try:
        return Outcome.model_validate_json((model_folder / OUTCOME_FILE).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def is_judged_worse(model_folder: Path) -> bool:
    outcome = read_outcome(model_folder)
    return outcome is not None and outcome.verdict == "worse"
