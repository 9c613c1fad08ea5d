"""The agreement of the project's measurements with a rater's table."""

from contextlib import suppress
from functools import partial
from typing import Literal

from pydantic import Field

from leafgauge.core.errors import LeafgaugeError
from leafgauge.review.trial.part import Choices, Columns, Outcome, Part, as_offers
from leafgauge.trials.agreement.agree import agreement_of
from leafgauge.trials.agreement.paired_values import read_pairs
from leafgauge.trials.agreement.report import agreement_report, write_agreement
from leafgauge.trials.column_names import PHOTO_COLUMNS, PLOT_COLUMNS
from leafgauge.trials.measured import PLANT_COVER
from leafgauge.trials.options import AgreeOptions
from leafgauge.trials.tables.reader import read_table


class AgreementChoices(Choices):
    on: Columns = Field(default_factory=list)
    estimate_on: Columns = Field(default_factory=list)
    raters: Columns = Field(default_factory=list)
    column: str | None = None
    estimate_column: str | None = None
    grades: str = ""
    scale: Literal["horsfall-barratt", "cobb"] | None = None
    exclude_flagged: bool = False
    match: Literal["photo", "code", "name", "folder"] | None = None
    date_from: Literal["name", "exif", "none"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    encoding: str | None = None
    estimate_encoding: str | None = None
    sheet: str | None = None


class Agreement(Part):
    name, choices_type = "agreement", AgreementChoices

    def settle(self) -> None:
        super().settle()
        chosen, headers = self.chosen, []
        if self.stored and not self.stored.classes.has_leaf:
            chosen["estimate_column"] = chosen["estimate_column"] or PLANT_COVER
        if self.table:
            keys = chosen["on"] or [*PHOTO_COLUMNS, *PLOT_COLUMNS]
            with suppress(LeafgaugeError):  # The comparison then says why.
                table = read_table(self.table, keys, encoding=chosen["encoding"], sheet=chosen["sheet"])
                headers = table.without(*keys).distinct_headers
        self.offers = {"columns": as_offers(headers)}

    @property
    def is_ready(self) -> bool:
        return bool(self.table and self.stored)

    def outcome(self) -> Outcome:
        assert self.table
        pairs = read_pairs(self.table, self.results(), AgreeOptions(**self.chosen))
        result = agreement_of(pairs)
        return Outcome(
            result.notes,
            partial(agreement_report, result, pairs),
            lambda folder: write_agreement(folder, result, pairs),
        )
