"""Names and numbers in cells of text."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from leafgauge.core.spreadsheets import unescape_cell
from leafgauge.trials.advice import advice_in

# "None" and "-" are no numbers, but they are names of treatments.
_NO_NAME = {"", "na", "n/a", "#n/a", "nan", "null"}
# These can mean sodium, a province, and a line without the transgene.
_REAL_NAMES = {"Na", "Nan", "Null", "null"}
_NO_VALUE = _NO_NAME | {"-", "--", "\u2013", "\u2014", ".", "?", "n.a.", "nd", "n.d.", "none", "missing"}
_EXCEL_ERRORS = {"#div/0!", "#value!", "#ref!", "#num!", "#name?"}
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?")
_PLAIN_PERCENT = re.compile(r"([0-9]{1,2}(\.[0-9]+)?|100(\.0+)?)?")
_GROUPED = re.compile(r"(?P<whole>[-+]?[1-9]\d{0,2}(?P<mark>[., '\u2019])\d{3}((?P=mark)\d{3})*)([.,]\d+)?")
_TWO_WAYS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")


class CellError(ValueError):
    """A cell that can't be read. Whoever knows where it came from adds that."""

    def __init__(self, cell: str, problem: str) -> None:
        super().__init__(advice_in(problem).after(f"'{cell[:60]}' "))
        self.cell = cell


def tidy(cell: str) -> str:
    """Remove stray spaces, and the apostrophe that kept the cell from being a formula."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
    cell = " ".join(cell.split())
    return unescape_cell(cell) if cell.startswith("'") else cell


def folded(cell: str) -> str:
    """Normalise a number or keyword, including the full-width forms of an East Asian keyboard."""
    text = tidy(cell).casefold()
    return text if text.isascii() else text.translate(_FULL_WIDTH)


@lru_cache(4096)
def header_key(cell: str) -> str:
    """Equal for `severity_pct`, `Severity pct` and `Severity (%)`."""
    return re.sub(r"[\W_]+", "", folded(cell).replace("%", "pct")) or folded(cell)


def name_in(cell: str) -> str:
    """Empty where the cell says that there is none."""
    name = tidy(cell)
    return "" if name.lower() in _NO_NAME and name not in _REAL_NAMES else name


def is_missing(cell: str) -> bool:
    text = folded(cell)
    return text in _NO_VALUE or text in _EXCEL_ERRORS


def is_number(cell: str) -> bool:
    text = folded(cell).removesuffix("%").strip()
    return bool(_NUMBER.fullmatch(text) or _GROUPED.fullmatch(text))


def mapped(cells: Any, convert: Callable[[str], Any], dtype: Any = object) -> np.ndarray:
    """Converts each distinct cell once."""
    cells = np.asarray(cells, object)
    # Columns of flags and reviews mostly hold one value throughout, so this saves time.
    if len(cells) and cells[-1] == cells[0] and (cells == cells[0]).all():
        return np.array([convert(cells[0])], dtype).repeat(len(cells))
    codes, distinct = pd.factorize(cells)
    return np.array([convert(cell) for cell in distinct], dtype)[codes]


def numbers_in(cells: Sequence[str], *, percent: bool, semicolons: bool) -> np.ndarray:
    """NaN where missing. A percentage has no thousands, so either mark in it is a decimal one."""
    codes, distinct = pd.factorize(np.asarray(cells, object))
    # Results hold plain numbers and may have a million rows, so they skip the slow parsing.
    if percent and all(map(_PLAIN_PERCENT.fullmatch, distinct)):
        return np.array([float(cell or "nan") for cell in distinct], float)[codes]
    texts = [folded(cell).removesuffix("%").strip().replace("\u2212", "-") for cell in distinct]
    decimal_marks = {".", ","} if percent else _decimal_marks(texts, semicolons)
    values = np.empty(len(texts))
    for index, (cell, text) in enumerate(zip(distinct, texts, strict=True)):
        values[index] = value = _number(cell, text, decimal_marks)
        if math.isinf(value) or abs(value) > 1e50:
            raise CellError(cell, "is too large to be a measurement. Correct it, or leave the cell empty.")
        if percent and (value < 0 or value > 100):
            raise CellError(cell, "is not a percentage from 0 to 100. Correct it, or leave the cell empty.")
    return values[codes]


def _decimal_marks(texts: Sequence[str], semicolons: bool) -> set[str]:
    """The marks that the column's unambiguous numbers use, or else the one that goes with the file's form."""
    marks: set[str] = set()
    for text in texts:
        if grouped := _GROUPED.fullmatch(text):
            marks.update(text[grouped.end("whole") :][:1])
        elif _NUMBER.fullmatch(text):
            marks.update({".", ","}.intersection(text))
    return marks or {"," if semicolons else "."}


def _number(cell: str, text: str, decimal_marks: set[str]) -> float:
    if (two_ways := _TWO_WAYS.fullmatch(text)) and two_ways[1] not in decimal_marks:
        raise CellError(
            cell, "could have a decimal mark or a thousands mark. Save the numbers without thousands marks."
        )
    if _NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    if (grouped := _GROUPED.fullmatch(text)) and grouped["mark"] != (grouped[4] or "-")[0]:
        return float(text.replace(grouped["mark"], "").replace(",", "."))
    if is_missing(text):
        return math.nan
    raise CellError(cell, "is not a number. Write a number, or leave the cell empty.")
