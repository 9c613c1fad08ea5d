"""The splits of a set whose photos all lie together, where a file says which belongs to which."""

from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.classes.tool_lists import listed_names
from leafgauge.labels.formats.yolo import find_data_file
from leafgauge.labels.reading.found_labels import FoundLabels
from leafgauge.labels.reading.layout import SPLITS, photo_folder_in, split_named
from leafgauge.labels.reading.photo_index import PhotoIndex, files_below, name_key, subfolder


def listed_splits(found: FoundLabels) -> dict[str, str]:
    """Return the split that the set's lists give each photo, or nothing if all fall in one split."""
    splits = _listed_splits(found)
    return splits if len({splits.get(name, "train") for name in found.masks or found.outlines}) > 1 else {}


def _listed_splits(found: FoundLabels) -> dict[str, str]:
    by_part = {start: split for start in found.parts if (split := split_named(start.split("/")[-3]))}
    if by_part:  # The folders name the split, as in rust/train/images.
        return {name: split for name in found.photos if (split := by_part.get(photo_folder_in(name) or ""))}
    if found.masks:
        sets = subfolder(found.place.root, "imagesets")
        lists = files_below(folder, {".txt"}) if sets and (folder := subfolder(sets, "segmentation")) else {}
        members = {
            split: _listed(path, found) for path in lists.values() if (split := split_named(path.stem))
        }
    elif any(outlines.format == "YOLO" for outlines in found.outlines.values()):
        members = _yolo_members(found)
    else:
        return {name: outlines.split for name, outlines in found.outlines.items() if outlines.split}
    # Giving both the same list is the usual way to say that there is no split.
    if members.get("train") == members.get("val"):
        members.pop("val", None)
    # A photo on two lists goes to the later split, so that it is never both trained on and scored.
    return {name: split for split in SPLITS for name in members.get(split, ())}


def _yolo_members(found: FoundLabels) -> dict[str, set[str]]:
    path, content = find_data_file([found.place.root]) or (found.place.root, {})
    members: dict[str, set[str]] = {}
    for split in SPLITS:
        given = content.get(split, [])
        for entry in given if isinstance(given, list) else [given]:
            if not isinstance(entry, str):
                raise LeafgaugeError(f"{path}: '{split}' should be a folder or a text file of photos.")
            members.setdefault(split, set()).update(_yolo_entry(name_key(entry).rstrip("/"), found))
    return members


def _yolo_entry(entry: str, found: FoundLabels) -> set[str]:
    """Return the photos that a split's entry in data.yaml names.

    The entry is often a path on another machine, so only its end is compared with what is here.
    """
    if entry.endswith(".txt"):
        lists = files_below(found.place.root, {".txt"}, lambda _: False)
        own = [path for name, path in lists.items() if name_key(name) == entry.rpartition("/")[2]]
        return _listed(own[0], found) if own else set()
    below = f"/{entry}/".rpartition(f"/{name_key(found.place.photos.name)}/")
    return {name for name in found.photos if name_key(name).startswith(below[2])} if below[1] else set()


def _listed(path: Path, found: FoundLabels) -> set[str]:
    return set(filter(None, map(PhotoIndex(list(found.photos)).find, listed_names(path))))
