"""From the label files found to labelled photos, with a note on whatever is left out."""

from collections.abc import Sequence
from pathlib import Path

from leafgauge.core.class_names import class_key
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.words import count_of
from leafgauge.labels.classes.class_file import CLASS_FILE, Legend, read_legend
from leafgauge.labels.classes.plausibility import check_leaf_outlines, fitted_to_masks, leaf_read_as_lesion
from leafgauge.labels.classes.renames import Renames
from leafgauge.labels.classes.tool_lists import NAME_LISTS, listed_names, mask_legend, nearest, outline_legend
from leafgauge.labels.classes.unnamed_masks import unnamed_legend
from leafgauge.labels.formats.masks import mask_size
from leafgauge.labels.formats.yolo import YoloOutlines
from leafgauge.labels.labelled_photo import LabelledPhoto, photo_header
from leafgauge.labels.reading.canvas_fit import Fit, follow_stored_pixels
from leafgauge.labels.reading.found_labels import FoundLabels
from leafgauge.labels.reading.photo_index import first_of
from leafgauge.photos.orientation import UPRIGHT

_NAMES_SHOWN = 10

Turns = dict[str, tuple[tuple[int, int], int]]


def label_turns(found: FoundLabels) -> Turns:
    """Return each photo's size, and the EXIF turn that lays its labels on it.

    Photos whose labels don't fit are added to `found.refused` instead.
    """
    fits = {}
    for name, photo_path in found.photos.items():
        mask, outlines = found.masks.get(name), None if found.masks else found.outlines.get(name)
        try:
            if mask:
                fits[name] = Fit(mask, mask_size(mask), *photo_header(photo_path))
            elif outlines and name not in found.refused:
                header = photo_header(photo_path)
                fits[name] = Fit(outlines.path, outlines.stated_wh, *header, outlines.is_stretched)
        except LeafgaugeError as error:
            found.refused[name] = str(error)
    habits = follow_stored_pixels(list(fits.values()))
    usable = {}
    for name, fit in fits.items():
        turns = fit.turns()
        if len(turns) == 2 and len(habits) < 2:
            turns = {fit.orientation if True in habits else UPRIGHT}
        if len(turns) == 1:
            usable[name] = fit.photo_wh, turns.pop()
        else:
            found.refused[name] = _misfit(fit, found.photos[name])
    if len(found.refused) > len(usable):  # If most files fail, the whole set is at fault.
        first, *others = found.refused.values()
        raise LeafgaugeError(f"{first} {len(others)} more can't be used either." if others else first)
    return usable


def _misfit(fit: Fit, photo_path: Path) -> str:
    if fit.turns():
        return (
            f"{fit.label_path} fits {photo_path} both before and after its EXIF rotation, and the set has "
            "labels of each kind. Save the photo upright, with its label to match."
        )
    (width, height), (photo_width, photo_height) = fit.stated_wh, fit.photo_wh
    return (
        f"{fit.label_path} is {width!s:.20} x {height!s:.20} px, but {photo_path} is {photo_width} x "
        f"{photo_height} px. Export the label at the photo's size, and the same way up."
    )


def legends(
    splits: Sequence[FoundLabels], turns: list[Turns], root: Path, only_copied: bool, renames: Renames
) -> list[Legend]:
    """Return one legend for each split. Notes about them are added to the first split."""
    named = [_named(found, renames) if found.masks else None for found in splits]
    stated = next(filter(None, named), None)
    with_masks = [found for found in splits if found.masks]
    if with_masks and len(with_masks) < len(splits):
        other = next(found for found in splits if not found.masks)
        raise LeafgaugeError(
            f"{with_masks[0].place.photos} has masks, but {other.place.photos} has outlines. "
            "Convert one of them, so that the set has one format."
        )
    if not with_masks:
        stated = _outline_legend(splits, root, renames)
    elif stated is None:
        parts = list(zip(splits, turns, strict=True))
        stated, note = unnamed_legend(
            [found.masks[name] for found, usable in parts for name in usable],
            lambda legend: [photo for part in parts for photo in labelled_photos(*part, legend)],
            root,
            renames,
            only_copied=only_copied,
        )
        splits[0].notes.append(note)
    for legend in filter(None, named):
        if legend.classes != stated.classes:
            raise LeafgaugeError(
                f"{stated.path} lists {', '.join(stated.classes.names)}, but {legend.path} lists "
                f"{', '.join(legend.classes.names)}. Give both splits the same classes, in the same order."
            )
    fitted = [
        fitted_to_masks(legend or stated, [found.masks[name] for name in usable]) if found.masks else stated
        for legend, found, usable in zip(named, splits, turns, strict=True)
    ]
    if name := leaf_read_as_lesion(labelled_photos(splits[0], turns[0], fitted[0]), fitted[0]):
        splits[0].notes.append(
            f"{name!r} is read as a kind of lesion. If it marks leaves, give --class '{name}=leaf'."
        )
    return fitted


def _named(found: FoundLabels, renames: Renames) -> Legend | None:
    return mask_legend(found.homes, found.place.base.resolve().parent, renames)


def _outline_legend(splits: Sequence[FoundLabels], root: Path, renames: Renames) -> Legend:
    homes = [home for found in splits for home in found.homes]
    declared = [name for found in splits for name in found.declared]
    used = {
        label: outlines.path
        for found in splits
        for name, outlines in found.outlines.items()
        if name not in found.refused
        for label in outlines.labels
    }
    if class_file := nearest(homes, CLASS_FILE):
        names = read_legend(class_file).classes.names[1:]
        # A class file that was written for masks may use other names than these outlines do.
        is_for_these = set(map(class_key, used)) <= {*map(class_key, names), "background"}
        declared = [*names, *declared] if is_for_these else declared
    elif not declared and (name_list := nearest(homes, *NAME_LISTS)):
        declared = listed_names(name_list)
    legend = outline_legend(declared, used, root, renames)
    check_leaf_outlines([outlines for found in splits for outlines in found.outlines.values()], legend)
    return legend


def add_healthy_photos(found: FoundLabels, legend: Legend) -> bool:
    """Count YOLO photos without a label file as healthy, and return whether there were any.

    YOLO's docs ask for no file where a photo has no objects. That can't apply if leaves are labelled too, or
    if a label fits no photo, since its photo may have been renamed.
    """
    is_yolo = {outlines.format for outlines in found.outlines.values()} == {YoloOutlines.format}
    names = [name for name in found.photos if name not in found.outlines and name not in found.refused]
    if not (is_yolo and names) or legend.classes.has_leaf or found.strays:
        return False
    found.outlines |= {name: YoloOutlines(path=found.photos[name], polygons=()) for name in names}
    found.notes.append(
        f"{count_of(len(names), 'photo')} without a label file read as healthy, as YOLO has it, "
        f"in {found.place.photos}: {first_of(names, _NAMES_SHOWN)}."
    )
    return True


def labelled_photos(found: FoundLabels, turns: Turns, legend: Legend) -> list[LabelledPhoto]:
    return [
        LabelledPhoto(
            name, found.photos[name], found.masks.get(name), size, legend, found.outlines.get(name), turn
        )
        for name, (size, turn) in turns.items()
    ]


def notes_on(found: FoundLabels) -> list[str]:
    notes = found.notes + [f"Left out: {reason}" for reason in found.refused.values()]
    labelled = {*(found.masks or found.outlines), *found.refused}
    if unlabelled := [name for name in found.photos if name not in labelled]:
        notes.append(
            f"Left out as unlabelled, in {found.place.photos}: {first_of(unlabelled, _NAMES_SHOWN)}. "
            "A healthy photo needs an empty label."
        )
    if found.strays:
        notes.append(f"Left out for want of a photo: {first_of(found.strays, _NAMES_SHOWN)}.")
    return notes


def check_listed_once(splits: Sequence[FoundLabels]) -> None:
    """Refuse a label file that several splits share if one of its entries fits a photo in two of them."""
    seen: dict[tuple[Path, str], Path] = {}
    for found in splits:
        for name, outlines in found.outlines.items():
            photo = found.photos[name]
            if (other := seen.setdefault((outlines.path, outlines.entry), photo)) != photo:
                raise LeafgaugeError(
                    f"{outlines.path} lists {outlines.entry!r:.80}, which could be {other} or {photo}. "
                    "Give each split a label file of its own."
                )
