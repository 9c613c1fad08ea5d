"""What was measured, as arrays: the units (leaves, or canopy photos) and the photos that they come from."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.spreadsheets import unescape_cell
from leafgauge.measuring.flags import doubts
from leafgauge.trials.advice import Advice
from leafgauge.trials.options import TrialOptions
from leafgauge.trials.stored_tables import results_table
from leafgauge.trials.tables.cells import folded, header_key, mapped
from leafgauge.trials.tables.table import Table, is_percent

SEVERITY, PLANT_COVER = "severity_pct", "plant_cover_pct"
COUNT, PER_CM2 = "_count", "_per_cm2"  # A taught model's columns of spots end in these.
UNREAD = "could not be measured"

_SHARED_COLUMNS = ("photo", "flags", "review", "code")
_CANOPY_TOTALS = (PLANT_COVER, SEVERITY, "cover_pct", "plant_pct")
_ROUNDS_TO_0 = 0.0005


@dataclass(frozen=True)
class Measured:
    """A *sample* goes to one plot. It is a photo, or a photo's leaves that have a code of their own."""

    unit: Literal["leaf", "photo", "score"]
    column: str  # `value` holds this column.
    photos: Table
    names: np.ndarray  # These are the photos' names.
    failure: np.ndarray  # This says why each photo has no numbers, or is empty.
    sample_photo: np.ndarray
    sample_code: np.ndarray
    # Per unit:
    sample: np.ndarray
    value: np.ndarray
    flags: np.ndarray  # There is a bit for each of `flag_names`, which are the doubts alone.
    flag_names: list[str]
    excluded: np.ndarray
    roots: int = 0  # This many folders at the start of each name say which results it is from.

    @property
    def canopy(self) -> bool:
        return self.unit == "photo"

    @property
    def source(self) -> str:
        return "score" if self.unit == "score" else "photo"

    @property
    def units(self) -> str:
        return "leaves" if self.unit == "leaf" else f"{self.unit}s"

    def flag_counts(self, chosen: np.ndarray) -> Counter[str]:
        flags = self.flags[chosen]
        return +Counter(
            {name: np.count_nonzero(flags >> bit & 1) for bit, name in enumerate(self.flag_names)}
        )


def read_measured(folder: Path, options: TrialOptions) -> Measured:
    chosen = [options.value] if options.value else []
    columns = [*_SHARED_COLUMNS, "status", "taken", PLANT_COVER, "plant_pct", *chosen]
    photos = results_table(folder, "photos", columns, options.results_encoding)
    names = _photo_names(photos)
    index = pd.Index(names, object)
    if not index.is_unique:
        twice = index[index.duplicated()][0]
        raise LeafgaugeError(f"{photos.name} lists {twice} twice, so it would count double. Delete one row.")
    canopy = bool(photos.find(PLANT_COVER)) and not np.isnan(photos.numbers(PLANT_COVER)).all()
    column = options.value or (PLANT_COVER if canopy else SEVERITY)
    if not (is_percent(column) or column.endswith((COUNT, PER_CM2))):
        raise LeafgaugeError(
            Advice(
                f"'{column}' is not a percentage or a count of spots that was measured.",
                "Give --value a column such as late_blight_pct or pustule_per_cm2.",
            )
        )
    if header_key(column) in map(header_key, (SEVERITY, PLANT_COVER)):
        column = PLANT_COVER if header_key(column) == header_key(PLANT_COVER) else SEVERITY
    if canopy:
        units, photo_of = photos, np.arange(len(photos))
    else:
        columns = [*_SHARED_COLUMNS, "leaf", "lesions", column]
        units = results_table(folder, "leaves", columns, options.results_encoding)
        photo_of = _photos_of_leaves(units, index, photos.name)
    failure = _failures(photos)
    value = np.where((failure == "")[photo_of], units.numbers(column), np.nan)
    if canopy and is_percent(column) and header_key(column) not in map(header_key, _CANOPY_TOTALS):
        # A disease's column is a share of the photo, by which a thin stand would look resistant.
        plant = photos.numbers("plant_pct")
        value = np.minimum(100 * value / np.where(plant > 0, plant, np.nan), 100)
        column = f"{column.removesuffix('_pct')}_{PLANT_COVER}"
    if column == SEVERITY:
        value = _with_tiny_lesions(value, units, folder, options.results_encoding)
    flags, flag_names = _flags(photos, units, photo_of)
    excluded = units.says("review", "excluded") | photos.says("review", "excluded")[photo_of]
    samples = _samples(photos.names("code"), units.names("code"), photo_of)
    return Measured(
        "photo" if canopy else "leaf",
        column,
        photos,
        names,
        failure,
        *samples,
        value,
        flags,
        flag_names,
        excluded,
    )


def _photo_names(table: Table) -> np.ndarray:
    """Two spaces within a file's name are not stray ones."""
    names = [cell.strip() for cell in table.cells("photo").tolist()]
    if "" in names:
        raise LeafgaugeError(f"{table.name}, row {table.rows[names.index('')]}: no photo. Delete that row.")
    return np.array([unescape_cell(name) if name[0] == "'" else name for name in names], object)


def _photos_of_leaves(leaves: Table, photos: pd.Index, photos_file: str) -> np.ndarray:
    names = _photo_names(leaves)
    photo_of = photos.get_indexer(pd.Index(names, object))
    if (photo_of < 0).any():
        raise LeafgaugeError(
            f"{leaves.name} has leaves of {names[photo_of.argmin()]}, which {photos_file} lacks. Delete them "
            "too, or restore the row and write 'excluded' in its review column."
        )
    if leaves.find("leaf"):
        numbers, distinct = pd.factorize(leaves.names("leaf"))
        if (twice := pd.Index(photo_of * len(distinct) + numbers).duplicated()).any():
            raise LeafgaugeError(
                f"{leaves.name}, row {leaves.rows[twice.argmax()]}: this leaf of {names[twice.argmax()]} is "
                "listed twice, so it would count double. Delete one row."
            )
    return photo_of


def _failures(photos: Table) -> np.ndarray:
    def failure(status: str) -> str:
        return {"ok": "", "": "", "noleaf": "no leaf found"}.get(header_key(status), UNREAD)

    failures = mapped(photos.names("status"), failure)
    failures[photos.says("review", "excluded")] = "excluded in review"
    return failures


def _with_tiny_lesions(values: np.ndarray, leaves: Table, folder: Path, encoding: str | None) -> np.ndarray:
    """One pustule on a large scan is 0.000 in the table, yet counts for incidence."""
    zero = np.flatnonzero(values == 0)
    if len(zero := zero[~leaves.where(zero).says("lesions", "0", "")]):
        areas = results_table(folder, "leaves", ["leaf", "lesion_px", "leaf_px"], encoding).where(zero)
        if areas.find("lesion_px") and areas.find("leaf_px"):
            with np.errstate(all="ignore"):
                exact = 100 * areas.numbers("lesion_px") / areas.numbers("leaf_px")
            values[zero] = np.where((exact > 0) & (exact <= _ROUNDS_TO_0), exact, 0)
    return values


def doubts_in(cell: str) -> set[str]:
    """Return the flags that are doubts, from one cell of a `flags` column."""
    return set(doubts(map(folded, cell.split(";")))) - {""}


def _flags(photos: Table, units: Table, photo_of: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """A leaf has its own flags, and those of its photo that name no leaf."""
    names: list[str] = []

    def bits(cell: str) -> int:
        found = doubts_in(cell)
        names.extend(sorted(found.difference(names)))
        return sum({1 << min(names.index(flag), 62) for flag in found})

    of_photos, of_units = (mapped(table.names("flags"), bits, np.int64) for table in (photos, units))
    on_leaves = np.zeros_like(of_photos)
    np.bitwise_or.at(on_leaves, photo_of, of_units)
    return of_units | (of_photos & ~on_leaves)[photo_of], names[:63]


def _samples(
    photo_codes: np.ndarray, unit_codes: np.ndarray, photo_of: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The photo and the code of each sample, and the sample of each unit. The photos come first."""
    own = (unit_codes != "") & (unit_codes != photo_codes[photo_of])
    code_of, codes = pd.factorize(unit_codes[own])
    extra_of, extra = pd.factorize(photo_of[own] * max(len(codes), 1) + code_of)
    extra_photo, extra_code = np.divmod(extra, max(len(codes), 1))
    sample = photo_of.copy()
    sample[own] = len(photo_codes) + extra_of
    return np.r_[np.arange(len(photo_codes)), extra_photo], np.r_[photo_codes, codes[extra_code]], sample
