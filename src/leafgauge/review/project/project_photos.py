"""Where a project's photos are, and how each stands to its results."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from leafgauge.batch.matching import Matches, match
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.core.files import write_bytes
from leafgauge.photos.find import find_photos
from leafgauge.photos.source import PhotoSource
from leafgauge.results.corrections import Corrections
from leafgauge.results.folder import RUN_FILE, ResultsFolder
from leafgauge.results.stored import StoredRun
from leafgauge.review.project.uploads import Uploads

_CHOICE_FILE = ".photo-folder.json"  # It is hidden, since no published file of the results holds a path.

PhotoState = Literal["new", "measured", "failed", "missing", "changed", "excluded"]


@dataclass(frozen=True)
class ListedPhoto:
    name: str
    state: PhotoState
    message: str = ""  # This says why the photo failed.


class ProjectPhotos:
    """A project's photos: copies that were dropped on the page, or files elsewhere, which never change."""

    def __init__(self, out: Path, given: Path | None = None) -> None:
        self._out, self._given = out, given
        self._uploads = Uploads(out)

    def stored(self) -> StoredRun | None:
        return StoredRun(self._out, photos=self.chosen_folder()) if (self._out / RUN_FILE).exists() else None

    def chosen_folder(self) -> Path | None:
        """Where the user said that the photos are, if the results don't record that yet."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            choice = json.loads((self._out / _CHOICE_FILE).read_bytes())
            if not self._given and choice["instead_of"] == self._recorded_inputs():
                return folder if (folder := Path(choice["folder"])).is_dir() else None
        return self._given

    def choose_folder(self, folder: Path) -> None:
        """Set the photos' folder, for a project with no photos yet or one whose photos have moved."""
        names = {source.name for source in find_photos(folder, skip=self._out)}
        if (self._out / RUN_FILE).exists():
            stored = StoredRun(self._out, photos=folder)
            if (rows := stored.photos()) and names.isdisjoint(row.photo for row in rows):
                raise LeafgaugeError(
                    f"{folder} holds none of this project's photos, such as {rows[0].photo}. "
                    "Choose the very folder that was measured."
                )
        elif self._uploads.count:
            raise LeafgaugeError("This project has photos already. Start a new project for that folder.")
        choice = {"folder": str(folder.absolute()), "instead_of": self._recorded_inputs()}
        write_bytes(self._out / _CHOICE_FILE, json.dumps(choice).encode())
        self._given = None

    def inputs(self) -> list[Path]:
        """What to give to `measure`. PhotoError if the photos have moved."""
        if stored := self.stored():
            return stored.inputs()
        return [self.chosen_folder() or self._uploads.folder]

    def uploads(self) -> Uploads | None:
        """The photos that were dropped on the page, or None if the photos lie elsewhere."""
        with suppress(LeafgaugeError):
            if [path.resolve() for path in self.inputs()] == [self._uploads.folder.resolve()]:
                return self._uploads
        return None

    def sources(self) -> list[PhotoSource]:
        """The photos that are there now."""
        with suppress(LeafgaugeError):  # `find_photos` raises if there are no photos.
            return find_photos(self.inputs(), skip=self._out)
        return []

    def source(self, name: str) -> PhotoSource:
        if source := next((source for source in self.sources() if source.name == name), None):
            return source
        raise PhotoError(f"This project has no photo named {name}.")

    def listed(self) -> list[ListedPhoto]:
        """List the photos that are there, and those of which only the results are left."""
        sources, stored, matches, failures = self.sources(), self.stored(), Matches(), {}
        if stored and stored.record.get("finished"):
            with stored.journal() as journal:
                matches = match(journal, sources, os.path.realpath(self._out))
            failures = {row.photo: row.message or "" for row in stored.photos() if row.status == "error"}
        states: dict[str, PhotoState] = {source.name: "new" for source in sources}
        states.update(dict.fromkeys(matches.unchanged, "measured"))
        states.update(dict.fromkeys(failures, "failed"))
        reviews = Corrections(self._out).states()
        states.update(
            {name: "excluded" for name in reviews if name in states and reviews[name].review == "excluded"}
        )
        states.update(dict.fromkeys(matches.missing + matches.left_out, "missing"))
        states.update(dict.fromkeys(matches.replaced, "changed"))
        return [ListedPhoto(name, state, failures.get(name, "")) for name, state in states.items()]

    def _recorded_inputs(self) -> str | None:
        return (ResultsFolder(self._out).read_run() or {}).get("inputs")
