"""Setting photos aside for validation, without letting a copy of one stay in training."""

import random
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path

import numpy as np

from leafgauge.core.class_names import class_key
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import file_digest
from leafgauge.labels.checks.duplicates import linked_groups
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.labels.reading.csv_files import read_records
from leafgauge.labels.reading.photo_index import PhotoIndex, first_of

GROUPS_FILE = "groups.csv"
VALIDATION_SHARE = 0.2


def related_photos(
    photos: Sequence[LabelledPhoto], listed: list[tuple[str, str]], alike: list[list[str]]
) -> list[list[str]]:
    """Group the photos that must not be parted: identical files, `listed` groups, and look-alikes."""
    paths = {photo.name: photo.photo_path for photo in photos}
    # Roboflow calls the versions that it makes of a.jpg `a_jpg.rf.<hash>.jpg`.
    versions = [(name, ("source", name.partition(".rf.")[0])) for name in paths if ".rf." in name]
    certain = [*_copies(paths), *listed, *versions]
    groups = _joined(list(paths), [*certain, *((name, n) for n, names in enumerate(alike) for name in names)])
    # If all the photos look alike, their looks can't be used to group them.
    return groups if len(groups) > 1 else _joined(list(paths), certain)


def validation_names(groups: list[list[str]], seed: int, folder: Path) -> set[str]:
    """Choose about a fifth of the photos, in whole groups, and never none or all."""
    if len(groups) < 2:
        raise LeafgaugeError(
            f"{folder} needs at least 2 different labelled photos, so that one can be kept for validation. "
            f"It has 1, counting identical files and each group of {GROUPS_FILE} as one."
        )
    random.Random(seed).shuffle(groups)
    wanted = max(1, round(VALIDATION_SHARE * sum(map(len, groups))))
    chosen: set[str] = set()
    for group in groups:
        if abs(len(chosen) + len(group) - wanted) < abs(len(chosen) - wanted):
            chosen.update(group)
    smallest = min(groups, key=len)
    return chosen or set(smallest)


def _copies(photos: dict[str, Path]) -> Iterator[tuple[str, Hashable]]:
    sizes = {name: path.stat().st_size for name, path in photos.items()}
    uses = Counter(sizes.values())
    for name, path in photos.items():
        if uses[sizes[name]] > 1:  # A file whose size is unique can't be a copy, so it isn't read.
            yield name, file_digest(path)


def listed_groups(path: Path | None, names: list[str], left_out: list[str]) -> list[tuple[str, str]]:
    if path is None:
        return []
    index = PhotoIndex([*names, *left_out])
    found = [(index.find(text), text, group) for text, group in read_records(path, "name", "group")]
    unknown = [repr(text) for name, text, _ in found if name is None]
    # An unknown name or an unlisted photo alone is ordinary. Together they mean a misspelt name, whose group
    # would be torn apart.
    if unknown and set(names) - {name for name, _, _ in found}:
        raise LeafgaugeError(f"{path} lists {first_of(unknown)}, which is no photo here. Correct the name.")
    return [(name, key) for name, _, group in found if name and (key := class_key(group))]


def _joined(names: list[str], ties: Sequence[tuple[str, Hashable]]) -> list[list[str]]:
    """Group the names that share a tie, directly or by way of other names."""
    places = {name: place for place, name in enumerate(names)}
    holders: dict[Hashable, int] = {}
    pairs = [(places[name], holders.setdefault(tie, places[name])) for name, tie in ties if name in places]
    first, second = np.array(pairs, int).reshape(-1, 2).T
    return [[names[place] for place in group] for group in linked_groups(first, second, len(names))]
