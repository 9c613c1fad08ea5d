"""Pairing the files of each outline format with a split's photos."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.classes.class_file import read_json
from leafgauge.labels.classes.tool_lists import NAME_LISTS, listed_names, nearest
from leafgauge.labels.formats.coco import coco_classes, coco_ids, coco_outlines, is_coco_labels
from leafgauge.labels.formats.cvat import read_cvat
from leafgauge.labels.formats.label_studio import is_label_studio, label_studio_outlines
from leafgauge.labels.formats.labelme import LabelMeFile, is_labelme, labelme_outlines
from leafgauge.labels.formats.via import via_images, via_outlines
from leafgauge.labels.formats.yolo import UnnamedClassError, find_data_file, read_yolo, yolo_names
from leafgauge.labels.polygons import PolygonOutlines
from leafgauge.labels.reading.found_labels import FoundLabels
from leafgauge.labels.reading.layout import split_in
from leafgauge.labels.reading.photo_index import PhotoIndex, first_of, without_suffix
from leafgauge.labels.shapes import MALFORMED


def add_labelme(
    found: FoundLabels, index: PhotoIndex, files: dict[str, Path], lists: dict[Path, bool]
) -> None:
    """Add the LabelMe files among `files`, and remove them from `lists` so that they aren't read twice."""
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
            # A JPEG starts with /9j/ in base64.
            suffix = ".jpg" if str(content["imageData"]).startswith("/9j/") else ".png"
            name = without_suffix(relative) + suffix
            found.photos.setdefault(name, path)
        if name:
            found.add(name, outlines)
        else:
            found.strays.append(str(path))


def _named_inside(
    content: dict[str, Any], outlines: LabelMeFile, relative: str, index: PhotoIndex
) -> str | None:
    """Find the photo that a LabelMe file's `imagePath` names.

    That path is stale in a renamed file, so a photo embedded in the file is preferred.
    """
    if content.get("imageData") and not index.twins(relative):
        return None
    folder, file_name = relative.rpartition("/")[0], outlines.entry.replace("\\", "/").rpartition("/")[2]
    return index.find(f"{folder}/{file_name}".lstrip("/"))


def add_yolo(found: FoundLabels, index: PhotoIndex, files: dict[str, Path], *, is_beside: bool) -> None:
    files = {name: path for name, path in files.items() if path.name.lower() not in NAME_LISTS}
    if not any(map(index.owner, files)):
        return
    place = found.place
    if data_file := find_data_file(found.homes):
        names = yolo_names(*data_file)
    elif name_list := nearest([*found.folders, place.photos, *found.homes], *NAME_LISTS):
        names = dict(enumerate(listed_names(name_list)))
    elif is_beside:  # Without a list of classes, text files beside the photos are just someone's notes.
        return
    else:
        names = {0: "lesion"}
    paired, spare = index.pair(files)
    found.strays += [] if is_beside else map(str, spare)
    found.declared += names.values()
    for name, path in paired.items():
        try:
            outlines = read_yolo(path, names)
        except UnnamedClassError:
            raise
        except LeafgaugeError as error:
            found.refused[name] = str(error)
        else:
            found.add(name, outlines)


def add_json(found: FoundLabels, index: PhotoIndex, path: Path, is_shared: bool) -> None:
    """Add a JSON file that labels many photos: COCO, Label Studio or VIA."""
    content = read_json(path)
    if is_coco_labels(content):
        _add_coco(found, index, content, path, is_shared)
    else:
        _add_polygons(found, index, content, path, is_shared)


def _add_polygons(found: FoundLabels, index: PhotoIndex, content: Any, path: Path, is_shared: bool) -> None:
    try:
        is_studio = is_label_studio(content)
        listed = (
            label_studio_outlines(content, path) if is_studio else via_outlines(via_images(content), path)
        )
    except MALFORMED as error:
        raise LeafgaugeError(f"{path} can't be read ({error!s:.160}). Export it again.") from None
    found.add_listed(
        (replace(item, split=split_in(path.stem)) for item in listed), index, is_shared=is_shared
    )
    for name, outlines in found.outlines.items():
        if isinstance(outlines, PolygonOutlines) and outlines.fault:
            found.refused[name] = f"{outlines.path} can't be used for {name}: {outlines.fault:.160}."


def _add_coco(found: FoundLabels, index: PhotoIndex, content: Any, path: Path, is_shared: bool) -> None:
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


def add_cvat(found: FoundLabels, index: PhotoIndex, path: Path, is_shared: bool) -> None:
    if (content := read_cvat(path)) is None:
        return
    listed = [replace(item, split=item.split or split_in(path.stem)) for item in content[0]]
    found.add_listed(listed, index, is_shared=is_shared)
    found.declared += content[1]
    lined = {item.entry: item.passed_over[0] for item in listed if item.passed_over}
    names = [name for name, item in found.outlines.items() if item.path == path and item.entry in lined]
    for name in names:
        if not found.outlines[name].labels:  # The photo would otherwise pass for healthy.
            kind = lined[found.outlines[name].entry]
            found.refused[name] = f"{path} marks {name} only with a {kind}, which has no area. Outline it."
    if kept := [name for name in names if name not in found.refused]:
        found.notes.append(
            f"{path}: lines and points have no area, and are passed over in {first_of(kept, 5)}."
        )
