"""Learning what is leaf, where the examples overrule the model's outlines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leafgauge.model_folder.lessons import ColourScore, scaled_lab
from leafgauge.teaching.examples import BACKGROUND_NAME, UNLABELLED_NAME, Examples, Pixels, joined
from leafgauge.teaching.regression import fit_colour

# Masks and swatches always differ a little from the model. They overrule it from this share of its leaves.
_CLEAR_SHARE = 0.15
_CLEAR_SHARE_OF_STROKES = 0.06
# Unmarked leaf and background weigh this much against the examples. So a colour changes sides only if it
# covers less than 1 / weight of the side that it is on.
_LEAF_WEIGHT, _BACKGROUND_WEIGHT = 3.0, 1.6
# A colour matches a swatch if this share of the swatch lies within this distance of it.
_ALIKE_DISTANCE, _ALIKE_SHARE = 0.5, 0.04
_COMPARED_PX = 500


class TissueScores(NamedTuple):
    not_leaf: ColourScore | None = None
    also_leaf: ColourScore | None = None

    def is_tissue(self, pixels: Pixels) -> np.ndarray:
        is_tissue = pixels.is_tissue.copy()
        for score, was_tissue in ((self.not_leaf, True), (self.also_leaf, False)):
            if score and pixels:
                is_tissue ^= (pixels.is_tissue == was_tissue) & (score.logits(pixels.colours) > 0)
        return is_tissue


def learn_tissue(examples: Sequence[Examples]) -> TissueScores:
    unmarked = joined(one.unmarked for one in examples)
    strokes, masks, swatches = (
        _background_and_leaf([one for one in examples if one.form == form])
        for form in ("strokes", "whole mask", "swatch")
    )
    like_swatches = _coloured_like(unmarked, *swatches)
    least_px = _CLEAR_SHARE * unmarked[unmarked.is_tissue].weight
    scores = []
    for side, was_tissue, weight in ((0, True, _LEAF_WEIGHT), (1, False, _BACKGROUND_WEIGHT)):
        stroked, *by_area = (
            one[side][one[side].is_tissue == was_tissue] for one in (strokes, masks, like_swatches)
        )
        # One dab in many on a dead margin must not bring in every shadow of its colour.
        if stroked.weight < _CLEAR_SHARE_OF_STROKES * strokes[side].weight:
            stroked = joined([])
        overruled = [stroked, *(pixels for pixels in by_area if pixels.weight > least_px)]
        confirmed = joined(one[1 - side].weighing(1) for one in (strokes, masks, swatches))
        rest = unmarked[unmarked.is_tissue == was_tissue].weighing(weight)
        scores.append(_overruling(joined(one.weighing(1) for one in overruled), confirmed, rest))
    return TissueScores(*scores)


def _overruling(overruled: Pixels, confirmed: Pixels, rest: Pixels) -> ColourScore | None:
    """Fit a score that is above 0 for the `overruled` pixels.

    The unmarked `rest` holds more such pixels, so a second fit leaves out those that the first one found.
    """
    if not (overruled and (confirmed or rest)):
        return None
    overruled, confirmed = overruled.weighing(1), confirmed.weighing(1)
    score = fit_colour(overruled, joined([confirmed, rest]))
    others = joined([confirmed, rest[score.logits(rest.colours) < 0]]) if rest else confirmed
    return fit_colour(overruled, others) if others else score


def _background_and_leaf(examples: Sequence[Examples]) -> tuple[Pixels, Pixels]:
    named = [item for one in examples for item in one.marked.items() if item[0] != UNLABELLED_NAME]
    return (
        joined(pixels for name, pixels in named if name == BACKGROUND_NAME),
        joined(pixels for name, pixels in named if name != BACKGROUND_NAME),
    )


def _coloured_like(pixels: Pixels, background: Pixels, leaf: Pixels) -> tuple[Pixels, Pixels]:
    """Return the pixels that clearly match only the background's swatch, and those that match the leaf's."""
    if not (pixels and (background or leaf)):
        return joined([]), joined([])
    lab, shares = scaled_lab(pixels.colours), np.zeros((2, len(pixels)))
    for side, swatch in enumerate((background, leaf)):
        if swatch:
            own = scaled_lab(swatch.sample(_COMPARED_PX).colours)
            squares = np.square(lab).sum(1, keepdims=True) + np.square(own).sum(1) - 2 * lab @ own.T
            shares[side] = np.mean(squares < _ALIKE_DISTANCE**2, axis=1)
    is_like = (shares >= _ALIKE_SHARE) & (shares > 10 * shares[::-1])
    return pixels[is_like[0]], pixels[is_like[1]]
