"""Errors and notes that an option settles: a terminal names the option, and the page offers a choice."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

_MOST_COLUMNS = 100  # At most this many columns are offered as choices.


class Choice(NamedTuple):
    label: str
    options: Mapping[str, Any]  # These are keywords of `trial`, `agree` or `diagrams`.


class Advice(str):
    """A message. As text it is `problem`, which names no option, and then `hint`, which does.

    >>> advice = Advice("Is the day first?", "Give --date-order.", [Choice("Yes", {"date_order": "dmy"})])
    >>> advice, advice.problem
    ('Is the day first? Give --date-order.', 'Is the day first?')
    """

    problem: str
    hint: str
    choices: tuple[Choice, ...]

    def __new__(cls, problem: str, hint: str = "", choices: Iterable[Choice] = ()) -> "Advice":
        advice = super().__new__(cls, f"{problem} {hint}".rstrip())
        advice.problem, advice.hint, advice.choices = problem, hint, tuple(choices)
        return advice

    def after(self, start: str) -> "Advice":
        return Advice(start + self.problem, self.hint, self.choices)

    def renaming(self, names: Mapping[str, str]) -> list[Choice]:
        """Return the choices with their options renamed, for a caller that has other names for them."""
        return [
            Choice(label, {names.get(name, name): value for name, value in options.items()})
            for label, options in self.choices
        ]


def advice_in(message: str | Exception) -> Advice:
    """Any note or error as advice. One that no option settles has no hint and no choices."""
    text = message.args[0] if isinstance(message, Exception) else message
    return text if isinstance(text, Advice) else Advice(text)


def plain_notes(notes: Iterable[str]) -> list[str]:
    """Return the notes without their hints, for a report, whose reader has no terminal."""
    return [advice_in(note).problem for note in notes]


def column_choices(label: str, option: str, headers: Iterable[str], **others: Any) -> list[Choice]:
    """A choice for each header, which takes the place of `{}` in the label and is the option's value."""
    shown = list(dict.fromkeys(headers))[:_MOST_COLUMNS]
    return [Choice(label.format(f"\u201c{header}\u201d"), {option: header, **others}) for header in shown]


def plot_id_choices(headers: Iterable[str]) -> list[Choice]:
    return column_choices("The plots' ids are in {}", "plot", headers)


def date_choices(headers: Iterable[str]) -> list[Choice]:
    return column_choices("{} holds the dates, or the days' numbers", "date", headers, date_from=None)


def date_source_choices(*sources: str) -> list[Choice]:
    labels = {
        "fieldbook": "Go by the field book's dates",
        "name": "Go by the dates in the photos' names and folders",
        "exif": "Go by the dates that the camera recorded",
        "none": "Treat it all as one assessment",
    }
    return [
        Choice(labels[source], {"date_from": source} | ({} if source == "fieldbook" else {"date": None}))
        for source in sources
    ]


def flag_of(option: str) -> str:
    """`--estimate-column` for the keyword `estimate_column`."""
    return f"--{option.replace('_', '-')}"
