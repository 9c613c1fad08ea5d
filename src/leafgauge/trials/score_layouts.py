"""Scores as people lay them out, made long: a row for each score, with its `date` and `rater` if known."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from leafgauge.core.errors import LeafgaugeError
from leafgauge.trials.advice import Advice, column_choices, flag_of
from leafgauge.trials.column_names import PLOT_COLUMNS, RATER_COLUMNS
from leafgauge.trials.measured import SEVERITY
from leafgauge.trials.tables.cells import folded, header_key, is_missing, is_number, mapped
from leafgauge.trials.tables.dates import DATE_IN_NAME, MONTH_NAME, is_date, without_time
from leafgauge.trials.tables.table import Table

_DAY_WORD = r"(?:days?|dpi|dai|dap|das|dat|d)"

# From the surest name of a column of severities to the least sure.
_LIKELY = [
    re.compile(pattern)
    for pattern in (
        r"^(severitypct)?$",
        r"sever|^sev(pct)?$",
        r"score|rating|estimate|^(disease\w*)?pct$|^pctdisease",
    )
]
# Scored in the same trials, and never taken for disease unasked.
_OTHER_TRAIT = re.compile(
    r"height|yield|weight|vigou?r|lodging|heading|flowering|anthesis|maturity|emergence|moisture|protein"
    r"|quality|^stand(count|score|rating)?$|ndvi|spad"
)
_TOP_CLASS = 12  # No rating scale in use has a higher class.
_CLASS_RANGE = re.compile(r"(?<![\d-])[01] ?(-|\u2013|to) ?([3-9]|1[0-2])(?![\d-])")
_MISSING_CODES = (99, 999, -1, -9, -99, -999)
# Loosely, so that a mistyped date is refused, and not passed over.
_DATE = re.compile(
    rf"\d{{1,4}}(?P<mark>[-./_ ])\d\d?(?P=mark)\d{{1,4}}|{DATE_IN_NAME.pattern}"
    r"|^[3-6]\d{4}$|^\d\d?[./-]\d\d?\.?$"
    rf"|\d\d?\W?{MONTH_NAME}(?![a-z])(\W?\d{{2,4}})?|(?<![a-z]){MONTH_NAME}\W?\d\d?(\W+\d{{2,4}})?"
)
_UNIT = rf"(?<![a-z])({_DAY_WORD}|weeks?|wk|wpi)(?![a-z])"
_DAY = re.compile(rf"{_UNIT}[-_. ]?(\d{{1,3}})$|(?<!\d)(\d{{1,3}})[-_. ]?{_UNIT}")
_DAYS_COLUMN = re.compile(rf"{_DAY_WORD}|.*(?<!up)date|timestamp|days?after\w+")
_COUNTER = re.compile(r"(?<!\d)\d{1,3}$")
_REPLICATE = re.compile(r"(rep|replicate|block)[-_. ]?(\d+|[iv]+)")
_RATER = re.compile(rf"({'|'.join(RATER_COLUMNS)})[-_. ]?(\d+|[a-z])$|({'|'.join(RATER_COLUMNS)})[-_. ]+\w+")


@dataclass(frozen=True)
class Scores:
    table: Table
    # It is None if the table has no column that is asked for, or that seems to hold severities.
    column: str | None

    def is_percent(self) -> bool:
        """Whether the scores are percentages. Values such as 1 to 9 are not, unless their name says so."""
        name = self.column or ""
        if names_percent(name):
            return True
        if any("%" in cell for cell in set(self.table.cells(name))):
            return True
        values = self.table.numbers(name)
        beyond = (values < 0) | (values > _TOP_CLASS)
        odd = np.unique(values[beyond])
        if len(odd) == 1 and odd[0] in _MISSING_CODES:
            raise LeafgaugeError(
                f"{self.table.name}, row {self.table.rows[beyond.argmax()]}, column {name}: among ratings, "
                f"{odd[0]:g} may stand for a missing one. Leave such cells empty, or end the column's name "
                "with % if it holds percentages."
            )
        # One value above 100 is a slip in percentages. More are another measure, such as an AUDPC.
        return bool((values > _TOP_CLASS).any() and (values > 100).sum() < 2)


def names_percent(column: str) -> bool:
    """`Severity (1-9)` does not."""
    words = "percent|pct" if _CLASS_RANGE.search(folded(column)) else "sever|^sev$|percent|pct"
    return bool(re.search(words, header_key(column)))


def long_scores(table: Table, value: str | None, option: str, raters: Sequence[str] = ()) -> Scores:
    """`value` names a column, a trait, or what dated columns start with. `option` is its keyword."""
    if not len(table):
        raise LeafgaugeError(f"{table.name} has no rows below its header.")
    if table.find("trait", "variable") and table.find("value") and header_key(value or "") != "value":
        return _from_traits(table, value, option)
    if not raters and (given := table.find(value or SEVERITY)):
        return Scores(table, given)
    plain = _likely(
        [name for name in table.headers if _holds_numbers(table.columns[table.headers.index(name)])]
    )
    of_raters = list(raters) or [name for name in table.headers if _RATER.fullmatch(folded(name))]
    if raters or (of_raters[1:] and all(_holds_numbers(table.cells(name)) for name in of_raters)):
        return _melted(table, {name: name for name in of_raters}, "rater", value or "severity")
    replicates = {name: found for name in table.headers if (found := _REPLICATE.fullmatch(folded(name)))}
    if len(replicates) > 1 and not (value or table.find(*PLOT_COLUMNS)):
        labels = {name: found[2].upper() for name, found in replicates.items()}
        return _melted(table, labels, next(iter(replicates.values()))[1], "severity")
    series = _series(table)
    named = [stem for stem in series if header_key(stem) == header_key(value)] if value else _likely(series)
    if not (value or named or plain):
        named = _maybe_disease(series)
    if named:
        stem = _only(named, table, option)
        return _melted(table, _checked(series[stem], table), "date", stem or "severity")
    return Scores(table, _only(plain, table, option) if plain and not value else None)


def varying_columns(table: Table, ids: np.ndarray, fits: Callable[[str], object]) -> list[str]:
    """List the columns whose names fit, and that have several values for one id."""
    columns = ((name, cells) for name, cells in zip(table.headers, table.columns, strict=True) if fits(name))
    return [
        name for name, cells in columns if pd.Series(mapped(cells, folded)).groupby(ids).nunique().max() > 1
    ]


def date_column(table: Table, ids: np.ndarray) -> str | None:
    """`date`, or the one such as `dpi` or `Assessment date` that tells an id's scores apart."""
    dated = varying_columns(table, ids, lambda name: _DAYS_COLUMN.fullmatch(header_key(name)))
    dated = dated or varying_columns(table, ids, lambda name: _holds_dates(table, name))
    return table.find("date") or (dated[0] if len(dated) == 1 else None)


def plot_attributes(table: Table) -> Table:
    """The app's database export has a row for each observation, whose columns start at `trait`."""
    keys = [header_key(header) for header in table.headers]
    if not {"trait", "value", "timestamp"}.issubset(keys):
        return table
    before = table.keeping(list(range(keys.index("trait"))))
    if before.find(*PLOT_COLUMNS) and not before.find("value", "timestamp"):
        return before
    return table.without("trait", "value", "timestamp", "person", "location", "number")


def _from_traits(table: Table, value: str | None, option: str) -> Scores:
    trait_column = table.find("trait") or "variable"
    traits, values = table.names(trait_column), table.cells("value")
    # A trait may be defined anew for each visit: rust_1, rust_2.
    stems = mapped(
        traits, lambda name: _stem(name, _DATE.search(folded(name)) or _COUNTER.search(folded(name)))
    )
    numeric = [stem for stem in dict.fromkeys(stems) if stem and _holds_numbers(values[stems == stem])]
    if value:
        keys = [mapped(names, header_key) == header_key(value) for names in (traits, stems)]
        chosen = keys[0] if keys[0].any() else keys[1]
    else:
        value = _only(_likely(numeric) or _maybe_disease(numeric) or [""], table, option)
        chosen = (stems == value) & bool(value)
    if not chosen.any():
        raise LeafgaugeError(
            Advice(
                f"{table.name} has no trait {repr(value) if value else 'with numbers for a disease'}.",
                f"Name one of {', '.join(list(dict.fromkeys(traits))[:30])} with {flag_of(option)}.",
                column_choices("Use the trait {}", option, traits),
            )
        )
    rows = table.where(chosen)
    long = plot_attributes(rows).without(trait_column, "value")
    if rows.find("timestamp"):
        long = long.without("timestamp").with_column("date", rows.cells("timestamp"))
        long = long.with_column("rater", rows.names("person")) if any(rows.names("person")) else long
    return Scores(long.with_column(value, rows.cells("value")), value)


def _series(table: Table) -> dict[str, dict[str, str]]:
    """The date or day of each column that is named after one, by what else its name says."""
    series: dict[str, dict[str, str]] = defaultdict(dict)
    counted: dict[str, dict[str, str]] = defaultdict(dict)
    for header in table.headers:
        text = without_time(header)
        if found := _DATE.search(text):
            series[_stem(text, found)][header] = found[0]
        elif found := _DAY.search(text):
            days = 7 if (found[1] or found[4]).startswith("w") else 1
            series[_stem(text, found)][header] = str(days * int(found[2] or found[3]))
        elif (found := _COUNTER.search(text)) and _likely([_stem(text, found)]):
            counted[_stem(text, found)][header] = found[0]
    return {stem: columns for stem, columns in counted.items() if len(columns) > 1} | series


def _checked(dates: dict[str, str], table: Table) -> dict[str, str]:
    for header, text in dates.items():
        if not is_date(text):
            raise LeafgaugeError(
                f"{table.name}: in the header, '{header}' is not a date. Write dates as 2026-05-04, with "
                "their year."
            )
    in_a_row = list(dates.values()) == [str(number) for number in range(1, len(dates) + 1)]
    if in_a_row and not any(_DAY.search(folded(header)) for header in dates):
        raise LeafgaugeError(
            f"{table.name}: the columns {', '.join(list(dates)[:3])} could be days, visits, leaves or "
            "raters. Name them by date, such as 2026-05-04, or as 'day 1' or 'rater 1'."
        )
    return dates


def _stem(name: str, found: re.Match[str] | None) -> str:
    """R puts an X before a name that starts with a digit."""
    stem = (found.string[: found.start()] + found.string[found.end() :]).strip(" _-.,:()") if found else name
    return "" if found and stem in ("x", "t") else stem


def _melted(table: Table, labels: dict[str, str], label_column: str, value: str) -> Scores:
    cells = np.stack([table.cells(header) for header in labels], axis=1).ravel()
    long = table.without(*labels).where(np.arange(len(table)).repeat(len(labels)))
    long = long.with_column(label_column, np.tile(np.array(list(labels.values()), object), len(table)))
    return Scores(long.with_column(value, cells), value)


def _holds_numbers(cells: np.ndarray) -> bool:
    filled = [cell for cell in set(cells) if not is_missing(cell)]
    return 2 * sum(map(is_number, filled)) >= max(len(filled), 1)


def _holds_dates(table: Table, name: str) -> bool:
    """Under any name, such as Datum. A bare number may be anything."""
    filled = (cell for cell in set(table.columns[table.headers.index(name)]) if not is_missing(cell))
    return all(_DATE.search(without_time(cell)) and not is_number(cell) and is_date(cell) for cell in filled)


def _maybe_disease(names: Collection[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if not _OTHER_TRAIT.search(header_key(name))]


def _likely(names: Collection[str]) -> list[str]:
    tiers = (
        [name for name in _maybe_disease(names) if pattern.search(header_key(name))] for pattern in _LIKELY
    )
    return next(filter(None, tiers), [])


def _only(names: list[str], table: Table, option: str) -> str:
    if names[1:]:
        raise LeafgaugeError(
            Advice(
                f"{table.name} has several kinds of scores: {', '.join(names[:30])}.",
                f"Choose with {flag_of(option)}.",
                column_choices("Use {}", option, names),
            )
        )
    return names[0]
