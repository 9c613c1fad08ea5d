"""A folder of labelled photos in the `masks` format. docs/labels.md describes it."""

from dataclasses import dataclass
from pathlib import Path

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.class_file import Legend, read_legend
from leafgauge.labels.coco_file import CocoIds, CocoOutlines, read_coco_labels
from leafgauge.labels.labelled_photo import LabelledPhoto, displayed_size
from leafgauge.labels.layout import SplitFolders, find_splits
from leafgauge.labels.masks import check_fit
from leafgauge.labels.pairing import PhotoIndex, files_below, first_of, name_key, without_suffix
from leafgauge.labels.shapes import LabelMeFile
from leafgauge.labels.splitting import validation_names
from leafgauge.photos.find import PHOTO_SUFFIXES


@dataclass(frozen=True)
class Dataset:
    path: Path
    legend: Legend
    train: list[LabelledPhoto]
    val: list[LabelledPhoto]  # empty without val/
    groups_file: Path | None = None  # of the training photos
    coco_ids: CocoIds | None = None  # of the COCO labels beside `scored`

    @property
    def classes(self) -> Classes:
        return self.legend.classes

    @property
    def scored(self) -> list[LabelledPhoto]:
        """The photos that `evaluate` uses."""
        return self.val or self.train

    @property
    def instance_source(self) -> str:
        """In words, where `load(instances=True)` gets its instances."""
        photos = [*self.train, *self.val]
        kinds = {LabelMeFile: "LabelMe outlines", CocoOutlines: "COCO outlines"}
        used = [kinds[type(photo.outlines)] for photo in photos if photo.outlines]
        if not used:
            return "connected regions of the masks"
        return (
            f"{' and '.join(sorted(set(used)))} for {len(used)} of {len(photos)} photos, "
            "and connected regions of the masks where nothing is outlined"
        )

    def split(self, seed: int = 0) -> tuple[list[LabelledPhoto], list[LabelledPhoto]]:
        """Training and validation photos: the set's own, or a seeded split if it has no val/."""
        if not self.train:
            raise LeafgaugeError(f"{self.path} has val/ but no training photos. Add train/ beside it.")
        if self.val:
            return self.train, self.val
        paths = {photo.name: photo.photo_path for photo in self.train}
        held_out = validation_names(paths, self.groups_file, seed, self.path)
        return (
            [photo for photo in self.train if photo.name not in held_out],
            [photo for photo in self.train if photo.name in held_out],
        )


def read_dataset(path: str | Path, *, skip_train: bool = False) -> Dataset:
    """Find a set's files and check that they fit together, without decoding any picture.

    `skip_train` leaves the training photos unread where there is a val/.
    """
    path = Path(path).expanduser()
    train_folders, val_folders = find_splits(path)
    val, val_ids = _read_split(val_folders)
    train, train_ids = _read_split(None if val and skip_train else train_folders)
    if not train and not val:
        raise LeafgaugeError(f"{path} has no photos in its images/ folder.")
    first, last = (train or val)[0].legend, (val or train)[0].legend
    if first.classes != last.classes:
        raise LeafgaugeError(
            f"{first.path} lists {', '.join(first.classes.names)}, but {last.path} lists "
            f"{', '.join(last.classes.names)}. Give both splits the same classes, in the same order."
        )
    groups_file = train_folders.groups_file if train_folders else None
    return Dataset(path, last, train, val, groups_file, val_ids if val else train_ids)


def _read_split(folders: SplitFolders | None) -> tuple[list[LabelledPhoto], CocoIds | None]:
    if folders is None:
        return [], None
    photos = files_below(folders.images, PHOTO_SUFFIXES)
    index = PhotoIndex(list(photos))
    masks, spare = masks_of(photos, index, folders.masks)
    if spare:
        raise LeafgaugeError(
            f"{first_of(spare)} has no photo of that name in {folders.images}. "
            "Add the photo or remove the mask."
        )
    if not photos:
        return [], None
    legend = read_legend(folders.class_file)
    coco_ids, coco_outlines = read_coco_labels(folders.images.parent, index)
    outlines: dict[str, LabelMeFile | CocoOutlines] = dict(coco_outlines)
    if folders.labelme:
        files, _ = index.pair(files_below(folders.labelme, {".json"}))
        outlines |= {name: LabelMeFile(file) for name, file in files.items()}
    labelled = []
    for name, photo_path in photos.items():
        size_wh = displayed_size(photo_path)
        check_fit(masks[name], photo_path, size_wh)
        labelled.append(LabelledPhoto(name, photo_path, masks[name], size_wh, legend, outlines.get(name)))
    return labelled, coco_ids


def masks_of(photos: dict[str, Path], index: PhotoIndex, folder: Path) -> tuple[dict[str, Path], list[Path]]:
    """A mask for every photo, by the photo's name, and the masks in `folder` that fit none."""
    # JPEG masks are found too, so that they are refused for the right reason.
    masks, spare = index.pair(files_below(folder, {".png", ".tif", ".tiff", ".bmp", ".jpg", ".jpeg"}))
    missing = [name for name in photos if name not in masks]
    if not missing:
        return masks, spare
    stem = without_suffix(missing[0])
    twins = [name for name in photos if name_key(without_suffix(name)) == name_key(stem)]
    if len(twins) > 1:
        raise LeafgaugeError(
            f"{photos[twins[0]]} and {photos[twins[1]]} share a name, so one mask can't tell them apart. "
            "Rename or remove one."
        )
    raise LeafgaugeError(
        f"{first_of(photos[name] for name in missing)} has no mask: expected {folder / stem}.png. "
        "Every photo needs one, also a healthy leaf."
    )
