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
_LAB_SCALE = np.array([60, 24, 24], np.float32)  # light varies more between photos than colour does
_LEVELS = 64  # of red, green and blue, in the table that is looked up for every pixel
# A spot is the mean of the smaller square, and its surroundings are that of the larger.
SPOT_PX, AROUND_PX = 5, 15
# From a difference in red, green and blue to one in lightness, green against red, and yellow against blue.
OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [-2, 2, 0], [0.7, 0.7, -1.4]], np.float32) / 16
_Number = Annotated[float, Field(ge=-1e4, le=1e4)]
_Colour = tuple[_Number, _Number, _Number]


def scaled_lab(colours: np.ndarray) -> np.ndarray:
    """From (n, 3) uint8 RGB to the space in which colours are compared."""
    return (cv2.cvtColor(colours[None], cv2.COLOR_RGB2Lab)[0].astype(np.float32) - 128) / _LAB_SCALE


def colour_terms(colours: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """For each RGB colour: 1, its Lab, and a Gaussian of its distance from each centre."""
    lab, centres = scaled_lab(colours), centres.astype(np.float32)
    nearness = lab @ centres.T - (np.square(lab).sum(1, keepdims=True) + np.square(centres).sum(1)) / 2
    return np.hstack([np.ones((len(lab), 1), np.float32), lab - centres.mean(0), 2 * np.exp(nearness)])


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class ColourScore(_Stored):
    """A logit for every pixel: a weighted sum of its `colour_terms`, and perhaps of its local contrast."""

    centres: tuple[_Colour, ...] = Field(min_length=1, max_length=256)
    weights: tuple[_Number, ...]
    contrast: _Colour | None = None  # the weights of a spot's difference from its surroundings, in OPPONENTS

    @model_validator(mode="after")
    def _has_a_weight_for_each_term(self) -> Self:
        if len(self.weights) != 4 + len(self.centres):
            raise ValueError("a colour score needs a weight for each centre, and four more")
        return self

    def logits(self, colours: np.ndarray) -> np.ndarray:
        """Of (n, 3) RGB colours, where there is no contrast."""
        return colour_terms(colours, np.array(self.centres)) @ np.array(self.weights, np.float32)

    def bytes_over(self, pixels: np.ndarray) -> np.ndarray:
        """The logits of an RGB picture, as `logit_bytes` has them."""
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
    """It is computed at half its resolution, since a score changes slowly with colour."""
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
    model_weight: float = Field(default=1, ge=0, le=10)  # of the model's own logit, added to `lesion`
    kinds: tuple[ColourScore, ...] = Field(default=(), max_length=MAX_KINDS)  # one for each disease, or none
    not_leaf: ColourScore | None = None  # above 0 where what the model calls leaf is background
    also_leaf: ColourScore | None = None  # and where what it calls background is leaf

    source: Literal["results", "labels", "swatches"]
    stroked_photos: int = Field(default=0, ge=0)
    strokes: int = Field(default=0, ge=0)
    whole_masks: int = Field(default=0, ge=0)
    accepted_masks: int = Field(default=0, ge=0)  # of the whole masks, those that a model drew
    swatches: int = Field(default=0, ge=0)
    photo_ids: tuple[str, ...] = ()  # how the SHA-256 of each stroked or corrected photo begins
    strokes_id: str = ""  # that of the `strokes.json` that it was taught from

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
    network: str  # the name of the model whose graphs it runs
    network_classes: tuple[str, ...]
    lessons: tuple[Lesson, ...] = Field(min_length=1, max_length=MAX_LESSONS)  # applied in this order

    def check_leads_to(self, classes: Classes) -> None:
        """Raises ValueError unless each lesson can turn the classes before it into its own."""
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
        """What it was taught from, for the card and the methods paragraph."""
        examples = ", and then from ".join(lesson.examples_in_words() for lesson in self.lessons)
        return (
            f"It was taught from {examples}: logistic regression on each pixel's colour was combined with "
            f"the output of the model '{self.network}', whose network was left unchanged."
        )
