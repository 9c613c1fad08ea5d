"""Reading a results folder, of this version or an earlier one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.measuring.masks import Masks
from leafgauge.measuring.rows import Measurement, PhotoRow
from leafgauge.photos.source import PhotoSource
from leafgauge.results.entries import measurement_of, photo_row, tables_of
from leafgauge.results.fingerprints import fingerprint
from leafgauge.results.folder import RUN_FILE, ResultsFolder, checked_name, classes_of
from leafgauge.results.journal import Journal, Place, open_journal
from leafgauge.results.places import path_at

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
        self._photos = None if photos is None else Path(photos).expanduser().absolute()
        if self._photos and not self._photos.is_dir():
            raise LeafgaugeError(f"{photos} is not a folder. Give the folder that holds the photos.")

    def photos(self) -> list[PhotoRow]:
        """In the order of the table. Of an unfinished run, those that are done."""
        with self._journal() as journal:
            if journal is None:
                return list(self.table_rows("photos"))
            return [photo_row(row) for (row,) in journal.column("row")]

    def measurement(self, name: str) -> Measurement:
        with self._journal() as journal:
            if journal is None:
                if photo := next(self.table_rows("photos", name), None):
                    leaves, lesions = (tuple(self.table_rows(table, name)) for table in ("leaves", "lesions"))
                    return Measurement(photo, leaves, lesions)
            elif entry := journal.entry(name):
                return measurement_of(entry, self.classes, journal.note("columns"))
        raise PhotoError(f"{self.folder} has no photo named {name}.")

    def table_rows(self, table: str, photo: str | None = None) -> Iterator[Any]:
        """From the CSV file itself."""
        path = self.files.table_path(table)
        if not path.exists():
            raise LeafgaugeError(
                f"{path} is missing. Repeat the `leafgauge measure` command to finish the run."
            )
        return tables_of(self.classes)[table].read(path, photo)

    def masks(self, name: str) -> Masks:
        """What was counted."""
        return self.files.read_masks(name)

    def model_masks(self, name: str) -> Masks:
        """What the model marked, before any correction."""
        return self.files.read_masks(name, of_model=True)

    def source(self, name: str) -> PhotoSource:
        """The photo that was measured. PhotoError if it has moved or changed."""
        with self._journal() as journal:
            place = journal.place(name) if journal else Place(name)
            receipt = journal.receipt(name) if journal else None
        if place is None:
            raise PhotoError(f"{self.folder} has no photo named {name}.")
        known = receipt.fingerprint if receipt else None
        found = [path for path in self._paths(place) if os.path.isfile(path)]  # noqa: PTH113
        for path in found:
            source = PhotoSource(name, str(path), place.page)
            if not (known and known.digest) or fingerprint(source, known).digest == known.digest:
                return source
        if found:
            raise PhotoError(f"{found[0]} has changed since it was measured. Measure the photos again.")
        if self._photos:
            raise PhotoError(f"{name} is not in {self._photos}. {_SAY_WHERE}")
        if place.place is None:
            raise PhotoError(f"These results don't record where {name} is. {_SAY_WHERE}")
        raise PhotoError(f"{name} has moved from {path_at(place.place, self._real_folder)}. {_SAY_WHERE}")

    def inputs(self) -> list[Path]:
        """What to give to `measure` to cover the same photos."""
        with self._journal() as journal:
            places = (journal and journal.note("inputs")) or []
        paths = [path_at(os.fsencode(place), self._real_folder) for place in places]
        if self._photos:
            return [self._photos]
        if not paths:
            raise PhotoError(f"These results don't record where their photos are. {_SAY_WHERE}")
        if missing := next((path for path in paths if not path.exists()), None):
            raise PhotoError(f"The photos have moved from {missing}. {_SAY_WHERE}")
        return paths

    def _paths(self, place: Place) -> list[Path]:
        """Where a photo may be, the likeliest first."""
        recorded = [path_at(place.place, self._real_folder)] if place.place else []
        if self._photos is None:
            return recorded
        parts = recorded[0].parts[1:] if recorded else ()
        tails = [self._photos.joinpath(*parts[start:]) for start in range(len(parts))]
        return [self._photos / checked_name(place.name), *tails, *recorded]

    @contextmanager
    def _journal(self) -> Iterator[Journal | None]:
        """None for a folder of 0.1.0, or a copy without the hidden files."""
        if not self.files.journal_path.exists():
            yield None
            return
        with open_journal(self.files.journal_path) as journal:
            yield journal
