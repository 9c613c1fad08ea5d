"""Photos without dates are one assessment, unless something says that they are several.

Pooled over a season, a plot that missed the last visit would look resistant.
"""

import re
from functools import lru_cache

from leafgauge.core.errors import LeafgaugeError
from leafgauge.trials.advice import Advice, date_choices, date_source_choices
from leafgauge.trials.measured import Measured
from leafgauge.trials.observations.fieldbook import FieldBook
from leafgauge.trials.observations.photo_plots import NONE, Matches
from leafgauge.trials.tables.dates import MONTH_NAME

_TIME_WORD = r"(?:date|day|week|wk|visit|assessment|timepoint|dpi|hpi|dai|dap|das|wpi)s?"
TIME_COLUMN = re.compile(rf"(?<![a-z]){_TIME_WORD}(?![a-z])|(?<!up)date$|^time(stamp)?$")
# In a lower-case path: week2, 14dpi, june, and what may be dates or counters: 26-05-04, 2026_5_4, 260504/.
_TIME_MARK = re.compile(
    rf"(?<![a-z\d])(?:{_TIME_WORD}[-_ ]?\d+|\d+[-_ ]?{_TIME_WORD}|\d*{MONTH_NAME}\d*"
    r"|\d\d[-.][0-3]\d[-.]\d\d|20\d\d[_/ ]\d\d?[_/ ]\d\d?|\d\d[0-3]\d{3}(?=/))(?![a-z\d])"
)
_POOL = "--date-from none pools them as one assessment."


def check_one_assessment(measured: Measured, book: FieldBook, matches: Matches) -> None:
    for name in book.varying.columns:
        if TIME_COLUMN.search(name.casefold()):
            raise LeafgaugeError(
                Advice(
                    f"{book.table.name}: the photos have no dates, yet a plot has several values of {name}.",
                    f"If they are dates or days' numbers, give --date '{name}'. {_POOL}",
                    [*date_choices([name]), *date_source_choices("none")],
                )
            )
    ids = [name.casefold() for name in book.plots["plot"]]
    marks_in = lru_cache(4096)(_TIME_MARK.findall)  # Folders repeat, and so do names after their ids.
    first: dict[int, tuple[int, list[str]]] = {}
    for photo, plot in zip(measured.sample_photo.tolist(), matches.plot.tolist(), strict=True):
        if plot == NONE:
            continue
        folder, slash, name = matches.keys[photo].rpartition("/")
        if not (marks := marks_in(folder + slash) + marks_in(name.removeprefix(ids[plot]))):
            continue
        earlier, earlier_marks = first.setdefault(plot, (photo, marks))
        if marks != earlier_marks:
            raise LeafgaugeError(
                Advice(
                    f"{measured.names[earlier]} and {measured.names[photo]} seem to be from two assessments "
                    f"of plot {book.label(plot)}, but have no dates. Put dates such as 2026-05-04 in their "
                    "names or folders, or give the field book a photo and a date column.",
                    _POOL,
                    date_source_choices("none"),
                )
            )
