"""Working out the classes from the masks themselves, when no file names them."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from leafgauge.core.classes import UNMARKED, Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.threads import in_threads
from leafgauge.labels.classes.class_file import (
    CLASS_FILE,
    COLOUR,
    EXAMPLE,
    Legend,
    legend_of,
    renamed_values,
    value_text,
)
from leafgauge.labels.classes.leaf_value import is_all_leaf, leaf_class
from leafgauge.labels.classes.renames import IGNORE, Renames
from leafgauge.labels.formats.masks import VOC_VOID, mask_values, opened_mask, values_in
from leafgauge.labels.formats.two_tone_masks import WHITE, is_black_and_white, is_jpeg
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.labels.reading.photo_index import first_of

_MAX_VALUES = 32  # A file with more values than this is a smoothed mask, or no mask at all.
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class _Survey:
    path: Path
    ranks: dict[int, int]  # Each value in the mask, with its palette index (0 without a palette).
    # For each value, its border with other marked values minus its border with 0, in pixels.
    inland: Counter[int]
    is_jpeg: bool


def unnamed_legend(
    paths: Sequence[Path],
    photos_with: Callable[[Legend], list[LabelledPhoto]],
    folder: Path,
    renames: Renames,
    *,
    only_copied: bool,
) -> tuple[Legend, str]:
    """Return the legend, and a note that says what was assumed.

    A value that lies inside another may be a lesion on its leaf, or the core of a lesion in its halo. If the
    photos don't show which, the set is refused, unless it is only being converted (`only_copied`).
    """
    surveys = list(in_threads(_survey, paths))
    ranks = {value: rank for survey in surveys for value, rank in survey.ranks.items()}
    values = sorted(ranks.keys() - {0}, key=lambda value: (ranks[value], value))
    class_file, void = folder / CLASS_FILE, _void_values(surveys, ranks)
    values = [value for value in values if value not in void]

    def renamed(names: dict[int, str]) -> Legend:
        names = names | dict.fromkeys(void, IGNORE)
        return legend_of(((value_text(value), name) for value, name in names.items()), class_file, renames)

    if named := renamed_values(renames):
        if _are_palette_indices(named, values, ranks):
            values, void = (sorted({ranks[value] for value in some}) for some in (values, void))
        _check_values_met(named, values, void)
        names = {0: "background"} | {v: _class_name(v) if len(values) > 1 else "lesion" for v in values}
        if 0 in named and len(values) == 1 and renames.applied("", "0") not in ("background", "unlabelled"):
            names[values[0]] = "background"
        legend = renamed(names)
        meanings = (
            f"{value_text(v)} as {n!r}" for v, n in zip(legend.values, legend.classes.names, strict=True)
        )
        return legend, f"There is no {CLASS_FILE}. The masks are read with {', '.join(meanings)}."

    def with_void(legend: Legend) -> list[LabelledPhoto]:
        return photos_with(replace(legend, further=dict.fromkeys(void, UNMARKED), is_vouched_for=True))

    legend, note = _guessed(surveys, values, with_void, class_file, only_copied or bool(renames))
    names = dict(zip(legend.values, legend.classes.names, strict=True))
    if void:
        note += " 255 is read as not marked."
    return renamed(names), note


def _are_palette_indices(named: list[int], values: list[int], ranks: dict[int, int]) -> bool:
    """Whether the user named the classes of palette masks by their indices rather than their colours."""
    return 0 < max(named) < COLOUR and set(named).isdisjoint(values) and all(ranks[value] for value in values)


def _check_values_met(named: list[int], values: list[int], void: list[int]) -> None:
    """Refuse a named value that no mask holds, if the masks also hold one that was not named.

    Either alone is ordinary, since a class may be missing from a split. Together they mean a typing error.
    """
    absent = [value for value in named if value not in (0, *values, *void)]
    if absent and set(values) - set(named):
        raise LeafgaugeError(
            f"--class names {value_text(absent[0])}, which the masks don't hold. "
            f"They hold {first_of(map(value_text, values), 8)}."
        )


def _void_values(surveys: list[_Survey], ranks: dict[int, int]) -> list[int]:
    """Return the values that mean "not labelled".

    Pascal VOC uses 255 for this, beside class numbers that count up from 1.
    """
    numbers = {value: rank or value for value, rank in ranks.items() if value}
    void = [value for value, number in numbers.items() if number == WHITE or value == VOC_VOID]
    classes = numbers.keys() - set(void)
    is_beside = any(survey.ranks.keys() & classes and survey.ranks.keys() & set(void) for survey in surveys)
    are_numbers = VOC_VOID in void or all(numbers[value] <= _MAX_VALUES for value in classes)
    return void if is_beside and are_numbers else []


def _guessed(
    surveys: list[_Survey],
    values: list[int],
    photos_with: Callable[[Legend], list[LabelledPhoto]],
    class_file: Path,
    takes_any: bool,
) -> tuple[Legend, str]:
    if len(values) <= 1:
        legend = Legend(Classes(("unlabelled", "lesion")), (0, *(values or [WHITE])), class_file)
        shown = value_text(legend.values[1])
        note = f"There is no {CLASS_FILE}, so {shown} in the masks is read as 'lesion'."
        doubt = " It covers green tissue, so the masks may mark whole leaves and no lesions."
        return legend, note + doubt if is_all_leaf(photos_with(legend)) else note

    is_mixed = any(survey.is_jpeg for survey in surveys) or set(values) == {1, WHITE}
    if len(values) > _MAX_VALUES or is_mixed:
        raise _unexplained(surveys, values, class_file)
    lesions = Legend(Classes(("unlabelled", *map(_class_name, values))), (0, *values), class_file)
    if (index := leaf_class(photos_with(lesions))) and _is_in_nearly_all(lesions.values[index], surveys):
        return _with_leaf(lesions.values[index], values, class_file)
    if not takes_any and any(sum(survey.inland[value] for survey in surveys) > 0 for value in values):
        raise _unexplained(surveys, values, class_file)
    return lesions, (
        f"There is no {CLASS_FILE}, so {first_of(map(value_text, values), 8)} in the masks are read as kinds "
        f"of lesion, called {first_of(lesions.classes.diseases, 2)}. Name them, and 'leaf' if it is among "
        f"them, as in {EXAMPLE}."
    )


def _class_name(value: int) -> str:
    return f"class_{value_text(value).lstrip('#')}"


def _is_in_nearly_all(value: int, surveys: list[_Survey]) -> bool:
    marked = [survey for survey in surveys if survey.ranks.keys() - {0}]
    return sum(value in survey.ranks for survey in marked) >= _NEARLY_ALL * len(marked)


def _with_leaf(leaf: int, values: list[int], class_file: Path) -> tuple[Legend, str]:
    others = [value for value in values if value != leaf]
    names = ["lesion"] if len(others) == 1 else [*map(_class_name, others)]
    return Legend(Classes(("background", "leaf", *names)), (0, leaf, *others), class_file), (
        f"There is no {CLASS_FILE}. In the masks, {value_text(leaf)} lies on green tissue around the rest, "
        f"so it is read as 'leaf', and {first_of(map(value_text, others), 8)} as "
        f"{first_of(map(repr, names), 8)}."
    )


def _unexplained(surveys: list[_Survey], values: list[int], class_file: Path) -> LeafgaugeError:
    richest = max(surveys, key=lambda survey: len(survey.ranks))
    example = json.dumps({"0": "background"} | {value_text(value): "?" for value in values[:8]})
    return LeafgaugeError(
        f"The masks, such as {richest.path}, hold {first_of(map(value_text, values), 8)}, and nothing says "
        f"what each stands for. Write {class_file} with 'leaf' or a disease for each ?: {example}. "
        f"Or name each as in --class '{value_text(values[0])}=leaf'."
    )


def _survey(path: Path) -> _Survey:
    with opened_mask(path) as image:
        values = mask_values(image, path, None)
        indices = np.asarray(image) if image.mode == "P" else None
        present = values_in(values)
        if len(present) > 2 and is_black_and_white(values, present):
            present = [0, WHITE]
        if len(present) > _MAX_VALUES:
            raise LeafgaugeError(
                f"{path} holds {len(present)} different values, too many to be classes. "
                "Save the mask without smoothing."
            )
        ranks = dict.fromkeys(present, 0)
        if indices is not None and present[-1] >= COLOUR:
            ranks = {value: int(indices.flat[np.argmax(values == value)]) for value in present}
        return _Survey(path, ranks, _inland(values, present), is_jpeg(image))


def _inland(values: np.ndarray, present: list[int]) -> Counter[int]:
    lead: Counter[int] = Counter()
    if len(set(present) - {0}) > 1:
        is_edge = values[:, 1:] != values[:, :-1]
        left, right = values[:, :-1][is_edge], values[:, 1:][is_edge]
        for value in present:
            neighbours = np.concatenate([right[left == value], left[right == value]])
            lead[value] = 2 * int(np.count_nonzero(neighbours)) - len(neighbours)
    return lead
