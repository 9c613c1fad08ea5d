"""The plain name and the meaning of each column and flag, for the reports, the page and the workbooks."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from leafgauge.measuring.flags import FLAGS

STATUSES = {"ok": "measured", "no_leaf": "no leaf found", "error": "could not be measured"}
SCALE_SOURCES = {
    "dpi": "the resolution given",
    "px_per_mm": "the pixels per mm given",
    "marker": "the marker sheet",
    "scanner": "the resolution that the scanner stored",
    "square": "the square",
    "disc": "the disc",
    "dots": "the four dots",
}


class Term(NamedTuple):
    title: str
    meaning: str


def glossary(*sections: str, **words: object) -> dict[str, Term]:
    """The terms of some sections of `glossary.toml` by their columns' names, with `words` filled in.

    Where two sections have a column, the later one holds.

    >>> glossary("results")["leaf_mm2"].title
    'Leaf area (mm²)'
    """
    return {
        column.format(**words): Term(capitalised(title.format(**words)), meaning.format(**words))
        for section in sections
        for column, (title, meaning) in _sections()[section].items()
    }


@cache
def _sections() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(files("leafgauge.reports").joinpath("glossary.toml").read_text(encoding="utf-8"))


def flag_term(flag: str) -> Term:
    """A flag that another version or a user's script wrote has no meaning here."""
    return Term(capitalised(in_words(flag)), FLAGS.get(flag, ""))


def in_words(name: str) -> str:
    """`late blight` for the class `late_blight`, and likewise for a flag."""
    return name.replace("_", " ")


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, this leaves an abbreviation such as AUDPC as it is."""
    return text[:1].upper() + text[1:]
