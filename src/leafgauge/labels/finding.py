"""Recognising the format of one split's labels, and pairing them with its photos."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.folders import MARKER_PREFIX, claimed_paths
from leafgauge.labels.class_file import CLASS_FILE, read_json
from leafgauge.labels.class_lists import NAME_LISTS, listed_names, nearest
from leafgauge.labels.coco_file import coco_classes, coco_ids, coco_outlines, is_coco_labels
from leafgauge.labels.cvat_file import read_cvat
from leafgauge.labels.found_labels import FoundLabels
from leafgauge.labels.labelme_file import LabelMeFile, is_labelme, labelme_outlines
from leafgauge.labels.layout import (
    LABEL_FOLDERS,
    MASK_FOLDERS,
    Place,
    holds_photos,
    is_results_folder,
    split_in,
)
from leafgauge.labels.masks import MASK_SUFFIXES
from leafgauge.labels.pairing import PhotoIndex, files_below, first_of, subfolder, without_suffix
from leafgauge.labels.yolo_file import find_data_file, read_yolo, yolo_names
from leafgauge.photos.find import PHOTO_SUFFIXES

_MASK_BESIDE = "_mask.png"


def find_labels(place: Place) -> FoundLabels:
    """Masks decide where there are any, and outlines then only tell instances apart."""
    is_mixed = place.photos == place.base  # with no images/, the subfolders may hold anything
    files = files_below(place.photos, {*PHOTO_SUFFIXES, ".json", ".txt"}, holds_photos if is_mixed else bool)
    if is_mixed and is_results_folder(place.photos):
        files = {name: path for name, path in files.items() if not name.startswith("overlays/")}
    found = FoundLabels(place, _having(files, *PHOTO_SUFFIXES))
    masks = _mask_files(found)
    index = PhotoIndex(list(found.photos))
    if masks:
        found.masks, spare = index.pair(masks)
        found.strays += map(str, spare)
        _add_instance_outlines(found, index)
        return found
    folders = [folder for name in LABEL_FOLDERS if (folder := place.twin(name))]
    labels = [files, *(files_below(folder, {".json", ".txt"}) for folder in folders)]
    found.folders += [folder for folder, held in zip(folders, labels[1:], strict=True) if held]
    lists = _list_files(place)
    for held in labels:
        _add_labelme(found, index, _having(held, ".json"), lists)
        _add_yolo(found, index, _having(held, ".txt"), is_beside=held is files)
    for path, is_shared in lists.items():
        (_add_coco if path.suffix.lower() == ".json" else _add_cvat)(found, index, path, is_shared)
    return found


def _having(files: dict[str, Path], *suffixes: str) -> dict[str, Path]:
    return {name: path for name, path in files.items() if name.lower().endswith(suffixes)}


def _mask_files(found: FoundLabels) -> dict[str, Path]:
    for name in (*MASK_FOLDERS, *LABEL_FOLDERS):
        folder = found.place.twin(name)
        is_a_models = folder and name == "masks" and any(map(is_results_folder, _owners(folder)))
        if folder and not is_a_models and (masks := files_below(folder, MASK_SUFFIXES)):
            # Photos beside their outlines are no masks.
            if name in MASK_FOLDERS or not (_having(masks, ".jpg", ".jpeg") or _has_outlines(folder)):
                found.folders.append(folder)
                return masks
    masks = _having(found.photos, _MASK_BESIDE)
    found.photos = {name: path for name, path in found.photos.items() if name not in masks}
    return masks


def _owners(masks: Path) -> set[Path]:
    """The folders whose masks/ this is, also by way of a link."""
    own = masks if masks.name.lower() == "masks" else masks.parent
    return {own.parent, own.resolve().parent}


def _has_outlines(folder: Path) -> bool:
    return any(path.name.lower() != CLASS_FILE for path in files_below(folder, {".json"}).values())


def _add_instance_outlines(found: FoundLabels, index: PhotoIndex) -> None:
    for path in _documents(found.place.base):
        if path.suffix.lower() == ".json" and _is_for(path, found.place):
            _add_coco(
                found, index, path, is_shared=found.place.base == found.place.root and bool(found.place.split)
            )
    found.refused.clear()  # the masks say what the boxes can't
    found.outlines = {name: outlines for name, outlines in found.outlines.items() if outlines.labels}
    if folder := found.place.twin("labelme"):
        files, _ = index.pair(files_below(folder, {".json"}))
        found.outlines |= {name: LabelMeFile(path=path) for name, path in files.items()}
        found.folders.append(folder)


def _list_files(place: Place) -> dict[Path, bool]:
    """The files that may each label many photos, and whether other splits share them."""
    lists = {}
    for home in dict.fromkeys([place.photos, *place.homes]):
        for folder in filter(None, [home, subfolder(home, "annotations")]):
            is_outside = bool(place.split) and home == place.root
            for path in _documents(folder):
                if not is_outside or _is_for(path, place):
                    lists[path] = is_outside and split_in(path.stem) is None
    # COCO's own layout keeps other tasks' labels beside the instances.
    return {path: is_shared for path, is_shared in lists.items() if "keypoints" not in path.name}


def _is_for(path: Path, place: Place) -> bool:
    return (
        place.split is None
        or place.base != place.root != path.parent
        or split_in(path.stem) in (None, place.split)
    )


def _documents(folder: Path) -> Iterator[Path]:
    passed_over = {CLASS_FILE} | claimed_paths(folder / f"{MARKER_PREFIX}evaluate")
    files = files_below(folder, {".json", ".xml"}, lambda _: False)
    return (path for name, path in files.items() if name.lower() not in passed_over)


def _add_labelme(
    found: FoundLabels, index: PhotoIndex, files: dict[str, Path], lists: dict[Path, bool]
) -> None:
    """Takes what turns out to be LabelMe's out of `lists`."""
    for relative, path in files.items():
        name = index.owner(relative)
        try:
            content = read_json(path)
            if not is_labelme(content):
                continue
            lists.pop(path, None)
            outlines = labelme_outlines(content, path)
        except LeafgaugeError as error:
            if name:
                lists.pop(path, None)
                found.refused[name] = str(error)
            elif path not in lists:
                found.notes.append(f"Left out: {error}")
            continue
        name = name or _named_inside(content, outlines, relative, index)
        if not name and content.get("imageData"):
            suffix = ".jpg" if str(content["imageData"]).startswith("/9j/") else ".png"  # JPEG in base64
            name = without_suffix(relative) + suffix
            found.photos.setdefault(name, path)
        if name:
            found.add(name, outlines)
        else:
            found.strays.append(str(path))


def _named_inside(
    content: dict[str, Any], outlines: LabelMeFile, relative: str, index: PhotoIndex
) -> str | None:
    """A renamed file's `imagePath` may be stale, so a photo inside the file comes before it."""
    if content.get("imageData") and not index.twins(relative):
        return None
    folder, file_name = relative.rpartition("/")[0], outlines.entry.replace("\\", "/").rpartition("/")[2]
    return index.find(f"{folder}/{file_name}".lstrip("/"))


def _add_yolo(found: FoundLabels, index: PhotoIndex, files: dict[str, Path], *, is_beside: bool) -> None:
    files = {name: path for name, path in files.items() if path.name.lower() not in NAME_LISTS}
    if not any(map(index.owner, files)):
        return
    place = found.place
    if data_file := find_data_file(place.homes):
        names = yolo_names(*data_file)
    elif name_list := nearest([*found.folders, place.photos, *place.homes], *NAME_LISTS):
        names = dict(enumerate(listed_names(name_list)))
    elif is_beside:  # with nothing that speaks of YOLO, these are someone's notes
        return
    else:
        names = {0: "lesion"}
    paired, spare = index.pair(files)
    found.strays += [] if is_beside else map(str, spare)
    found.declared += names.values()
    for name, path in paired.items():
        try:
            outlines = read_yolo(path, names)
        except LeafgaugeError as error:
            if "which has no name" in str(error):  # leaving it out would hide a whole class
                raise
            found.refused[name] = str(error)
        else:
            found.add(name, outlines)


def _add_coco(found: FoundLabels, index: PhotoIndex, path: Path, is_shared: bool) -> None:
    content = read_json(path)
    if not is_coco_labels(content):
        return
    ids = coco_ids(content, path)
    listed = [replace(item, split=split_in(path.stem)) for item in coco_outlines(content, ids)]
    found.add_listed(listed, index, is_shared=is_shared)
    found.coco_ids.append(ids)
    found.declared += coco_classes(content)
    boxed = {item.entry for item in listed if item.has_bare_boxes}
    for name, outlines in found.outlines.items():
        if outlines.path == path and outlines.entry in boxed:
            found.refused[name] = (
                f"{path} gives {name} a box without a segmentation, and a box has no true area. "
                "Export COCO segmentation, not detection."
            )


def _add_cvat(found: FoundLabels, index: PhotoIndex, path: Path, is_shared: bool) -> None:
    if (content := read_cvat(path)) is None:
        return
    listed = [replace(item, split=item.split or split_in(path.stem)) for item in content[0]]
    found.add_listed(listed, index, is_shared=is_shared)
    found.declared += content[1]
    lined = {item.entry: item.passed_over[0] for item in listed if item.passed_over}
    names = [name for name, item in found.outlines.items() if item.path == path and item.entry in lined]
    for name in names:
        if not found.outlines[name].labels:  # it would pass for healthy
            kind = lined[found.outlines[name].entry]
            found.refused[name] = f"{path} marks {name} only with a {kind}, which has no area. Outline it."
    if kept := [name for name in names if name not in found.refused]:
        found.notes.append(
            f"{path}: lines and points have no area, and are passed over in {first_of(kept, 5)}."
        )
