"""The ranking of a trial, from the project's photos or from the scores in a table."""

from contextlib import suppress
from functools import partial
from typing import Any, Literal

from pydantic import Field

from leafgauge.core.errors import LeafgaugeError
from leafgauge.reports.workbook import workbook_of
from leafgauge.results.tables import Table
from leafgauge.review.trial.part import Choices, Columns, Outcome, Part, as_offers
from leafgauge.trials.analysis.report import trial_report, trial_sheets, write_trial
from leafgauge.trials.analysis.trial import analysed_trial
from leafgauge.trials.column_names import TREATMENT_COLUMNS, is_among
from leafgauge.trials.measure_names import measure_name
from leafgauge.trials.measured import PLANT_COVER, SEVERITY
from leafgauge.trials.observations.fieldbook import read_plots
from leafgauge.trials.options import TrialOptions

_BLOCKS = ("rep", "replicate", "block")
_NOT_OF_DISEASE = ("cover_pct", "plant_pct")


class RankingChoices(Choices):
    source: Literal["photos", "scores"] | None = None  # what is ranked; no keyword
    by: Columns | None = None  # None is left to a guess, and an empty list is a choice of none
    block: Columns | None = None
    site: str | None = None
    plot: str | None = None
    row: str | None = None
    column: str | None = None
    match: Literal["photo", "code", "name", "folder"] | None = None
    match_case: bool = False
    exact_names: bool = False
    date: str | None = None
    date_from: Literal["fieldbook", "name", "exif", "none"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    visit_days: int = Field(default=1, ge=1, le=366)
    value: str | None = None
    incidence_above: float = Field(default=0, ge=0, lt=100)
    scale: Literal["horsfall-barratt", "cobb"] | None = None
    exclude_flagged: bool = False
    encoding: str | None = None
    results_encoding: str | None = None
    sheet: str | None = None


class Ranking(Part):
    name, choices_type = "trial", RankingChoices

    def choose(self, changes: dict[str, Any]) -> None:
        """A choice takes back those that it contradicts."""
        undone = ["value", "match", "date_from"] if "source" in changes else []
        undone += ["date_from"] if changes.get("date") else []
        undone += ["date"] if changes.get("date_from") not in (None, "fieldbook") else []
        super().choose(dict.fromkeys(undone) | changes)

    def settle(self) -> None:
        super().settle()
        chosen = self.chosen
        chosen["source"] = (chosen["source"] or "photos") if self.stored else "scores"
        headers = self._headers()
        if chosen["by"] is None:
            treatments = [name for name in headers if is_among(name, TREATMENT_COLUMNS)]
            chosen["by"] = treatments if len(treatments) == 1 else []  # Only the user knows which of several.
        if chosen["block"] is None:
            chosen["block"] = [name for name in headers if is_among(name, _BLOCKS)][:2]
        if not chosen["by"]:
            chosen["block"] = []
        values = as_offers(headers) if chosen["source"] == "scores" else self._measures()
        self.offers = {"columns": as_offers(headers), "values": values}

    @property
    def is_ready(self) -> bool:
        return self.table is not None

    def outcome(self) -> Outcome:
        assert self.table
        options = TrialOptions(**{name: value for name, value in self.chosen.items() if name != "source"})
        if self.chosen["source"] == "scores":
            result, analysis = analysed_trial(self.table, None, options)
        else:
            result, analysis = analysed_trial(self.results(), self.table, options)
        # Columns such as Rep 1 and Rep 2 have become one, which can be the blocks'.
        self.offers["columns"] = as_offers([*dict(self.offers["columns"]), *analysis.book.own])
        return Outcome(
            result.notes,
            partial(trial_report, result, analysis),
            lambda folder: write_trial(folder, result, analysis),
            {".xlsx": lambda: workbook_of(trial_sheets(result, analysis))},
        )

    def _headers(self) -> list[str]:
        """None for a table that can't be read: the analysis then says why."""
        reading = TrialOptions(**{name: self.chosen[name] for name in ("plot", "encoding", "sheet")})
        # A table of scores needs no ids, and is then known by its treatments.
        for others in ((), self.chosen["by"] or TREATMENT_COLUMNS) if self.table else ():
            with suppress(LeafgaugeError):
                assert self.table
                return read_plots(self.table, reading, *others).distinct_headers
        return []

    def _measures(self) -> list[tuple[str, str]]:
        assert self.stored
        classes = self.stored.classes
        unoffered = {SEVERITY, PLANT_COVER, *_NOT_OF_DISEASE}
        if not classes.has_leaf:  # A stand has no holes, and no chlorosis unless that is a class.
            unoffered |= {"eaten_pct"} if classes.chlorosis else {"eaten_pct", "chlorosis_pct"}
        columns = [name for name in Table("photos", classes).columns if name.endswith("_pct")]
        return [(name, measure_name(name)) for name in columns if name not in unoffered]
