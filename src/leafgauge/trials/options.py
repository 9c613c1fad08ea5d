"""What can be chosen about a trial's analysis, and about a comparison of two tables."""

from collections.abc import Sequence
from dataclasses import dataclass

from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.rating_scales import parse_scale
from leafgauge.trials.tables.dates import DATE_ORDERS

_CHOICES = {
    "match": ("photo", "code", "name", "folder"),
    "date_from": ("fieldbook", "name", "exif", "none"),
    "date_order": DATE_ORDERS,
}


@dataclass(frozen=True, kw_only=True)
class TrialOptions:
    """Each is the command's option of that name. Columns are the field book's, but for `value`."""

    by: str | Sequence[str] = ()  # This is what is compared. Several columns give their combinations.
    block: str | Sequence[str] = ()
    site: str | None = None
    plot: str | None = None
    row: str | None = None
    column: str | None = None
    # This says how photos find their plots. By default, every way that applies is used.
    match: str | None = None
    match_case: bool = False  # This keeps the treatments Rr and rr apart.
    # This keeps similar names apart, such as "Amber" and "Amber.", or Bella and Della.
    exact_names: bool = False
    date: str | None = None
    date_from: str | None = None
    date_order: str | None = None
    visit_days: int = 1  # Dates within this many days are one assessment.
    value: str | None = None  # This is the column, or the trait, to analyse.
    incidence_above: float = 0.0
    scale: str | None = None  # The severity index uses this scale.
    exclude_flagged: bool = False
    mix_models: bool = False  # This allows results of different models or versions.
    encoding: str | None = None
    results_encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        _check_choices(self)
        if not 0 <= self.incidence_above < 100:
            raise LeafgaugeError(f"--incidence-above is {self.incidence_above}. Give a percentage below 100.")
        if self.visit_days < 1:
            raise LeafgaugeError(f"--visit-days is {self.visit_days}. Give 1 or more.")
        if self.date and self.date_from not in (None, "fieldbook"):
            raise LeafgaugeError("--date names a column of the field book. Leave out --date-from.")
        if self.block and not self.by:
            raise LeafgaugeError("--block adjusts the means of treatments. Name their column with --by.")


@dataclass(frozen=True, kw_only=True)
class AgreeOptions:
    """Each is the command's option of that name."""

    on: str | Sequence[str] = ()  # These columns pair the rows.
    estimate_on: str | Sequence[str] = ()  # These are the second table's names for them, if they differ.
    raters: str | Sequence[str] = ()  # Where each rater has a column of one table, these name them.
    column: str | None = None
    estimate_column: str | None = None  # This is the second table's name for it, if that differs.
    grade: str | None = None
    estimate_grade: str | None = None
    grades: str | Sequence[str] = ()  # This lists all the grades, from the lowest.
    scale: str | None = None  # This scale makes grades of the percentages.
    exclude_flagged: bool = False
    match: str | None = None  # Where scores are of plots, `match` and the date options work as in a trial.
    date_from: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    estimate_encoding: str | None = None
    sheet: str | None = None
    estimate_sheet: str | None = None

    def __post_init__(self) -> None:
        _check_choices(self)


def _check_choices(options: TrialOptions | AgreeOptions) -> None:
    for name, choices in _CHOICES.items():
        if (given := getattr(options, name, None)) not in (None, *choices):
            raise LeafgaugeError(
                f"--{name.replace('_', '-')} is '{given}'. Give one of {', '.join(choices)}."
            )
    if options.scale is not None:
        parse_scale(options.scale)


def listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def split_list(names: str | Sequence[str]) -> list[str]:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) and names else list(names)
