"""Scored photos that the set's own training photos repeat."""

from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.dataset import Dataset, read_dataset


def repeated_in_training(dataset: Dataset) -> set[Path]:
    """Return the photos that repeat a training photo, even if saved again, resized, turned or mirrored."""
    if dataset.scored_split == "all":
        return set()
    try:
        classes = dataset.legend.renames.new_names
        whole = dataset if dataset.train else read_dataset(dataset.path, classes=classes)
    except LeafgaugeError:  # A fault in train/ is no reason not to score.
        return set()
    training = {photo.photo_path for photo in whole.train}
    groups = ({photo.photo_path for photo in group} for group in whole.near_duplicates if training)
    return {path for group in groups if group & training for path in group - training}
