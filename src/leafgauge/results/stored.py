"""Reading a results folder, of this version or of 0.3.0."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.measuring.masks import Masks
from leafgauge.measuring.rows import Measurement, PhotoRow
from leafgauge.photos.fingerprints import fingerprint
from leafgauge.photos.source import PhotoSource
from leafgauge.results.corrections import Corrections, State
from leafgauge.results.folder import RUN_FILE, ResultsFolder, checked_name, classes_of
from leafgauge.results.journal import FORMAT, Journal, PhotoInfo, measurement_of, open_journal, photo_row
from leafgauge.results.locations import Location, path_at
from leafgauge.results.rebuilding import rebuilt_journal

_SAY_WHERE = "Say which folder holds the photos, with --photos."


class StoredRun:
    """`photos` is the folder that holds the photos, if they have moved or the run didn't record it.

    `record` and `classes` are read once, and all else on each call. Any number of threads may share one.
    """

    def __init__(self, folder: str | Path, *, photos: str | Path | None = None) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.files = ResultsFolder(self.folder)
        record = self.files.read_run()
        if record is None:
            raise LeafgaugeError(
                f"{folder} is not a results folder: its {RUN_FILE} is missing or damaged. "
                "Give the output folder of `leafgauge measure`."
            )
        self.record: dict[str, Any] = record
        self.classes = classes_of(record)
        self._real_folder = os.path.realpath(self.folder)
        self._rebuilt: Journal | None = None
        self._rebuilding = threading.RLock()
        self._photos = None if photos is None else Path(photos).expanduser().absolute()
        if self._photos and not self._photos.is_dir():
            raise LeafgaugeError(f"{photos} is not a folder. Give the folder that holds the photos.")

    def photos(self) -> list[PhotoRow]:
        """Return the photos' rows, in the order of the table."""
        with self.journal() as journal:
            return list(map(photo_row, journal.rows()))

    def measurement(self, name: str) -> Measurement:
        with self.journal() as journal:
            if entry := journal.entry(name):
                return measurement_of(entry.rows)
        raise PhotoError(f"{self.folder} has no photo named {name}.")

    def is_behind(self) -> bool:
        """Whether the tables lack a review, or a change of the files was cut short."""
        with self.journal() as journal:
            return bool(
                journal.value("is_behind") or any(journal.moves()) or changed_reviews(self.files, journal)
            )

    def masks(self, name: str) -> Masks:
        """What was counted."""
        return self.files.read_masks(name)

    def model_masks(self, name: str) -> Masks:
        """What the model marked, before any correction."""
        return self.files.read_masks(name, of_model=True)

    def source(self, name: str) -> PhotoSource:
        """Find the photo that was measured, or raise PhotoError if it has moved or changed."""
        if not self.files.journal_path.exists():  # The tables hold no paths, so they need not be read.
            return self._found(Location(name), PhotoInfo(digest=self._checksums.get(name)))
        with self.journal() as journal:
            return self.source_in(journal, name)

    @cached_property
    def _checksums(self) -> dict[str, str]:
        return self.files.checksums()

    def source_in(self, journal: Journal, name: str) -> PhotoSource:
        location, known = journal.location(name), journal.info(name)
        if location is None or known is None:
            raise PhotoError(f"{self.folder} has no photo named {name}.")
        return self._found(location, known)

    def _found(self, location: Location, known: PhotoInfo) -> PhotoSource:
        name = location.name
        found = [path for path in self._paths(location) if os.path.isfile(path)]  # noqa: PTH113
        for path in found:
            source = PhotoSource(name, str(path), location.page)
            if not known.digest or fingerprint(source, known.stamp, known.digest).digest == known.digest:
                return source
        if found:
            raise PhotoError(f"{found[0]} has changed since it was measured. Measure the photos again.")
        if self._photos:
            raise PhotoError(f"{name} is not in {self._photos}. {_SAY_WHERE}")
        if location.path is None:
            raise PhotoError(f"These results don't record where {name} is. {_SAY_WHERE}")
        raise PhotoError(f"{name} has moved from {path_at(location.path, self._real_folder)}. {_SAY_WHERE}")

    def inputs(self) -> list[Path]:
        """What to give to `measure` to cover the same photos."""
        with self.journal() as journal:
            relative = journal.value("inputs") or []
        paths = [path_at(path, self._real_folder) for path in relative]
        if self._photos:
            return [self._photos]
        if not paths:
            raise PhotoError(f"These results don't record where their photos are. {_SAY_WHERE}")
        if missing := next((path for path in paths if not path.exists()), None):
            raise PhotoError(f"The photos have moved from {missing}. {_SAY_WHERE}")
        return paths

    def _paths(self, location: Location) -> list[Path]:
        """List where a photo may be, the likeliest place first."""
        recorded = [path_at(location.path, self._real_folder)] if location.path else []
        if self._photos is None:
            return recorded
        parts = recorded[0].parts[1:] if recorded else ()
        tails = [self._photos.joinpath(*parts[start:]) for start in range(len(parts))]
        return [self._photos / checked_name(location.name), *tails, *recorded]

    @contextmanager
    def journal(self) -> Iterator[Journal]:
        """Open the journal for reading. One that is missing or of 0.3.0 is rebuilt in memory only."""
        if self.files.journal_path.exists():
            with open_journal(self.files.journal_path) as journal:
                if journal.format == FORMAT:
                    yield journal
                    return
        with self._rebuilding:
            self._rebuilt = self._rebuilt or rebuilt_journal(self.files, self.record) or Journal.in_memory()
            yield self._rebuilt


def changed_reviews(folder: ResultsFolder, journal: Journal) -> dict[str, State | None]:
    """The photos whose rows don't follow their review yet. None is a review that was taken back."""
    states, revisions = Corrections(folder.path).states(), journal.revisions()
    changed = {(name, state.revision) for name, state in states.items()} ^ revisions.items()
    return {name: states.get(name) for name, _ in sorted(changed) if journal.info(name)}


def recorded_model(folder: ResultsFolder) -> Path | None:
    """Return where the run's model was. Only the journal knows, as `run.json` holds no path."""
    with suppress(LeafgaugeError), open_journal(folder.journal_path) as journal:
        if relative := journal.value("model"):
            return path_at(relative, os.path.realpath(folder.path))
    return None
