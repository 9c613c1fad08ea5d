"""Where a labelled set keeps its splits."""

from dataclasses import dataclass
from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.class_file import CLASS_FILE, EXAMPLE
from leafgauge.labels.pairing import child
from leafgauge.labels.splitting import GROUPS_FILE

_TRAIN = ("train", "training")
_VAL = ("val", "valid", "validation")
_EXPECTED = "It needs images/, masks/ and classes.json, with or without train/ and val/ in between."


@dataclass(frozen=True)
class SplitFolders:
    images: Path
    masks: Path
    class_file: Path
    labelme: Path | None
    groups_file: Path | None


def find_splits(path: Path) -> tuple[SplitFolders | None, SplitFolders | None]:
    """The training and validation folders. A set with no splits is all training."""
    if not path.is_dir():
        raise LeafgaugeError(f"{path} is not a folder of labelled photos. {_EXPECTED}")
    train, val, images = child(path, *_TRAIN), child(path, *_VAL), child(path, "images")
    if images is None and (train or val):
        return (_split(train, path) if train else None), (_split(val, path) if val else None)
    if train or val:
        raise LeafgaugeError(f"{path} has both images/ and {train or val}. Move the photos into one layout.")
    whole = _split(path, path.resolve().parent)
    if child(whole.images, *_TRAIN) and child(whole.images, *_VAL):
        # Read as one set, its validation photos would be trained on and its training photos scored.
        raise LeafgaugeError(
            f"{whole.images} has train/ and val/ inside it. Put them outside: train/images, val/images, "
            "train/masks and val/masks."
        )
    return whole, None


def _split(folder: Path, parent: Path) -> SplitFolders:
    images, masks = child(folder, "images"), child(folder, "masks")
    if masks is None or not masks.is_dir():
        raise LeafgaugeError(f"{folder} has no labels: there is no masks/ folder in it. {_EXPECTED}")
    if images is None or not images.is_dir():
        raise LeafgaugeError(f"{folder} has no images/ folder. {_EXPECTED}")
    class_file = child(folder, CLASS_FILE) or child(parent, CLASS_FILE)
    if class_file is None:
        raise LeafgaugeError(
            f"There is no {CLASS_FILE} in {folder} or the folder above it. "
            f"Write one that names the values in the masks, as in {EXAMPLE}."
        )
    groups_file = child(folder, GROUPS_FILE)
    return SplitFolders(images, masks, class_file, child(folder, "labelme"), groups_file)
