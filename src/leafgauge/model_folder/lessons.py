"""What a taught model has learned on top of its network, as `config.json` holds it."""

from functools import lru_cache
from typing import Annotated, Literal, Self

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from leafgauge.core.class_names import classes_problem
from leafgauge.core.classes import Classes
from leafgauge.core.logit_bytes import STEPS_A_LOGIT, as_bytes
from leafgauge.core.words import count_of

MAX_KINDS, MAX_LESSONS = 12, 16
_LAB_SCALE = np.array([60, 24, 24], np.float32)  # Light varies more between photos than colour does.
_LEVELS = 64  # The table that is looked up for every pixel has this many levels of red, green and blue.
# A spot is the mean of the smaller square, and its surroundings are that of the larger.
SPOT_PX, AROUND_PX = 5, 15
# This turns a difference in RGB into one in lightness, green against red, and yellow against blue.
OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [-2, 2, 0], [0.7, 0.7, -1.4]], np.float32) / 16
_Number = Annotated[float, Field(ge=-1e4, le=1e4)]
_Colour = tuple[_Number, _Number, _Number]


def scaled_lab(colours: np.ndarray) -> np.ndarray:
    """Convert (n, 3) uint8 RGB to the space in which colours are compared."""
    return (cv2.cvtColor(colours[None], cv2.COLOR_RGB2Lab)[0].astype(np.float32) - 128) / _LAB_SCALE


def colour_terms(colours: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return each RGB colour's terms: 1, its Lab, and a Gaussian of its distance from each centre."""
    lab, centres = scaled_lab(colours), centres.astype(np.float32)
    nearness = lab @ centres.T - (np.square(lab).sum(1, keepdims=True) + np.square(centres).sum(1)) / 2
    return np.hstack([np.ones((len(lab), 1), np.float32), lab - centres.mean(0), 2 * np.exp(nearness)])


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class ColourScore(_Stored):
    """A logit for every pixel: a weighted sum of its `colour_terms`, and perhaps of its local contrast."""

    centres: tuple[_Colour, ...] = Field(min_length=1, max_length=256)
    weights: tuple[_Number, ...]
    contrast: _Colour | None = None  # These weigh a spot's difference from its surroundings, in OPPONENTS.

    @model_validator(mode="after")
    def _has_a_weight_for_each_term(self) -> Self:
        if len(self.weights) != 4 + len(self.centres):
            raise ValueError("a colour score needs a weight for each centre, and four more")
        return self

    def logits(self, colours: np.ndarray) -> np.ndarray:
        """Return the logits of (n, 3) RGB colours, leaving out the contrast."""
        return colour_terms(colours, np.array(self.centres)) @ np.array(self.weights, np.float32)

    def bytes_over(self, pixels: np.ndarray) -> np.ndarray:
        """Return the logits of an RGB picture, as bytes (see `core.logit_bytes`)."""
        steps = cv2.calcBackProject([pixels], [0, 1, 2], _table(self), [0, 256] * 3, 1)
        if self.contrast is None:
            return steps
        plane = cv2.transform(
            pixels.astype(np.float32), np.array([self.contrast]) @ OPPONENTS * STEPS_A_LOGIT
        )
        contrast = cv2.blur(plane, (SPOT_PX, SPOT_PX)) - cv2.blur(plane, (AROUND_PX, AROUND_PX))
        return cv2.add(steps, contrast, dtype=cv2.CV_8U)


@lru_cache(maxsize=64)
def _table(score: ColourScore) -> cv2.Mat:
    """Tabulate a score for all colours. Half the levels are interpolated, since a score changes slowly."""
    coarse = np.linspace(0, 255, _LEVELS // 2).round().astype(np.uint8)
    grid = np.stack(np.meshgrid(coarse, coarse, coarse, indexing="ij"), -1)
    logits = score.logits(grid.reshape(-1, 3)).reshape(grid.shape[:3])
    middles = (np.arange(_LEVELS) + 0.5) * 256 / _LEVELS - 0.5
    blend = np.array([np.interp(middles, coarse, one) for one in np.eye(len(coarse))], np.float32)
    for _ in range(3):
        logits = np.tensordot(logits, blend, (0, 0))
    steps = as_bytes(logits.reshape(_LEVELS, -1)).reshape(logits.shape)
    return cv2.Mat(steps.astype(np.float32), wrap_channels=False)


class Lesson(_Stored):
    """What one teaching changes. A part that is None stays as the model had it."""

    classes: tuple[str, ...]
    lesion: ColourScore | None = None
    # The model's logit is added to `lesion` at this weight.
    model_weight: float = Field(default=1, ge=0, le=10)
    # There is a score for each disease, or none at all.
    kinds: tuple[ColourScore, ...] = Field(default=(), max_length=MAX_KINDS)
    not_leaf: ColourScore | None = None  # This is above 0 where what the model calls leaf is background.
    also_leaf: ColourScore | None = None  # This is above 0 where what the model calls background is leaf.

    source: Literal["results", "labels", "swatches"]
    stroked_photos: int = Field(default=0, ge=0)
    strokes: int = Field(default=0, ge=0)
    whole_masks: int = Field(default=0, ge=0)
    accepted_masks: int = Field(default=0, ge=0)  # A model drew this many of the whole masks.
    swatches: int = Field(default=0, ge=0)
    photo_ids: tuple[str, ...] = ()  # Each is the start of a stroked or corrected photo's SHA-256.
    strokes_id: str = ""  # This is the id of the `strokes.json` that the lesson was taught from.

    @model_validator(mode="after")
    def _has_sound_classes(self) -> Self:
        if problem := classes_problem(self.classes):
            raise ValueError(problem)
        if len(self.kinds) not in (0, len(self.class_table.diseases)):
            raise ValueError("a lesson needs a score for each disease, or none")
        return self

    @property
    def class_table(self) -> Classes:
        return Classes(self.classes)

    def examples_in_words(self) -> str:
        parts = []
        if self.strokes:
            parts.append(f"{count_of(self.strokes, 'stroke')} on {count_of(self.stroked_photos, 'photo')}")
        if self.whole_masks:
            accepted = f" ({self.accepted_masks} drawn by the model and accepted unchanged by a reviewer)"
            parts.append(count_of(self.whole_masks, "whole mask") + (accepted if self.accepted_masks else ""))
        if self.swatches:
            parts.append(count_of(self.swatches, "colour sample"))
        return " and ".join(parts)


class Taught(_Stored):
    network: str  # This names the model whose graphs are run.
    network_classes: tuple[str, ...]
    # They are applied in this order.
    lessons: tuple[Lesson, ...] = Field(min_length=1, max_length=MAX_LESSONS)

    def check_leads_to(self, classes: Classes) -> None:
        """Raise ValueError unless each lesson can turn the classes before it into its own."""
        earlier = Classes(self.network_classes)
        if problem := classes_problem(earlier.names):
            raise ValueError(problem)
        for lesson in self.lessons:
            later = lesson.class_table
            can_name = lesson.kinds or len(later.diseases) == 1 or later == earlier
            if later.has_leaf != earlier.has_leaf or not can_name:
                raise ValueError("a lesson's classes don't follow from those before it")
            earlier = later
        if earlier != classes:
            raise ValueError("the classes must be those of the last lesson")

    def sentence(self) -> str:
        """Say what the model was taught from, for the card and the methods paragraph."""
        examples = ", and then from ".join(lesson.examples_in_words() for lesson in self.lessons)
        return (
            f"It was taught from {examples}: logistic regression on each pixel's colour was combined with "
            f"the output of the model '{self.network}', whose network was left unchanged."
        )
