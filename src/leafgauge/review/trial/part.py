"""What the three parts of the trial page have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from leafgauge.core.errors import LeafgaugeError
from leafgauge.reports.pages import Report
from leafgauge.review.session import Session
from leafgauge.review.trial.inputs import Inputs
from leafgauge.trials.options import listed

Columns = Annotated[
    list[str], BeforeValidator(lambda names: listed(names) if isinstance(names, str) else names)
]
Offers = dict[str, list[tuple[str, str]]]  # Each list in a form has its values and labels.


class Choices(BaseModel):
    """Each field is the keyword of that name, unless it says otherwise."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True)
class Outcome:
    notes: Sequence[str]
    report: Callable[[], Report]
    write: Callable[[Path], None]  # This puts all that the command writes into a folder.
    # These can be downloaded alone, and are keyed by suffix.
    files: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)


class Part(ABC):
    """One request's view of a part. `settle` comes first, and then `outcome` if it `is_ready`."""

    name: ClassVar[str]
    choices_type: ClassVar[type[Choices]]

    def __init__(self, session: Session) -> None:
        self.session, self.inputs = session, Inputs(session.out, self.name)
        self.table = self.inputs.table
        self.second_table = Inputs(session.out, self.name, is_second=True).table
        self.stored = session.stored()
        self.offers: Offers = {}
        self.chosen: dict[str, Any] = self.choices_type().model_dump()

    def choose(self, changes: dict[str, Any]) -> None:
        self._checked({name: value for name, value in changes.items() if value is not None})
        self.inputs.choose(changes)

    def settle(self) -> None:
        """Fill `chosen`, also with guesses for what nobody has chosen, and `offers`."""
        self.chosen = self._checked(self.inputs.choices)

    @property
    @abstractmethod
    def is_ready(self) -> bool: ...

    @abstractmethod
    def outcome(self) -> Outcome: ...

    def results(self) -> Path:
        """The project's folder, once its tables hold every correction."""
        self.session.run()
        self.session.tables.catch_up()
        return self.session.out

    def _checked(self, choices: dict[str, Any]) -> dict[str, Any]:
        try:
            return self.choices_type.model_validate(choices).model_dump()
        except ValidationError as error:
            problem = error.errors()[0]
            raise LeafgaugeError(
                f"'{problem['input']}' can't be used there. {problem['msg'].partition(',')[0]}."
            ) from None


def as_offers(names: Sequence[str]) -> list[tuple[str, str]]:
    return [(name, name) for name in dict.fromkeys(names)]
