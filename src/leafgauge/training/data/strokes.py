"""Training on masks that hold only strokes, and so don't show the leaves' size."""

from dataclasses import replace
from functools import cache

import numpy as np

from leafgauge.inference.model import Model, load_model
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.labels.sample import Sample, is_mostly_unmarked
from leafgauge.model_folder.catalog import DEFAULT_MODEL


def outlined_sample(photo: LabelledPhoto, *, instances: bool = False) -> Sample:
    """Load a sample, filling the class map between its strokes with the default model's leaves.

    Those leaves only set the working scale. They stay unmarked, so no loss counts them.
    """
    sample = photo.load(instances)
    if sample.unmarked is None or not (photo.legend.classes.has_leaf and is_mostly_unmarked(sample.unmarked)):
        return sample
    is_leaf = _default_model().predict(sample.photo).class_map > 0
    if not is_leaf.any():
        return sample
    return replace(sample, class_map=np.where(sample.unmarked, is_leaf.view(np.uint8), sample.class_map))


def outlined_class_map(photo: LabelledPhoto) -> np.ndarray:
    """Return the class map of `outlined_sample`, decoding the photo only if that is needed."""
    class_map, _, unmarked = photo.planes(instances=False)
    return outlined_sample(photo).class_map if is_mostly_unmarked(unmarked) else class_map


@cache
def _default_model() -> Model:
    return load_model(DEFAULT_MODEL)
