"""Samples of the pixels that a user marked, with what the model says of each."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Literal

import cv2
import numpy as np

from leafgauge.core.classes import UNMARKED, Classes
from leafgauge.core.logit_bytes import LOGIT_OF_BYTE
from leafgauge.core.prediction import Prediction
from leafgauge.inference.taught.lesions import model_logits
from leafgauge.labels.sample import is_mostly_unmarked
from leafgauge.measuring.regions import find_regions
from leafgauge.model_folder.config import ModelConfig
from leafgauge.model_folder.lessons import AROUND_PX, OPPONENTS, SPOT_PX

BACKGROUND_NAME, LEAF_NAME = "background", "leaf"
UNLABELLED_NAME = "unlabelled"  # This class is no lesion, but may be background or leaf.

_SAMPLE_PX = 400  # This many pixels are sampled from each class in a photo.
_GRID_PX = 250_000  # They are sampled from a grid of at most this many.
_STRAY_PX = 3  # A hand misses an edge by up to this much.
_MEANT_SHARE = 0.25  # A stroke with a smaller share beyond the model's outline has only spilled over.


@dataclass(frozen=True)
class Pixels:
    """A weighted sample of n pixels, with what the model says of each."""

    colours: np.ndarray  # (n, 3) uint8 RGB
    contrasts: np.ndarray  # (n, 3), as `ColourScore.contrast` weighs them
    logits: np.ndarray  # These are the model's lesion logits, and 0 where it has no opinion.
    is_tissue: np.ndarray  # This says whether the model takes each pixel for plant.
    weights: np.ndarray

    @classmethod
    def of_colours(cls, colours: np.ndarray, *, is_tissue: bool) -> "Pixels":
        count = len(colours)
        return cls(colours, np.zeros((count, 3)), np.zeros(count), np.full(count, is_tissue), np.ones(count))

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, which: np.ndarray | slice) -> "Pixels":
        return Pixels(*(getattr(self, part.name)[which] for part in fields(self)))

    @property
    def weight(self) -> float:
        return float(self.weights.sum())

    def weighing(self, total: float) -> "Pixels":
        """Return the same pixels, with weights that add up to `total`."""
        return replace(self, weights=self.weights * total / (self.weight or 1))

    def sample(self, most: int) -> "Pixels":
        """Draw at most `most` pixels, with the same total weight. The draw is always the same."""
        return self if len(self) <= most else self[_drawn(len(self), most)].weighing(self.weight)


def joined(parts: Iterable[Pixels]) -> Pixels:
    every = [Pixels.of_colours(np.zeros((0, 3), np.uint8), is_tissue=True), *parts]
    return Pixels(*(np.concatenate([getattr(one, part.name) for one in every]) for part in fields(Pixels)))


def _drawn(count: int, most: int) -> np.ndarray:
    return np.random.default_rng(0).choice(count, min(count, most), replace=False)


@dataclass(frozen=True)
class Examples:
    """What one photo, or one swatch, shows."""

    form: Literal["strokes", "whole mask", "swatch", "unmarked"]
    # The keys are class names. A stroke weighs about 1, and a whole mask's pixel the area that it stands for.
    marked: dict[str, Pixels]
    # These are from all over the photo, and are weighed by area.
    unmarked: Pixels = field(default_factory=lambda: joined([]))
    strokes: int = 0
    strangeness: float | None = None
    digest: str = ""  # This is the SHA-256 of the photo's file.
    strokes_id: str = ""  # This identifies the results folder that keeps the strokes.
    is_accepted: bool = False  # If set, the mask is a model's, which a reviewer left as it was.


def is_lesion_name(name: str) -> bool:
    return name not in (BACKGROUND_NAME, LEAF_NAME, UNLABELLED_NAME)


@dataclass(frozen=True)
class SeenPhoto:
    """A photo with the prediction of the model that is being taught."""

    photo: np.ndarray
    prediction: Prediction
    config: ModelConfig

    def examples(self, marks: np.ndarray | None = None, names: tuple[str, ...] = ()) -> Examples:
        """Sample the photo under `marks`, which holds indices into `names`, and UNMARKED."""
        classes = self.config.class_table
        step = int(np.ceil(np.sqrt(self.photo[..., 0].size / _GRID_PX)))
        grid = np.s_[step // 2 :: step, step // 2 :: step]
        states = _states(self.prediction.class_map[grid], classes)
        unmarked = joined(self._by_area(states == state, step) for state in range(3))
        seen = Examples("unmarked", {}, unmarked, strangeness=self.prediction.strangeness)
        if marks is None:
            return seen
        if not is_mostly_unmarked(marks[grid] == UNMARKED):
            marked = {
                name: joined(self._by_area((marks[grid] == index) & (states == s), step) for s in range(3))
                for index, name in enumerate(names)
            }
            return replace(seen, form="whole mask", marked=marked)
        strokes = {name: list(self._strokes(marks == index, name)) for index, name in enumerate(names)}
        marked = {name: joined(own).sample(_SAMPLE_PX) for name, own in strokes.items()}
        return replace(seen, form="strokes", marked=marked, strokes=sum(map(len, strokes.values())))

    def _at(self, ys: np.ndarray, xs: np.ndarray) -> Pixels:
        assert self.prediction.confidence is not None
        if not len(ys):
            return joined([])
        states = _states(self.prediction.class_map[ys, xs], self.config.class_table)
        confidence, threshold = self.prediction.confidence[ys, xs], self.config.thresholds.lesion
        logits = LOGIT_OF_BYTE[model_logits(confidence[None], states[None] == 2, threshold)[0]]
        spots, around = (
            _around(self.photo, ys, xs, 5, side // 5).mean((1, 2)) for side in (SPOT_PX, AROUND_PX)
        )
        contrasts = (spots - around) @ OPPONENTS.T
        return Pixels(self.photo[ys, xs], contrasts, logits * (states > 0), states > 0, np.ones(len(ys)))

    def _by_area(self, on_grid: np.ndarray, step: int) -> Pixels:
        places = np.flatnonzero(on_grid)
        ys, xs = np.divmod(places[_drawn(len(places), _SAMPLE_PX)], on_grid.shape[1])
        return self._at(ys * step + step // 2, xs * step + step // 2).weighing(len(places) * step**2)

    def _strokes(self, is_marked: np.ndarray, name: str) -> Iterator[Pixels]:
        """Yield each stroke's pixels. A long stroke outweighs a dab, but not in proportion to its area."""
        for stroke in find_regions(is_marked):
            points = cv2.findNonZero(stroke.mask()).reshape(-1, 2)
            xs, ys = (points[_drawn(len(points), _SAMPLE_PX)] + (stroke.x, stroke.y)).T
            pixels = self._at(ys, xs).weighing(len(points) ** 0.25 / 3)
            if self.config.class_table.has_leaf and name != UNLABELLED_NAME:
                agrees = pixels.is_tissue == (name != BACKGROUND_NAME)
                overrules = ~agrees & self._is_clear_of_outline(ys, xs)
                pixels = pixels[agrees | (overrules & (overrules.mean() >= _MEANT_SHARE))]
            yield pixels

    def _is_clear_of_outline(self, ys: np.ndarray, xs: np.ndarray) -> np.ndarray:
        around = _around(self.prediction.class_map, ys, xs, 3, _STRAY_PX) > 0
        return around.all((1, 2)) == around.any((1, 2))


def _around(image: np.ndarray, ys: np.ndarray, xs: np.ndarray, count: int, step: int) -> np.ndarray:
    """Return for each pixel a square of `count` by `count` of its neighbours, `step` pixels apart."""
    offsets = step * (np.arange(count) - count // 2)
    rows = np.clip(ys[:, None, None] + offsets[:, None], 0, image.shape[0] - 1)
    return image[rows, np.clip(xs[:, None, None] + offsets, 0, image.shape[1] - 1)]


def _states(class_map: np.ndarray, classes: Classes) -> np.ndarray:
    """Return 0 for background, 1 for healthy and 2 for lesion. With no leaf class, nothing is background."""
    states = np.minimum(class_map, classes.first_disease)
    return states if classes.has_leaf else states + 1
