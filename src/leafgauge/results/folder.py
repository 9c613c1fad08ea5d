"""The results folder: its layout, its pictures and its `run.json`."""

import csv
import errno
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.core.files import write_json
from leafgauge.core.folders import MARKER_PREFIX, check_free
from leafgauge.core.number_maps import LEAF_MASKS
from leafgauge.core.spreadsheets import unescape_cell
from leafgauge.measuring.masks import Masks
from leafgauge.results.pictures import read_masks
from leafgauge.results.tables import ROW_TYPES

FORMAT = 2
RUN_FILE = "run.json"
REPORT_FILE = "report.html"
CHECKSUMS_FILE = "photo_checksums.csv"
SUMMARIES = (*(f"{table}.csv" for table in ROW_TYPES), CHECKSUMS_FILE, REPORT_FILE, RUN_FILE)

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
_MARKER_FILE = f"{MARKER_PREFIX}{_MARKER}"
_OWNED = (*SUMMARIES, *PICTURES)
_BAD_NAME = (errno.ENAMETOOLONG, errno.EINVAL, errno.EISDIR, errno.ENOTDIR, errno.EEXIST)


def classes_of(record: Mapping[str, Any]) -> Classes:
    names = tuple(record["classes"][str(index)] for index in range(len(record["classes"])))
    return Classes(names, are_counted=bool(record["model"].get("taught")))


def picture_name(kind: str, photo: str) -> str:
    return f"{kind}/{checked_name(photo)}{PICTURES[kind]}"


def checked_name(photo: str) -> str:
    """Refuse a name that leads out of the folder, since tables and pages can be edited."""
    if PurePath(photo).anchor or ".." in PurePath(photo).parts:
        raise PhotoError(f"{photo} is not a photo's name: it leads out of its folder.")
    return photo


def make_parent(path: str) -> None:
    if not os.path.isdir(parent := path.rpartition("/")[0]):  # noqa: PTH112, which never raises for a bad name
        Path(parent).mkdir(parents=True)


@dataclass(frozen=True)
class ResultsFolder:
    path: Path

    @property
    def journal_path(self) -> Path:
        return self.path / ".journal.sqlite"

    @cached_property
    def measuring(self) -> "ResultsFolder":
        """Holds the pictures of a run until it ends."""
        return ResultsFolder(self.path / ".measuring")

    @cached_property
    def publishing(self) -> "ResultsFolder":
        """Holds the new tables, and the pictures of new reviews, until all are written."""
        return ResultsFolder(self.path / ".publishing")

    def table_path(self, table: str) -> Path:
        return self.path / f"{table}.csv"

    def picture_path(self, kind: str, photo: str) -> str:
        """The path is text, since making a Path costs more than asking the disk about it."""
        return f"{self.path}/{kind}/{photo}{PICTURES[kind]}"

    def read_json(self) -> dict[str, Any]:
        """Whatever `run.json` holds: a script may have written it. Raises ValueError if it is damaged."""
        try:
            record = json.loads((self.path / RUN_FILE).read_bytes())
            is_newer = record.get("format", FORMAT) > FORMAT
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return {}
        except (AttributeError, TypeError, RecursionError):
            raise ValueError from None
        if is_newer:
            raise LeafgaugeError(
                f"{self.path} has format {record['format']}, from a newer leafgauge; this one reads "
                f"{FORMAT}. Upgrade leafgauge."
            )
        return record

    def read_run(self) -> dict[str, Any] | None:
        """Return the content of `run.json`, or None if it is missing or lacks what a run writes."""
        try:
            record = self.read_json()
            model = record["model"]
            _ = record["format"], model["name"], model["hash"], record["options"]["severe_at"]
            return record if classes_of(record).names else None
        except (ValueError, KeyError, TypeError):
            return None

    def checksums(self) -> dict[str, str]:
        """Each photo's digest, for a folder without its journal. A photo that has none is known by name."""
        try:
            with (self.path / CHECKSUMS_FILE).open(encoding="utf-8-sig", newline="") as file:
                return {unescape_cell(name): digest for name, digest in csv.reader(file)}
        except (OSError, ValueError, csv.Error):
            return {}

    def check_free(self) -> None:
        """Refuse the folder if a file of the user's is in the way."""
        # A folder that was copied without its hidden files has no marker.
        is_bare_copy = self.read_run() and not (self.path / _MARKER_FILE).exists()
        if not is_bare_copy:
            check_free(self.path, _MARKER, _OWNED)

    def claim(self) -> None:
        """List our files, which a search for photos then passes over. Call `check_free` first."""
        write_json(self.path / _MARKER_FILE, sorted(_OWNED))

    def write_pictures(self, photo: str, pictures: Mapping[str, bytes]) -> None:
        """This is only for a staging folder, where a picture counts once the journal has it."""
        for kind, content in pictures.items():
            path = self.picture_path(kind, photo)
            try:
                make_parent(path)
                Path(path).write_bytes(content)
            except OSError as error:
                # Anything else, such as a full disk, would fail for every photo, and ends the run.
                if error.errno not in _BAD_NAME:
                    raise
                name = picture_name(kind, photo)
                raise PhotoError(f"Can't save {name}: {error.strerror}. Rename the photo.") from None

    def read_pictures(self, photo: str, kinds: Iterable[str]) -> dict[str, bytes]:
        """A picture that has been deleted is left out."""
        paths = {kind: Path(self.picture_path(kind, photo)) for kind in kinds}
        return {kind: path.read_bytes() for kind, path in paths.items() if path.is_file()}

    def delete_pictures(self, photo: str) -> None:
        for kind in self.picture_sizes(photo):
            Path(self.picture_path(kind, photo)).unlink()

    def read_masks(self, photo: str, *, of_model: bool = False) -> Masks:
        """Read what was counted, or with `of_model` what the model marked before any correction."""
        is_corrected = of_model and self.picture_size(MODEL_MASKS, checked_name(photo)) is not None
        kind, leaf_kind = (MODEL_MASKS, MODEL_LEAF_MASKS) if is_corrected else (MASKS, LEAF_MASKS)
        path = self.picture_path(kind, checked_name(photo))
        leaf_path = self.picture_path(leaf_kind, photo)
        try:
            return read_masks(path, leaf_path if os.path.lexists(leaf_path) else None)
        except (OSError, SyntaxError, ValueError):
            raise PhotoError(f"{photo} has no readable mask in {self.path}. Measure it again.") from None

    def picture_sizes(self, photo: str) -> dict[str, int]:
        return {kind: size for kind in PICTURES if (size := self.picture_size(kind, photo)) is not None}

    def picture_size(self, kind: str, photo: str) -> int | None:
        try:
            return os.lstat(self.picture_path(kind, photo)).st_size
        except OSError:
            return None
