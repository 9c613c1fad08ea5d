"""A fine-tuned model against the one it started from, in figures and in plain words."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

OUTCOME_FILE = "improvement.json"

Change = Literal["better", "same", "worse"]

_FEW_PHOTOS = 5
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
    verdict: Change
    scores: list[Score]
    cautions: list[str]
    kept_out: list[str]
    learned_from: int
    seen: list[str]  # in this training, or in those that led to the starting model
    pictures: int  # how many of `kept_out` are drawn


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


def verdict_of(scores: list[Score]) -> Change:
    """Better only if nothing got worse."""
    changes = {score.change for score in scores}
    if {"better", "worse"} <= changes:
        return "same"
    return "better" if "better" in changes else "worse" if "worse" in changes else "same"


def cautions_for(verdict: Change, kept_out: int, accepted: int) -> list[str]:
    cautions = {
        "Keep the present model. Correct more photos, or train for longer, and try again.": verdict
        == "worse",
        f"With under {_FEW_PHOTOS} photos to judge by, this may be chance. Review more to be sure.": (
            kept_out < _FEW_PHOTOS
        ),
        f"{accepted} of the {kept_out} had the model's own mask, accepted as it was, which favours Before.": (
            accepted > 0
        ),
    }
    return [caution for caution, applies in cautions.items() if applies]


def read_outcome(model_folder: Path) -> Outcome | None:
    try:
        return Outcome.model_validate_json((model_folder / OUTCOME_FILE).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
