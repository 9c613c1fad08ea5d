"""Where a labelled set keeps its splits."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.folders import MARKER_PREFIX
from leafgauge.core.number_maps import LEAF_MASKS
from leafgauge.labels.reading.photo_index import child, subfolder

SPLITS = ("train", "val", "test")
MASK_FOLDERS = ("masks", "mask", "segmentationclass", "ground_truth", "groundtruth", "gt")
LABEL_FOLDERS = ("labelme", "labels", "label", "annotations", "json", "jsons")
_PHOTO_FOLDERS = ("images", "jpegimages", "image", "imgs", "img", "photos")
_SPLIT = re.compile(r"(?:(train)(?:ing)?|(val)(?:id|idation)?|(test)(?:ing)?)(?:_?[0-9]{4})?")


@dataclass(frozen=True)
class SplitFolders:
    """Where one split's photos are, and where its labels may be."""

    split: str | None
    photos: Path
    base: Path  # The folder that has `photos` as its images/, or else `photos` itself.
    root: Path  # The folder of the whole set.

    @property
    def homes(self) -> list[Path]:
        """The folders in which a class list may lie, nearest first."""
        return list(dict.fromkeys([self.base, self.root]))

    def twin(self, name: str) -> Path | None:
        """Return this split's part of a folder such as masks/, which is `train/masks` or `masks/train`."""
        if (self.base != self.root or not self.split) and (own := subfolder(self.base, name)):
            return own
        shared = subfolder(self.root, name) if self.split else None
        return _split_folders(shared).get(self.split or "") if shared else None


def split_named(name: str) -> str | None:
    """Return the split that a name stands for: `val` for `valid`, `Validation` and `val2017`."""
    match = _SPLIT.fullmatch(name.casefold())
    return match[match.lastindex or 0] if match else None


def split_in(text: str) -> str | None:
    """Return the split that a name such as `instances_val2017.json` mentions, if it mentions just one."""
    splits = {split_named(word) for word in re.findall("[a-z]+", text.casefold())} - {None}
    return splits.pop() if len(splits) == 1 else None


def is_layout_name(name: str) -> bool:
    return bool(split_named(name)) or name.casefold() in (*MASK_FOLDERS, *LABEL_FOLDERS, *_PHOTO_FOLDERS)


def photo_folder_in(name: str) -> str | None:
    """Return a path up to its nested photo folder: `rust/images/` for `rust/images/plot1/a.jpg`."""
    folders = name.split("/")[:-1]
    depths = (depth for depth, folder in enumerate(folders) if depth and folder.casefold() in _PHOTO_FOLDERS)
    return "/".join([*folders[: depth + 1], ""]) if (depth := next(depths, 0)) else None


def is_results_folder(folder: Path) -> bool:
    has_tables = (folder / "run.json").exists() and (folder / "photos.csv").exists()
    return has_tables or (folder / f"{MARKER_PREFIX}measure").exists()


def holds_photos(folder: Path) -> bool:
    """Whether a subfolder may hold photos, which label folders and leafgauge's own outputs do not."""
    is_output = is_results_folder(folder) or any(folder.glob(f"{MARKER_PREFIX}*"))
    return not is_output and folder.name.casefold() not in (
        *MASK_FOLDERS,
        *LABEL_FOLDERS,
        LEAF_MASKS,
        "overlays",
    )


def find_splits(path: Path) -> dict[str | None, SplitFolders]:
    """Return the folders of each split. A set without splits, or a single split, has the key None."""
    if not path.is_dir():
        raise LeafgaugeError(f"{path} is not a folder. Give the folder that holds the photos and labels.")
    outer, images = _split_folders(path), subfolder(path, *_PHOTO_FOLDERS)
    if images and (clash := outer.get("train") or outer.get("val")):
        raise LeafgaugeError(f"{path} has both {images.name}/ and {clash}. Move the photos into one layout.")
    if outer and not images:
        return {split: _place(split, folder, path) for split, folder in outer.items()}
    if images and "train" in (inner := _split_folders(images)) and _is_all_splits(images, inner):
        return {split: SplitFolders(split, folder, path, path) for split, folder in inner.items()}
    whole = Path(os.path.normpath(path.absolute()))
    if not (split := split_named(whole.name)):
        return {None: _place(None, path, path)}
    if not images and whole.parent.name.casefold() in _PHOTO_FOLDERS:
        return {None: SplitFolders(split, path, whole.parent.parent, whole.parent.parent)}
    return {None: _place(split, path, whole.parent)}


def is_photo_folder_of_a_set(path: Path) -> bool:
    """Whether `path` is a folder such as images/ that has a label folder beside it."""
    whole = path.absolute()
    return (
        whole.name.casefold() in _PHOTO_FOLDERS
        and subfolder(whole.parent, *MASK_FOLDERS, *LABEL_FOLDERS) is not None
    )


def _is_all_splits(images: Path, inner: dict[str, Path]) -> bool:
    """Whether the subfolders of images/ are splits, rather than ordinary folders of which one is `train`."""
    others = [entry for entry in images.glob("[!.]*") if entry not in inner.values()]
    return "val" in inner or not others or (len(inner) > 1 and not any(map(Path.is_dir, others)))


def _place(split: str | None, folder: Path, root: Path) -> SplitFolders:
    return SplitFolders(split, subfolder(folder, *_PHOTO_FOLDERS) or folder, folder, root)


def _split_folders(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for name in sorted(entry.name for entry in os.scandir(folder)):
        path = folder / name
        if (split := split_named(name)) and path.is_dir() and found.setdefault(split, path) != path:
            raise LeafgaugeError(f"{found[split]} and {path} are both the {split} split. Keep one there.")
    return {split: found[split] for split in SPLITS if split in found}


def corrections_of(path: Path) -> Path | None:
    """Return the corrections/ of a results folder. Only those are labels, since a model drew its masks/."""
    return child(path, "corrections") if path.is_dir() and is_results_folder(path) else None
