"""Recognising the format of one split's labels."""

from collections.abc import Collection, Iterator
from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.folders import MARKER_PREFIX, claimed_paths
from leafgauge.core.number_maps import LEAF_MASKS
from leafgauge.labels.classes.class_file import CLASS_FILE
from leafgauge.labels.classes.tool_lists import MASK_LISTS, NAME_LISTS, nearest
from leafgauge.labels.formats.labelme import LabelMeFile
from leafgauge.labels.formats.leaf_masks import LeafMaskFile
from leafgauge.labels.formats.masks import MASK_SUFFIXES
from leafgauge.labels.formats.yolo import DATA_FILE
from leafgauge.labels.reading.found_labels import FoundLabels
from leafgauge.labels.reading.layout import (
    LABEL_FOLDERS,
    MASK_FOLDERS,
    SplitFolders,
    holds_photos,
    is_results_folder,
    photo_folder_in,
    split_in,
)
from leafgauge.labels.reading.outline_files import add_cvat, add_json, add_labelme, add_yolo
from leafgauge.labels.reading.photo_index import PhotoIndex, files_below, subfolder
from leafgauge.photos.file_types import PHOTO_SUFFIXES

_MASK_BESIDE = ("_mask.png", "_pseudo.png", "_simple segmentation.png")


def find_labels(place: SplitFolders) -> FoundLabels:
    """Find a split's photos and labels.

    If there are masks, they decide each pixel's class, and any outlines only tell instances apart.
    """
    # Without an images/ folder, photos and labels may lie side by side.
    is_mixed = place.photos == place.base
    files = files_below(place.photos, {*PHOTO_SUFFIXES, ".json", ".txt"}, holds_photos if is_mixed else bool)
    found = FoundLabels(place, _having(files, *PHOTO_SUFFIXES))
    found.parts = _parts(found) if is_mixed else {}
    masks = _mask_files(found)
    index = PhotoIndex(list(found.photos))
    if masks:
        found.masks, spare = index.pair(masks)
        found.strays += map(str, spare)
        _add_instance_outlines(found, index)
        return found
    labels = [files]
    for name in LABEL_FOLDERS:
        folders = _twins(found, name)
        if held := _files_in(folders, {".json", ".txt"}):
            labels.append(held)
            found.folders += folders.values()
    lists = _list_files(place)
    for held in labels:
        add_labelme(found, index, _having(held, ".json"), lists)
        add_yolo(found, index, _having(held, ".txt"), is_beside=held is files)
    for path, is_shared in lists.items():
        (add_json if path.suffix.lower() == ".json" else add_cvat)(found, index, path, is_shared)
    return found


def _having(files: dict[str, Path], *suffixes: str) -> dict[str, Path]:
    return {name: path for name, path in files.items() if name.lower().endswith(suffixes)}


def _parts(found: FoundLabels) -> dict[str, Path]:
    parts = {
        start: path.parents[name.count("/") - start.count("/") + 1]
        for name, path in found.photos.items()
        if (start := photo_folder_in(name))
    }
    lists = [nearest([part], CLASS_FILE, DATA_FILE, *MASK_LISTS, *NAME_LISTS) for part in parts.values()]
    if len({path and path.read_bytes() for path in lists}) > 1:
        raise LeafgaugeError(
            f"{next(filter(None, lists))} names the classes of its own folder only, and those beside it "
            "differ. Give them all the same list of classes, or use one folder at a time."
        )
    return parts


def _twins(found: FoundLabels, name: str) -> dict[str, Path]:
    """Return the label folders called `name`, keyed by the path prefix of the photos that they label."""
    if folder := found.place.twin(name):
        return {"": folder}
    return {start: folder for start, part in found.parts.items() if (folder := subfolder(part, name))}


def _files_in(folders: dict[str, Path], suffixes: Collection[str]) -> dict[str, Path]:
    return {
        start + name: path
        for start, folder in folders.items()
        for name, path in files_below(folder, suffixes).items()
    }


def _mask_files(found: FoundLabels) -> dict[str, Path]:
    for name in (*MASK_FOLDERS, *LABEL_FOLDERS):
        folders = {start: folder for start, folder in _twins(found, name).items() if not _is_a_models(folder)}
        masks = _files_in(folders, MASK_SUFFIXES)
        # A folder such as labels/ may hold photos beside their outline files, and those are not masks.
        if masks and (
            name in MASK_FOLDERS
            or not (_having(masks, ".jpg", ".jpeg") or any(map(_has_outlines, folders.values())))
        ):
            found.folders += folders.values()
            return masks
    masks = _having(found.photos, *_MASK_BESIDE)
    found.photos = {name: path for name, path in found.photos.items() if name not in masks}
    return masks


def _is_a_models(masks: Path) -> bool:
    """Whether a model drew these masks: the folder is in the masks/ of a results folder, or links there."""
    real = masks.resolve()
    return any(path.name == "masks" and is_results_folder(path.parent) for path in (real, *real.parents))


def _has_outlines(folder: Path) -> bool:
    return any(path.name.lower() != CLASS_FILE for path in files_below(folder, {".json"}).values())


def _add_instance_outlines(found: FoundLabels, index: PhotoIndex) -> None:
    for path, is_shared in _list_files(found.place).items():
        if path.suffix.lower() == ".json" and path.parent == found.place.base:
            add_json(found, index, path, is_shared)
    found.refused.clear()  # Bare boxes do no harm here, since the masks give the areas.
    found.outlines = {name: outlines for name, outlines in found.outlines.items() if outlines.labels}
    if folder := found.place.twin(LEAF_MASKS):
        files, _ = index.pair(files_below(folder, {".png"}))
        found.outlines |= {name: LeafMaskFile(path=path) for name, path in files.items()}
        found.folders.append(folder)
    if folder := found.place.twin("labelme"):
        files, _ = index.pair(files_below(folder, {".json"}))
        found.outlines |= {name: LabelMeFile(path=path) for name, path in files.items()}
        found.folders.append(folder)


def _list_files(place: SplitFolders) -> dict[Path, bool]:
    """Return the files that may each label many photos, each with whether other splits share it."""
    lists = {}
    for home in dict.fromkeys([place.photos, *place.homes]):
        for folder in filter(None, [home, subfolder(home, "annotations")]):
            is_outside = bool(place.split) and home == place.root
            for path in _documents(folder):
                if not is_outside or split_in(path.stem) in (None, place.split):
                    lists[path] = is_outside and split_in(path.stem) is None
    # COCO's own layout keeps other tasks' labels beside the instances.
    return {path: is_shared for path, is_shared in lists.items() if "keypoints" not in path.name}


def _documents(folder: Path) -> Iterator[Path]:
    passed_over = {CLASS_FILE} | claimed_paths(folder / f"{MARKER_PREFIX}evaluate")
    files = files_below(folder, {".json", ".xml"}, lambda _: False)
    return (path for name, path in files.items() if name.lower() not in passed_over)
