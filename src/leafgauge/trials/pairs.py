"""The pairs of values and of grades in two tables, and the rows that make none."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.scales import parse_scale
from leafgauge.results.folder import RUN_FILE
from leafgauge.trials.grades import grade_places, scale_places
from leafgauge.trials.measured import SEVERITY, doubts_in
from leafgauge.trials.options import AgreeOptions, listed
from leafgauge.trials.pairing import default_keys, paired_rows, row_names
from leafgauge.trials.stored_tables import caveat_of, run_record
from leafgauge.trials.tables.cells import header_key, mapped
from leafgauge.trials.tables.reader import TableSource, options_named, read_table
from leafgauge.trials.tables.table import Table


@dataclass(frozen=True)
class Pairs:
    """Whatever comes in twos is the reference's, then the estimate's."""

    sources: list[str]
    records: list[dict[str, Any]]  # of the runs that wrote the tables
    columns: list[str]
    key: str
    names: np.ndarray
    amounts: np.ndarray  # (2, pairs); NaN where the tables have only grades
    classes: np.ndarray  # (2, pairs) places on the scale, or NaN
    graded_by: str  # "" without grades
    flagged: int
    left_out: pd.DataFrame
    notes: list[str]

    def frame(self) -> pd.DataFrame:
        x, y = self.amounts
        frame = pd.DataFrame({"reference": x, "estimate": y, "difference": y - x})
        frame[["reference_class", "estimate_class"]] = pd.DataFrame(self.classes.T).astype("Int64")
        frame.insert(0, "name" if self.key in frame else self.key, self.names)
        return frame.dropna(axis=1, how="all")


def read_pairs(reference: TableSource, estimate: TableSource, options: AgreeOptions) -> Pairs:
    by_leaf = "leaf" in map(header_key, listed(options.on))
    tables, records = _read_both(reference, estimate, options, by_leaf=by_leaf)
    if not options.on and any(map(_lists_leaves, tables)):
        tables, records = _read_both(reference, estimate, options, by_leaf=True)
    first, second = tables
    columns = [options.column or SEVERITY, options.estimate_column or options.column or SEVERITY]
    has_values = bool(options.column or options.estimate_column or all(map(Table.find, tables, columns)))
    places, notes = _grades(tables, has_values, options)
    notes += _check_values(tables, columns, needed=has_values or not places)
    keys = listed(options.on) or default_keys(first, second)
    rows = paired_rows(first, second, keys, options.date_order)
    names = [np.array(row_names(table, keys), object) for table in tables]
    if not len(rows):
        raise LeafgaugeError(
            f"{first.name} and {second.name} share no {' and '.join(keys)}: they start with "
            f"'{''.join(names[0][:1])}' and '{''.join(names[1][:1])}'. --on names the column to pair by."
        )

    def of_pairs(per_row: Sequence[np.ndarray]) -> np.ndarray:
        return np.stack([per_row[side][rows[:, side]] for side in (0, 1)])

    nothing = np.full((2, len(rows)), np.nan)
    only_grades = bool(places) and not has_values
    amounts = nothing if only_grades else of_pairs(list(map(Table.numbers, tables, columns)))
    classes = of_pairs(places) if places else nothing
    in_doubt = [mapped(table.names("flags"), lambda cell: bool(doubts_in(cell)), bool) for table in tables]
    flagged = np.logical_or(*of_pairs(in_doubt))
    causes = {
        "excluded in review": of_pairs([table.says("review", "excluded") for table in tables]).any(axis=0),
        "not measured": of_pairs([table.says("status", "no_leaf", "error") for table in tables]).any(axis=0),
        "flagged": flagged & options.exclude_flagged,
        "a value is missing": np.isnan(classes if only_grades else amounts).any(axis=0),
    }
    reasons = np.select(list(causes.values()), list(causes), "")
    if not (kept := reasons == "").any():
        raise LeafgaugeError(
            f"No pair of {first.name} and {second.name} can be compared: {', '.join(sorted(set(reasons)))}. "
            "--column names another column, such as plant_cover_pct."
        )
    omitted = list(zip(names[0][rows[~kept, 0]], reasons[~kept].tolist(), strict=True))
    for side, role in enumerate(("reference", "estimate")):
        omitted += [(name, f"only in the {role}") for name in np.delete(names[side], rows[:, side])]
    amounts, classes, graded_by = amounts[:, kept], classes[:, kept], "grades" if places else ""
    if options.scale and not places:
        scale = parse_scale(options.scale)
        classes = np.stack([scale_places(side, scale) for side in amounts])
        graded_by = f"classes of the scale {scale.name}"
    return Pairs(
        *([table.name for table in tables], records, columns, " / ".join(keys), names[0][rows[kept, 0]]),
        *(amounts, classes, graded_by, int(flagged[kept].sum())),
        pd.DataFrame(omitted, columns=["name", "reason"], dtype=object),
        [*dict.fromkeys(filter(None, map(caveat_of, records))), *notes],
    )


def _lists_leaves(table: Table) -> bool:
    photos = [photo for photo in table.names("photo") if photo]
    return bool(table.find("leaf")) and len(set(photos)) < len(photos)


def _read_both(
    reference: TableSource, estimate: TableSource, options: AgreeOptions, *, by_leaf: bool
) -> tuple[list[Table], list[dict[str, Any]]]:
    file = "leaves.csv" if by_leaf else "photos.csv"
    first, first_record = _read(reference, file, options, options.encoding, options.sheet)
    with options_named("estimate"):
        second, second_record = _read(
            estimate, file, options, options.estimate_encoding, options.estimate_sheet
        )
    return [first, second], [first_record, second_record]


def _read(
    source: TableSource, file: str, options: AgreeOptions, encoding: str | None, sheet: str | None
) -> tuple[Table, dict[str, Any]]:
    record = {}
    if not isinstance(source, pd.DataFrame):
        source = Path(source) / file if Path(source).is_dir() else Path(source)
        if source.name in ("photos.csv", "leaves.csv") and source.with_name(RUN_FILE).exists():
            record = run_record(source.parent)
    known, remedy = listed(options.on) or ["photo", "plot"], "Name the column that pairs the rows with --on."
    return read_table(source, known, encoding=encoding, sheet=sheet, remedy=remedy), record


def _check_values(tables: list[Table], columns: list[str], *, needed: bool) -> list[str]:
    for table, column, option in zip(tables, columns, ("--column", "--estimate-column"), strict=True):
        if table.find(column):
            continue
        if not needed:
            return [f"Only grades are compared: {Path(table.name).name} has no column '{column}'."]
        raise LeafgaugeError(
            f"{table.name} has no column '{column}'. Name one of {', '.join(table.headers[:30])} with "
            f"{option}."
        )
    return []


def _grades(
    tables: list[Table], has_values: bool, options: AgreeOptions
) -> tuple[list[np.ndarray], list[str]]:
    """Each table's places, or none, with a note if grades that nobody asked for can't be compared."""
    columns = [options.grade or "grade", options.estimate_grade or options.grade or "grade"]
    order = (
        options.grades.split(",") if isinstance(options.grades, str) and options.grades else options.grades
    )
    asked = options.grade or options.estimate_grade or order
    if not asked and (not all(map(Table.find, tables, columns)) or (options.scale and has_values)):
        return [], []
    if options.scale and not order:
        order = [str(each) for each in parse_scale(options.scale).classes]
    try:
        return grade_places(list(zip(tables, columns, strict=True)), order), []
    except LeafgaugeError as error:
        if asked or not has_values:
            raise
        return [], [f"There is no kappa. {error}"]
