"""Reading a set's splits, whichever way it lays them out."""

from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.classes.class_file import read_json
from leafgauge.labels.classes.renames import Renames
from leafgauge.labels.formats.unsupported import foreign_format
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.labels.reading.assembling import (
    add_healthy_photos,
    check_listed_once,
    label_turns,
    labelled_photos,
    legends,
)
from leafgauge.labels.reading.format_detection import find_labels
from leafgauge.labels.reading.found_labels import FoundLabels
from leafgauge.labels.reading.layout import (
    SplitFolders,
    corrections_of,
    find_splits,
    is_photo_folder_of_a_set,
    is_results_folder,
)
from leafgauge.labels.reading.photo_index import first_of
from leafgauge.labels.reading.split_lists import listed_splits

UNFINISHED_FILE = ".unfinished-conversion"
SCORED_FIRST = ("val", "test", "train")

Splits = dict[str | None, FoundLabels]


class NoLabelsError(LeafgaugeError):
    """A folder has photos, and nothing that labels them."""


def labelled_splits(path: Path, scored_only: bool, only_copied: bool) -> tuple[Path, Splits, Splits]:
    """Return the set's folder, all the splits that were searched, and those of them that have labels."""
    given, path = path, corrections_of(path) or path
    places = find_splits(path)
    _check_finished(places)
    searched = _searched(places, scored_only)
    found = {
        split: labels
        for split, labels in searched.items()
        if labels.masks or labels.outlines or labels.refused
    }
    if not found:
        if is_photo_folder_of_a_set(given):
            raise NoLabelsError(f"{given} holds only the photos. Give the folder above it, with the labels.")
        raise _no_labels(given, list(searched.values()))
    # A val/ or test/ without labels is an error, or training photos would be scored in its place.
    wanted = searched.get("val") or (searched.get("test") if scored_only else None)
    if wanted and wanted.photos and wanted.place.split not in found and not only_copied:
        raise _no_labels(wanted.place.photos, [wanted])
    check_listed_once(list(found.values()))
    return path, searched, found


def photos_by_split(
    found: Splits, path: Path, only_copied: bool, renames: Renames
) -> tuple[dict[str, list[LabelledPhoto]], bool]:
    """Return each split's labelled photos, and whether the set has splits at all.

    Labels that don't fit their photos are added to their split's `refused`.
    """
    splits = list(found.values())
    turns = [label_turns(labels) for labels in splits]
    named = legends(splits, turns, path, only_copied, renames)
    renames.check_all_met()
    for number, labels in enumerate(splits):
        if add_healthy_photos(labels, named[number]):
            turns[number] = label_turns(labels)
    parts = map(labelled_photos, splits, turns, named)
    photos: dict[str, list[LabelledPhoto]] = {}
    listed = listed_splits(found[None]) if None in found and not found[None].place.split else {}
    for split, part in zip(found, parts, strict=True):
        for photo in part:
            photos.setdefault(split or listed.get(photo.name, "train"), []).append(photo)
    return photos, None not in found or bool(listed)


def _searched(places: dict[str | None, SplitFolders], scored_only: bool) -> Splits:
    """Find the labels of each split that is needed.

    Outlines are read in every split, since only together do they show all the classes.
    """
    searched = {}
    for split in (*SCORED_FIRST, None):
        if split in places:
            searched[split] = found = find_labels(places[split])
            if scored_only and found.masks:
                break
    return {split: searched[split] for split in places if split in searched}


def _check_finished(places: dict[str | None, SplitFolders]) -> None:
    for place in places.values():
        if (place.root / UNFINISHED_FILE).exists():
            raise LeafgaugeError(f"{place.root} is an unfinished conversion. Repeat the convert command.")


def _no_labels(path: Path, searched: list[FoundLabels]) -> LeafgaugeError:
    if is_results_folder(path):
        return LeafgaugeError(
            f"{path} holds results, whose masks are a model's and no labels. "
            "Accept or correct some with 'leafgauge review' first."
        )
    if advice := foreign_format(path):
        return LeafgaugeError(advice)
    if strays := [stray for found in searched for stray in found.strays]:
        return LeafgaugeError(
            f"The label {first_of(strays)} has no photo of that name in {searched[0].place.photos}. "
            "Add the photos, or correct the names."
        )
    if not any(found.photos for found in searched):
        return LeafgaugeError(f"{path} has no photos. Put them in it, or in an images/ folder in it.")
    return NoLabelsError(
        f"{path} has no labels. leafgauge reads a masks/ folder beside images/, the json of COCO, "
        "LabelMe, Label Studio and VIA, YOLO's labels/ folder and CVAT's XML."
    )


def review_notes(folder: Path) -> list[str]:
    """Say how many masks were accepted as a model drew them, since scoring on those flatters that model."""
    record = folder / "review.json"
    match read_json(record) if record.is_file() else None:
        case {"photos": dict(states)}:
            reviews = [state.get("review") for state in states.values() if isinstance(state, dict)]
            if accepted := reviews.count("accepted"):
                return [f"{accepted} of the masks are model-labelled: they were accepted without a change."]
    return []
