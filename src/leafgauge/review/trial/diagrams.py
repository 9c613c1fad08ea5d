"""A standard area diagram set from the project's leaves."""

from functools import partial
from typing import Any, Literal

from pydantic import Field

from leafgauge.reports.glossary import in_words
from leafgauge.review.trial.part import Choices, Outcome, Part
from leafgauge.trials.diagrams.diagrams import DEFAULT_TITLE, MAX_DIAGRAMS, diagrams, parsed_levels
from leafgauge.trials.diagrams.report import diagrams_report, printed_set, write_diagrams


class DiagramChoices(Choices):
    count: int | None = Field(default=None, ge=2, le=MAX_DIAGRAMS)
    levels: str = ""  # The levels are kept as they were typed.
    disease: str | None = None
    style: Literal["drawing", "photo"] = "drawing"
    include_flagged: bool = False
    title: str = DEFAULT_TITLE
    results_encoding: str | None = None


class Diagrams(Part):
    name, choices_type = "diagrams", DiagramChoices

    def settle(self) -> None:
        super().settle()
        diseases = self.stored.classes.diseases if self.stored else ()
        self.offers = {"diseases": [(name, in_words(name)) for name in diseases]}

    @property
    def is_ready(self) -> bool:
        return self.stored is not None

    def outcome(self) -> Outcome:
        folder, title, levels = self.results(), self.chosen["title"], parsed_levels(self.chosen["levels"])
        options: dict[str, Any] = self.chosen | {"levels": levels} | ({"count": None} if levels else {})
        result = diagrams(folder, photos=self.session.photos.chosen_folder(), **options)
        return Outcome(
            result.notes,
            partial(diagrams_report, result, title),
            lambda out: write_diagrams(out, result, title, folder),
            {".pdf": lambda: printed_set(result, title, ["pdf"])[0]},
        )
