"""The pairs of values and of grades in two tables, and the rows that make none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.rating_scales import Scale, parse_scale
from leafgauge.reports.methods import scale_in_words
from leafgauge.trials.advice import Advice, advice_in, column_choices, flag_of
from leafgauge.trials.agreement.grades import grade_places, scale_places
from leafgauge.trials.agreement.row_join import paired_rows, row_names
from leafgauge.trials.agreement.sides import key_choices, read_sides
from leafgauge.trials.key_columns import default_keys
from leafgauge.trials.measured import doubts_in
from leafgauge.trials.options import AgreeOptions, split_list
from leafgauge.trials.stored_tables import caveat_of
from leafgauge.trials.tables.cells import mapped
from leafgauge.trials.tables.reader import TableSource
from leafgauge.trials.tables.table import Table


@dataclass(frozen=True)
class Pairs:
    """Whatever comes in twos is the reference's, then the estimate's."""

    sources: list[str]
    titles: list[str]  # These name the sources for a reader.
    are_measured: list[bool]  # This says whether each source is a results folder.
    folder: Path | None  # This is the results folder, if either table is from one.
    records: list[dict[str, Any]]  # These describe the runs that wrote the tables.
    columns: list[str]
    key: str
    names: np.ndarray
    photos: np.ndarray  # These name each pair's photos in that folder.
    amounts: np.ndarray  # The shape is (2, pairs), with NaN where the tables have only grades.
    classes: np.ndarray  # The shape is (2, pairs). Each is a place on the scale, or NaN.
    class_names: list[str]  # These name the places on the scale, unless the grades are numbers.
    graded_by: str  # It is empty if there are no grades.
    flags: np.ndarray  # This says whether each pair is in doubt.
    raters: np.ndarray  # Each pair has its rater's name, or "" if there is only one.
    items: np.ndarray  # Pairs of one photo or plot have the same item.
    scale: Scale | None  # The classes were made with this scale.
    left_out: pd.DataFrame
    notes: list[str]

    @property
    def flagged(self) -> int:
        return int(self.flags.sum())

    def where(self, chosen: np.ndarray) -> "Pairs":
        per_pair = ("names", "photos", "amounts", "classes", "flags", "raters", "items")
        return replace(self, **{name: getattr(self, name)[..., chosen] for name in per_pair})

    def by_rater(self) -> dict[str, "Pairs"]:
        places = pd.Series(self.raters).groupby(self.raters, sort=False).indices
        return {name: self.where(places[name]).averaged() for name in dict.fromkeys(self.raters) if name}

    def averaged(self, *, over_raters: bool = True) -> "Pairs":
        """One pair for each item. Grades have no mean, so there are none if an item's differ."""
        keys = [self.items] if over_raters else [self.items, self.raters]
        group = pd.Series(self.items).groupby(keys, sort=False).ngroup().to_numpy()
        first = np.unique(group, return_index=True)[1]
        amounts = pd.DataFrame(self.amounts.T).groupby(group).mean().to_numpy().T
        grades = pd.DataFrame(self.classes.T).groupby(group)
        alike = (grades.nunique() <= 1).all(axis=None)
        classes = grades.first().to_numpy().T if alike else np.full_like(amounts, np.nan)
        if self.scale:
            classes = np.stack([scale_places(side, self.scale) for side in amounts])
        return replace(
            self.where(first), amounts=amounts, classes=classes, flags=np.bincount(group, self.flags) > 0
        )

    def frame(self) -> pd.DataFrame:
        x, y = self.amounts
        frame = pd.DataFrame({"reference": x, "estimate": y, "difference": y - x})
        frame[["reference_class", "estimate_class"]] = pd.DataFrame(self.classes.T).astype("Int64")
        frame.insert(0, "name" if self.key in frame else self.key, self.names)
        if any(self.raters):
            frame.insert(1, "rater", self.raters, allow_duplicates=True)
        return frame.dropna(axis=1, how="all")


def read_pairs(reference: TableSource, estimate: TableSource, options: AgreeOptions) -> Pairs:
    sides = read_sides(reference, estimate, options)
    tables, columns = [side.table for side in sides], [side.column for side in sides]
    first, second = tables
    has_values = bool(options.column or options.estimate_column or all(map(Table.find, tables, columns)))
    places, grade_names, notes = _grades(tables, has_values, options)
    notes += _check_values(tables, columns, needed=has_values or not places)
    keys = list(zip(sides[0].on, sides[1].on, strict=True)) or default_keys(first, second)
    raters = [side.raters for side in sides]
    pooled = next((at for at, side in enumerate(sides) if side.pooled), None)
    rows, items = paired_rows(tables, keys, raters, options.date_order, pooled)
    names = [np.array(row_names(table, [key[at] for key in keys]), object) for at, table in enumerate(tables)]
    key_names = [key for key, _ in keys]
    if not len(rows):
        raise LeafgaugeError(
            Advice(
                f"{first.name} and {second.name} share no {' and '.join(key_names)}: they start with "
                f"'{''.join(names[0][:1])}' and '{''.join(names[1][:1])}'.",
                "--on names the column to pair by.",
                key_choices(first.headers),
            )
        )

    def of_pairs(per_row: Sequence[np.ndarray]) -> np.ndarray:
        return np.stack([per_row[side][rows[:, side]] for side in (0, 1)])

    nothing = np.full((2, len(rows)), np.nan)
    only_grades = bool(places) and not has_values
    amounts = nothing if only_grades else of_pairs([side.values() for side in sides])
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
            Advice(
                f"No pair of {first.name} and {second.name} can be compared: "
                f"{', '.join(sorted(set(reasons)))}.",
                "--column names another column, such as plant_cover_pct.",
            )
        )
    omitted = list(zip(names[0][rows[~kept, 0]], reasons[~kept].tolist(), strict=True))
    for side, role in enumerate(("reference", "estimate")):
        omitted += [(name, f"only in the {role}") for name in np.delete(names[side], rows[:, side])]
    omitted += [*sides[0].omitted, *sides[1].omitted]
    scale = parse_scale(options.scale) if options.scale and not places else None
    rated = next((at for at in (0, 1) if len(raters[at])), None)
    records = [side.record for side in sides]
    measured = next((at for at in (1, 0) if sides[at].folder), 1)
    photos = pd.Series(sides[measured].photos or [[]] * len(tables[measured]), dtype=object).to_numpy()
    pairs = Pairs(
        sources=[table.name for table in tables],
        titles=[
            f"what was measured in {side.folder.resolve().name}"
            if side.folder
            else Path(side.table.name).name
            for side in sides
        ],
        are_measured=[side.folder is not None for side in sides],
        folder=sides[measured].folder,
        records=records,
        columns=columns,
        key=" / ".join(key_names),
        names=names[0][rows[:, 0]],
        photos=photos[rows[:, measured]],
        amounts=amounts,
        classes=classes,
        class_names=[str(each) for each in scale.classes] if scale else grade_names,
        graded_by=f"classes of {scale_in_words(scale.name)}" if scale else "grades" if places else "",
        flags=flagged,
        raters=np.full(len(rows), "", object) if rated is None else raters[rated][rows[:, rated]],
        items=items,
        scale=scale,
        left_out=pd.DataFrame(omitted, columns=["name", "reason"], dtype=object),
        notes=[
            *dict.fromkeys(filter(None, map(caveat_of, records))),
            *sides[0].notes,
            *sides[1].notes,
            *notes,
        ],
    )
    return pairs.where(kept).averaged(over_raters=False)


def _check_values(tables: list[Table], columns: list[str], *, needed: bool) -> list[str]:
    for table, column, option in zip(tables, columns, ("column", "estimate_column"), strict=True):
        if table.find(column):
            continue
        if not needed:
            return [f"Only grades are compared: {Path(table.name).name} has no column '{column}'."]
        raise LeafgaugeError(
            Advice(
                f"{table.name} has no column '{column}'.",
                f"Name one of {', '.join(table.headers[:30])} with {flag_of(option)}, or a column for each "
                "rater with --raters.",
                column_choices("The scores are in {}", option, table.headers),
            )
        )
    return []


def _grades(
    tables: list[Table], has_values: bool, options: AgreeOptions
) -> tuple[list[np.ndarray], list[str], list[str]]:
    """Each table's places, their names, and a note if grades that nobody asked for can't be compared."""
    columns = [options.grade or "grade", options.estimate_grade or options.grade or "grade"]
    order = split_list(options.grades)
    asked = options.grade or options.estimate_grade or order
    if not asked and (not all(map(Table.find, tables, columns)) or (options.scale and has_values)):
        return [], [], []
    if options.scale and not order:
        order = [str(each) for each in parse_scale(options.scale).classes]
    try:
        return *grade_places(list(zip(tables, columns, strict=True)), order), []
    except LeafgaugeError as error:
        if asked or not has_values:
            raise
        return [], [], [advice_in(error).after("There is no kappa. ")]
