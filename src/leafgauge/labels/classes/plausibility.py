"""Catching legends that can't be right, such as one that swaps lesion and background."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from leafgauge.core.class_names import class_key
from leafgauge.core.classes import UNMARKED
from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.classes.class_file import Legend
from leafgauge.labels.classes.leaf_value import leaf_class
from leafgauge.labels.formats.masks import looks_swapped, read_mask, swapped
from leafgauge.labels.formats.two_tone_masks import WHITE
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.labels.shapes import Outlines

_SAMPLED_MASKS = 8


def fitted_to_masks(legend: Legend, paths: Sequence[Path]) -> Legend:
    """Check a legend against a few masks, and refuse it if most of them would be nearly all lesion.

    If one mask has 255 beside its lesions, the returned legend reads 255 as unmarked in every mask.
    """
    sample, read, odd = paths[:: max(1, len(paths) // _SAMPLED_MASKS)], 0, []
    for path in sample:
        with suppress(LeafgaugeError):  # A damaged mask is reported later, when it is loaded.
            class_map = read_mask(path, replace(legend, is_vouched_for=True))
            if len(legend.values) == 2 and WHITE not in legend.indices and class_map.max() == UNMARKED:
                return replace(legend, further=legend.further | {WHITE: UNMARKED})
            read += 1
            if looks_swapped(class_map, legend.classes):
                odd.append(path)
    if 2 * len(odd) > read and not legend.is_vouched_for:
        raise swapped(odd[0], legend)
    return legend


def leaf_read_as_lesion(photos: Sequence[LabelledPhoto], legend: Legend) -> str | None:
    """Return the name of a disease class that really seems to mark the leaf, such as `Blatt`."""
    classes = legend.classes
    named = (name for name in classes.diseases if class_key(name).endswith(("_leaf", "leaves")))
    if (name := next(named, None)) or not photos or len(classes.names) < 3:
        return name
    if classes.has_leaf and not legend.renames:
        return None
    index = leaf_class(photos)
    return classes.names[index] if index and index >= classes.first_disease else None


def check_leaf_outlines(outlines: Sequence[Outlines], legend: Legend) -> None:
    """Refuse labels in which most diseased photos have no leaf outline.

    Some sets outline `healthy` only on leaves without lesions, which would make all other leaves 100 %
    diseased.
    """
    renames = legend.renames
    names = {label: renames.applied(label) for item in outlines for label in item.labels}
    leaves = {label for label, name in names.items() if name == "leaf"}
    if not leaves or any(class_key(label) == "leaf" or label in renames for label in leaves):
        return
    diseases = set(map(class_key, legend.classes.diseases))
    diseased = [item for item in outlines if any(class_key(names[one]) in diseases for one in item.labels)]
    leafless = [item for item in diseased if not leaves.intersection(item.labels)]
    if 2 * len(leafless) > len(diseased):
        label = min(leaves)
        raise LeafgaugeError(
            f"{label!r} would be the leaf, but most photos with lesions have none, as in {leafless[0].path}. "
            f"Give --class '{label}=background' if only lesions are outlined there, or --class "
            f"'{label}=leaf' if those leaves are diseased all over."
        )
