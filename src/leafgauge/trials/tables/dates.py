"""Dates in cells and in photos' names, as day numbers. A small number is a day of the trial, as given."""

import math
import re
from collections.abc import Sequence
from datetime import date, datetime

import numpy as np
import pandas as pd
from dateutil import parser

from leafgauge.trials.advice import Advice, Choice
from leafgauge.trials.tables.cells import CellError, folded, is_missing

DATE_ORDERS = ("dmy", "mdy", "ymd")

_LAST_TRIAL_DAY = 999
_EXCEL_DAY_0 = date(1899, 12, 30).toordinal()
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 2))
# The day counts as it was written: moving it to another time zone could change it.
_TIME = re.compile(r"(t|,? (at )?)\d{1,2}:\d\d.*|(?<=^\d{8})t?\d{6}z?$")
_PART = re.compile(r"\d+(?:st|nd|rd|th)?|[a-z]+")

_YEAR, _MONTH, _DAY = r"(?:19[89]\d|20\d\d)", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
MONTH_NAME = (
    "(?:" + "|".join(name.lower() for names in parser.parserinfo.MONTHS for name in names[::-1]) + ")"
)
# In a lower-case name. 01_02_2026_05_04 holds two dates that share a year, so it is taken whole, and refused.
DATE_IN_NAME = re.compile(
    rf"(?=\d|[adfjmnos][aceopu][bcglnprtvy])(?<!\d)(?:{_YEAR}-\d\d?-\d\d?|{_YEAR}\.\d\d?\.\d\d?"
    rf"|{_YEAR}(?P<a>[-_./ ]){_MONTH}(?P=a){_DAY}"
    rf"|{_YEAR}{_MONTH}{_DAY}(?=\d{{6}}(?!\d)|(?!\d))(?P<time>\d{{6}})?"
    rf"|(?<![a-z])[0-3]?\d(?P<b>[-_.])[0-3]?\d(?P=b){_YEAR}(?P<second>(?P=b){_MONTH}(?P=b){_DAY})?"
    rf"|(?<![a-z])(?:{_DAY}{_MONTH}|{_MONTH}{_DAY})20[1-3]\d"
    rf"|[0-3]?\d(?:st|nd|rd|th)?(?P<c>[-_. ]?){MONTH_NAME}(?P=c){_YEAR}"
    rf"|(?<![a-z]){MONTH_NAME}[-_. ]?[0-3]?\d(?:st|nd|rd|th)?,?[-_. ]{_YEAR}"
    rf"|{_YEAR}(?P<d>[-_. ]?){MONTH_NAME}(?P=d)[0-3]?\d)(?!\d)"
)


def day_label(day: float) -> str:
    if math.isnan(day):
        return ""
    return date.fromordinal(int(day)).isoformat() if is_calendar(day) else str(int(day))


def is_calendar(day: float) -> bool:
    return day > _LAST_TRIAL_DAY


def days_in(cells: Sequence[str], order: str | None) -> np.ndarray:
    """NaN where missing. One order of day, month and year must fit all the cells, and leave no doubt."""
    codes, distinct = pd.factorize(np.asarray(cells, object))
    readings = [_readings(cell, order) for cell in distinct]
    orders = set(DATE_ORDERS)
    for cell, reading in zip(distinct, readings, strict=True):
        if not reading:
            wanted = f" in the order {order}" if order else ""
            raise CellError(cell, f"is not a date{wanted}. Write dates as 2026-05-04.")
        if not (orders := orders & reading.keys()):
            raise CellError(cell, "has day and month in another order than earlier dates. Use one order.")
    for cell, reading in zip(distinct, readings, strict=True):
        if len(days := {day_label(reading[order]) for order in orders}) > 1:
            hint = " or ".join(f"--date-order {order}" for order in sorted(orders))
            choices = [
                Choice(f"It is {date.fromordinal(int(reading[order])):%d %B %Y}", {"date_order": order})
                for order in sorted(orders)
            ]
            question = f"could be {' or '.join(sorted(days))}: is the day or the month first?"
            raise CellError(cell, Advice(question, f"Say so with {hint}.", choices))
    return np.array([reading[min(orders)] for reading in readings], float)[codes]


def is_date(cell: str) -> bool:
    """Whether a cell is a date, in any order of day and month, or a day's number."""
    return any(_readings(cell, order) for order in DATE_ORDERS)


def _readings(cell: str, order: str | None) -> dict[str, float]:
    """The day that the cell means, under each order in which it means one."""
    if is_missing(cell):
        return dict.fromkeys(DATE_ORDERS, math.nan)
    text = without_time(cell)
    if re.fullmatch(r"\d{1,3}(\.0)?", text):
        return dict.fromkeys(DATE_ORDERS, float(text))
    if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):  # This is a spreadsheet's date that lost its format.
        return dict.fromkeys(DATE_ORDERS, _EXCEL_DAY_0 + int(text[:5]))
    compact = re.fullmatch(rf"(\d{{4}})({_MONTH})(\d\d)", text) or re.fullmatch(r"(\d\d)(\d\d)(\d{4})", text)
    parts = compact.groups() if compact else _PART.findall(text)
    spaced = " ".join(parts)
    if not all(part.isdigit() for part in parts):
        day = _with_month_name(spaced)
    elif parts and len(parts[0]) == 4:
        day = _in_order(spaced, "ymd")
    else:
        likely = DATE_ORDERS if "-" in text else DATE_ORDERS[:2]
        return {each: day for each in ([order] if order else likely) if (day := _in_order(spaced, each))}
    return dict.fromkeys(DATE_ORDERS, day) if day else {}


def without_time(cell: str) -> str:
    return _TIME.sub("", folded(cell))


def _in_order(text: str, order: str) -> int | None:
    """Strictly so, where dateutil would swap a day and a month that don't fit."""
    for year in "yY":
        try:
            return _day_number(datetime.strptime(text, "%{} %{} %{}".format(*order.replace("y", year))))
        except ValueError:
            continue
    return None


def _with_month_name(text: str) -> int | None:
    """dateutil fills in what a date lacks from a default, so a whole date reads the same under two."""
    try:
        first, second = (parser.parse(text, default=default, ignoretz=True) for default in _DEFAULTS)
    except (ValueError, OverflowError):
        return None
    return _day_number(first) if first == second else None


def _day_number(day: date) -> int | None:
    return day.toordinal() if 1900 <= day.year <= 2200 else None
