"""Learning a lesson from examples, and refusing those that contradict each other."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Literal

import numpy as np

from leafgauge.core.class_names import class_key, classes_problem
from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.logit_bytes import sigmoid
from leafgauge.model_folder.lessons import MAX_KINDS, ColourScore, Lesson
from leafgauge.teaching import lesions
from leafgauge.teaching.examples import BACKGROUND_NAME, LEAF_NAME, Examples, Pixels, is_lesion_name, joined
from leafgauge.teaching.regression import fit_look, logits_of
from leafgauge.teaching.tissue import TissueScores, learn_tissue

PHOTO_ID_LENGTH, _MAX_PHOTO_IDS = 12, 1000
_ANY_LESION = "lesion"
_DOUBTFUL_LIKENESS, _MAX_LIKENESS = 0.7, 0.93
_STROKED_RATIO = 4  # Masks that deny this much more leaf than they mark may be only strokes.
_MASK_WEIGHT = 3  # Each class of a whole mask or swatch weighs as much as this many strokes.


def learn_lesson(
    examples: Sequence[Examples], earlier: Classes, source: Literal["results", "labels", "swatches"]
) -> Lesson:
    """Learn what a model with the classes `earlier` should change, or raise LeafgaugeError."""
    pointed = [one for one in examples if one.form in ("strokes", "swatch")]
    whole = [one for one in examples if one.form == "whole mask"]
    _check_background(_by_name(pointed))
    if source == "labels" and earlier.has_leaf:
        _check_rest_is_background(whole)
    tissue = learn_tissue(examples) if earlier.has_leaf else TissueScores()
    pointed, whole = ([_on_tissue(one, tissue, earlier) for one in some] for some in (pointed, whole))
    if not (any(tissue) or _by_name([*pointed, *whole])):
        raise LeafgaugeError(
            "The examples show nothing new: none lies on a leaf. Mark some lesions and some healthy tissue."
        )
    if _by_name(pointed):
        lesion = _from_strokes(_by_name([*pointed, *whole]), examples)
    else:
        by_area = [_lesion_and_healthy(one.marked) for one in whole]
        lesion = lesions.from_whole_masks(by_area) if by_area else None
    # Strokes name the kinds if they show any, since corrections may be older than the user's own classes.
    classes, kinds = _kinds(_lesions_of(_by_name(pointed)) or _lesions_of(_by_name(whole)), earlier)
    photo_ids = {one.digest[:PHOTO_ID_LENGTH] for one in examples if one.marked and one.digest}
    return Lesson(
        classes=classes.names,
        lesion=lesion.colour if lesion else None,
        model_weight=lesion.model_weight if lesion else 1,
        kinds=kinds,
        not_leaf=tissue.not_leaf,
        also_leaf=tissue.also_leaf,
        source=source,
        stroked_photos=sum(one.strokes > 0 for one in examples),
        strokes=sum(one.strokes for one in examples),
        whole_masks=len(whole),
        accepted_masks=sum(one.is_accepted for one in whole),
        swatches=sum(one.form == "swatch" for one in examples),
        photo_ids=tuple(sorted(photo_ids)[:_MAX_PHOTO_IDS]),
        strokes_id=max(one.strokes_id for one in examples),
    )


def _on_tissue(examples: Examples, tissue: TissueScores, classes: Classes) -> Examples:
    """Keep the pixels that say what is lesion. To a model that knows no leaves, background is healthy."""
    marked = {
        name: pixels if examples.form == "swatch" else pixels[tissue.is_tissue(pixels)]
        for name, pixels in examples.marked.items()
        if name != BACKGROUND_NAME or not classes.has_leaf
    }
    return replace(examples, marked=marked)


def _by_name(examples: Sequence[Examples]) -> dict[str, Pixels]:
    parts: dict[str, list[Pixels]] = {}
    for one in examples:
        for name, pixels in one.marked.items():
            parts.setdefault(name, []).append(
                pixels if one.form == "strokes" else pixels.weighing(_MASK_WEIGHT)
            )
    return {name: pixels for name, own in parts.items() if (pixels := joined(own))}


def _lesions_of(marked: dict[str, Pixels]) -> dict[str, Pixels]:
    return {name: pixels for name, pixels in marked.items() if is_lesion_name(name)}


def _lesion_and_healthy(marked: dict[str, Pixels]) -> tuple[Pixels, Pixels]:
    healthy = joined(pixels for name, pixels in marked.items() if not is_lesion_name(name))
    return joined(_lesions_of(marked).values()), healthy


def _from_strokes(marked: dict[str, Pixels], examples: Sequence[Examples]) -> lesions.LesionScore | None:
    lesion, healthy = _lesion_and_healthy({name: pixels.weighing(1) for name, pixels in marked.items()})
    unmarked = joined(one.unmarked[one.unmarked.is_tissue].weighing(1) for one in examples)
    only_swatches = all(one.form == "swatch" for one in examples if one.marked)
    learn = lesions.from_swatches if only_swatches and lesion and healthy else lesions.from_strokes
    score = learn(lesion, healthy, unmarked)
    if score and lesion and healthy and _likeness(lesion, healthy, score.logits) > _DOUBTFUL_LIKENESS:
        _check_distinct(" or ".join(_lesions_of(marked)), lesion, "healthy leaf", healthy)
    return score


def _check_background(marked: dict[str, Pixels]) -> None:
    if BACKGROUND_NAME in marked and LEAF_NAME in marked:
        _check_distinct(BACKGROUND_NAME, marked[BACKGROUND_NAME], "healthy leaf", marked[LEAF_NAME])


def _check_rest_is_background(masks: Sequence[Examples]) -> None:
    """Many tools save strokes with 0 around them, which would teach that the leaves are background."""
    marked = [item for one in masks for item in one.marked.items()]
    denied = joined(pixels[pixels.is_tissue] for name, pixels in marked if name == BACKGROUND_NAME)
    tissue = joined(pixels for name, pixels in marked if name != BACKGROUND_NAME)
    if not denied or denied.weight < _STROKED_RATIO * tissue.weight:
        return
    if leaf := joined(pixels for name, pixels in marked if name == LEAF_NAME):
        score = fit_look(denied.weighing(1), leaf.weighing(1))
        if _likeness(denied, leaf, partial(logits_of, score=score)) < _DOUBTFUL_LIKENESS:
            return
    raise LeafgaugeError(
        "The masks call most of the leaves background. If they hold only strokes, give the pixels around "
        "those the value 255, which means not marked."
    )


def _check_distinct(name: str, pixels: Pixels, other_name: str, others: Pixels) -> None:
    score = fit_look(pixels.weighing(1), others.weighing(1))
    if _likeness(pixels, others, partial(logits_of, score=score)) > _MAX_LIKENESS:
        raise LeafgaugeError(
            f"The examples contradict each other: those of {name} look just like those of {other_name}. "
            "Take back the ones that have the wrong class, or mark clearer ones."
        )


def _likeness(yes: Pixels, no: Pixels, logits: Callable[[Pixels], np.ndarray]) -> float:
    """Return 1 if both sides get the same mean probability, and 0 if each surely gets its own class."""
    of_yes, of_no = (np.average(sigmoid(logits(side)), weights=side.weights) for side in (yes, no))
    return float(1 - of_yes + of_no)


def _kinds(marked: dict[str, Pixels], earlier: Classes) -> tuple[Classes, tuple[ColourScore, ...]]:
    """The model goes on naming the lesions, unless the examples bring a name of their own."""
    if set(map(class_key, marked)) <= {_ANY_LESION, *map(class_key, earlier.diseases)}:
        return earlier, ()
    classes = Classes((*earlier.names[: earlier.first_disease], *marked))
    if problem := classes_problem(classes.names):
        raise LeafgaugeError(f"No model can have these classes: {problem}. Change the name.")
    if len(marked) > MAX_KINDS:
        raise LeafgaugeError(f"The examples name {len(marked)} kinds of lesion. The limit is {MAX_KINDS}.")
    if len(marked) == 1:
        return classes, ()
    for one, other in combinations(marked.items(), 2):
        _check_distinct(*one, *other)
    equal = {name: pixels.weighing(1) for name, pixels in marked.items()}
    others = {name: joined(pixels for other, pixels in equal.items() if other != name) for name in equal}
    return classes, tuple(fit_look(equal[name], others[name]) for name in equal)
