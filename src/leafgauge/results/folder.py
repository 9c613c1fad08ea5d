"""The results folder: its layout, its pictures and its `run.json`."""

import errno
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.core.files import replacing, write_json
from leafgauge.core.folders import MARKER_PREFIX, check_free, claim_folder
from leafgauge.core.number_maps import LEAF_MASKS
from leafgauge.measuring.masks import Masks
from leafgauge.results.pictures import read_masks
from leafgauge.results.tables import ROW_TYPES

FORMAT = 2
RUN_FILE = "run.json"
REPORT_FILE = "report.html"

MASKS, MODEL_MASKS, OVERLAYS, HEAT_MAPS = "masks", "model_masks", "overlays", "heat_maps"
MODEL_LEAF_MASKS = "model_leaf_masks"
PICTURES = {
    MASKS: ".png",
    LEAF_MASKS: ".png",
    MODEL_MASKS: ".png",
    MODEL_LEAF_MASKS: ".png",
    OVERLAYS: ".jpg",
    HEAT_MAPS: ".png",
}

_MARKER = "measure"
_SUMMARIES = (REPORT_FILE, *(f"{table}.csv" for table in ROW_TYPES))
_OWNED = (RUN_FILE, *_SUMMARIES, *PICTURES)
_BAD_NAME = (errno.ENAMETOOLONG, errno.EINVAL, errno.EISDIR, errno.ENOTDIR, errno.EEXIST)


def classes_of(record: Mapping[str, Any]) -> Classes:
    return Classes(tuple(record["classes"][str(index)] for index in range(len(record["classes"]))))


def checked_name(photo: str) -> str:
    """For a name from a table or a page, which may have been edited."""
    if PurePath(photo).anchor or ".." in PurePath(photo).parts:
        raise PhotoError(f"{photo} is not a photo's name: it leads out of its folder.")
    return photo


@dataclass(frozen=True)
class ResultsFolder:
    path: Path

    @property
    def journal_path(self) -> Path:
        return self.path / ".journal.sqlite"

    @property
    def has_run(self) -> bool:
        return (self.path / RUN_FILE).exists() and (self.path / f"{MARKER_PREFIX}{_MARKER}").exists()

    def table_path(self, table: str) -> Path:
        return self.path / f"{table}.csv"

    def picture_path(self, kind: str, photo: str) -> str:
        """As text, since making a Path costs more than asking the disk about it."""
        return f"{self.path}/{kind}/{photo}{PICTURES[kind]}"

    def read_run(self) -> dict[str, Any] | None:
        """None if it is missing or damaged."""
        try:
            record = json.loads((self.path / RUN_FILE).read_bytes())
            if record["format"] > FORMAT:
                raise LeafgaugeError(
                    f"{self.path} has format {record['format']}, from a newer leafgauge; this one reads "
                    f"{FORMAT}. Upgrade leafgauge."
                )
            _ = record["model"]["name"], record["model"]["hash"], record["options"]["severe_at"]
            return record if classes_of(record).names else None
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            return None

    def write_run(self, run: Mapping[str, Any]) -> None:
        write_json(self.path / RUN_FILE, run)

    def check_free(self) -> None:
        """Refuse the folder if a file of the user's is in the way."""
        check_free(self.path, _MARKER, _OWNED)

    def claim_model_masks(self) -> None:
        """In a folder of 0.1.0, which had none."""
        claim_folder(self.path, _MARKER, [MODEL_MASKS])

    def upgrade(self, run: dict[str, Any]) -> None:
        """Before a folder of format 1 is changed: it may gain leaf masks, which 0.3.0 would leave stale."""
        if run["format"] < FORMAT:
            claim_folder(self.path, _MARKER, [LEAF_MASKS, MODEL_LEAF_MASKS])
            run["format"] = FORMAT
            self.write_run(run)

    def withdraw_summaries(self) -> None:
        """While photos are being measured, nothing may pass for the finished tables."""
        claim_folder(self.path, _MARKER, _OWNED)
        for name in _SUMMARIES:
            (self.path / name).unlink(missing_ok=True)

    def start(self, run: Mapping[str, Any], *, afresh: bool) -> None:
        if afresh:  # 0.1.0 listed each picture as its own
            claim_folder(self.path, _MARKER, _OWNED, clear=True)
        for kind in PICTURES:
            self._partial(kind).unlink(missing_ok=True)
        self.write_run(run)

    def write_pictures(self, photo: str, pictures: Mapping[str, bytes]) -> None:
        """Each appears whole or not at all. Only one thread may write."""
        for kind, content in pictures.items():
            path = Path(self.picture_path(kind, photo))
            try:
                if not os.path.isdir(path.parent):  # noqa: PTH112, which never raises for a bad name
                    path.parent.mkdir(parents=True)
                with replacing(path, self._partial(kind)) as partial:
                    partial.write_bytes(content)
            except OSError as error:
                # Anything else, such as a full disk, would fail for every photo, and ends the run.
                if error.errno not in _BAD_NAME:
                    raise
                name = f"{kind}/{photo}{PICTURES[kind]}"
                raise PhotoError(f"Can't save {name}: {error.strerror}. Rename the photo.") from None

    def remove_pictures(self, photo: str, kinds: Iterable[str] = PICTURES) -> None:
        """With the folders that this leaves empty."""
        for kind in kinds:
            with suppress(OSError, PhotoError):
                path = Path(self.picture_path(kind, checked_name(photo)))
                path.unlink()
                for folder in path.parents[: photo.count("/") + 1]:
                    folder.rmdir()

    def read_masks(self, photo: str, *, of_model: bool = False) -> Masks:
        """What was counted, or what the model marked before any correction."""
        is_set_aside = of_model and self.picture_size(MODEL_MASKS, checked_name(photo)) is not None
        kind, leaf_kind = (MODEL_MASKS, MODEL_LEAF_MASKS) if is_set_aside else (MASKS, LEAF_MASKS)
        path, has_leaf_mask = (
            self.picture_path(kind, checked_name(photo)),
            self.picture_size(leaf_kind, photo) is not None,
        )
        try:
            return read_masks(path, self.picture_path(leaf_kind, photo) if has_leaf_mask else None)
        except (OSError, SyntaxError, ValueError):
            raise PhotoError(f"{photo} has no readable mask in {self.path}. Measure it again.") from None

    def mask_bytes(self, photo: str) -> int:
        """The size of its mask and leaf mask, by which one that is lost or cut short is noticed."""
        return sum(self.picture_size(kind, photo) or 0 for kind in (MASKS, LEAF_MASKS))

    def picture_size(self, kind: str, photo: str) -> int | None:
        try:
            return os.lstat(self.picture_path(kind, photo)).st_size
        except OSError:
            return None

    def _partial(self, kind: str) -> Path:
        return self.path / kind / ".partial"
