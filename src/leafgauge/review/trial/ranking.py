"""The ranking of a trial, from the project's photos or from the scores in a table."""

from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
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
from leafgauge.trials.observations.visual_scores import for_one_of_two
from leafgauge.trials.options import TrialOptions
from leafgauge.trials.score_layouts import long_scores
from leafgauge.trials.tables.table import Table as DroppedTable

_BLOCKS = ("rep", "replicate", "block")
_NOT_OF_DISEASE = ("cover_pct", "plant_pct")


class RankingChoices(Choices):
    # This says what is ranked. It is not a keyword of `trial`.
    source: Literal["photos", "scores", "second"] | None = None
    by: Columns | None = None  # None is left to a guess, and an empty list is a choice of none.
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
        sources = self._sources()
        if chosen["source"] not in sources:
            chosen["source"] = self._likely_scores if "second" in sources else next(iter(sources))
        scores, book = self._scores_and_book()
        headers = self._headers(book or scores)
        of_scores = self._headers(scores) if scores and book else headers
        if chosen["by"] is None:
            treatments = [name for name in headers if is_among(name, TREATMENT_COLUMNS)]
            chosen["by"] = treatments if len(treatments) == 1 else []  # Only the user knows which of several.
        if chosen["block"] is None:
            chosen["block"] = [name for name in headers if is_among(name, _BLOCKS)][:2]
        if not chosen["by"]:
            chosen["block"] = []
        self.offers = {
            "sources": list(sources.items()),
            "columns": as_offers(headers),
            "dates": as_offers(of_scores),
            "values": self._measures() if chosen["source"] == "photos" else as_offers(of_scores),
        }

    @property
    def is_ready(self) -> bool:
        return self.table is not None

    def outcome(self) -> Outcome:
        options = TrialOptions(**{name: value for name, value in self.chosen.items() if name != "source"})
        scores, book = self._scores_and_book()
        result, analysis = analysed_trial(scores or self.results(), book, options)
        # Columns such as Rep 1 and Rep 2 have become one, which can be the blocks'.
        self.offers["columns"] = as_offers([*dict(self.offers["columns"]), *analysis.book.own])
        return Outcome(
            result.notes,
            partial(trial_report, result, analysis),
            lambda folder: write_trial(folder, result, analysis),
            {".xlsx": lambda: workbook_of(trial_sheets(result, analysis, in_words=True))},
        )

    def _sources(self) -> dict[str, str]:
        """What can be ranked, each with its label."""
        sources = {"photos": "the photos", "scores": "the table's scores"}
        if self.table and self.second_table:
            sources = {
                "photos": f"the photos, with {self._book_for_photos().name}",
                "scores": f"the scores in {self.table.name}",
                "second": f"the scores in {self.second_table.name}",
            }
        return {source: label for source, label in sources.items() if self.stored or source != "photos"}

    def _scores_and_book(self) -> tuple[Path | None, Path | None]:
        """There are no scores when photos are ranked, and no book when the scores are their own."""
        match self.chosen["source"]:
            case "scores":
                return self.table, self.second_table
            case "second":
                return self.second_table, self.table
        return None, self.table and self._book_for_photos()

    def _book_for_photos(self) -> Path:
        assert self.table
        return self.second_table if self.second_table and self._likely_scores == "scores" else self.table

    @cached_property
    def _likely_scores(self) -> str:
        """Which of two tables has the scores, so that they can be dropped in either order."""
        first, second = map(self._chance_of_scores, (self.table, self.second_table))
        return "scores" if first > second else "second"

    def _chance_of_scores(self, path: Path | None) -> float:
        """Return 1 for a table of scores, 0 for another, and 0.5 for one that can't be read yet."""
        with suppress(LeafgaugeError):
            if (table := self._read(path)) is not None:
                return float(long_scores(table, None, "value").column is not None)
        return 0.5

    def _headers(self, path: Path | None) -> list[str]:
        return [] if (table := self._read(path)) is None else table.distinct_headers

    def _read(self, path: Path | None) -> DroppedTable | None:
        """Read a table, or return None if that fails. The analysis then says why."""
        if path is None:
            return None
        reading = TrialOptions(**{name: self.chosen[name] for name in ("plot", "encoding", "sheet")})
        if self.second_table:
            reading = for_one_of_two(path, reading)
        # A table of scores needs no ids, and is then known by its treatments.
        for others in ((), self.chosen["by"] or TREATMENT_COLUMNS):
            with suppress(LeafgaugeError):
                return read_plots(path, reading, *others)
        return None

    def _measures(self) -> list[tuple[str, str]]:
        assert self.stored
        classes = self.stored.classes
        unoffered = {SEVERITY, PLANT_COVER, *_NOT_OF_DISEASE}
        if not classes.has_leaf:  # A stand has no holes, and no chlorosis unless that is a class.
            unoffered |= {"eaten_pct"} if classes.chlorosis else {"eaten_pct", "chlorosis_pct"}
        columns = [name for name in Table("photos", classes).columns if name.endswith("_pct")]
        return [(name, measure_name(name)) for name in columns if name not in unoffered]
