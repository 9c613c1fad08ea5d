"""The day on which each photo was assessed."""

import numpy as np
import pandas as pd

from leafgauge.core.errors import LeafgaugeError
from leafgauge.trials.advice import Advice, advice_in, date_source_choices
from leafgauge.trials.measured import Measured
from leafgauge.trials.observations.fieldbook import FieldBook
from leafgauge.trials.observations.photo_plots import NONE, Matches
from leafgauge.trials.observations.undated import check_one_assessment
from leafgauge.trials.options import TrialOptions
from leafgauge.trials.tables.cells import CellError
from leafgauge.trials.tables.dates import DATE_IN_NAME, day_label, days_in, is_calendar

DATE_SOURCES = ("", "the field book", "its name or folder", "the camera")
_FROM_BOOK, _FROM_NAME, _FROM_CAMERA = 1, 2, 3


def book_days(book: FieldBook, options: TrialOptions) -> np.ndarray:
    """Return the day of each row of the field book, or NaN where it has none."""
    if (
        options.date
        or options.date_from == "fieldbook"
        or (not options.date_from and book.table.find("date"))
    ):
        return book.table.days(options.date or "date", options.date_order)
    return np.full(len(book.table), np.nan)


def sample_days(
    measured: Measured, book: FieldBook, matches: Matches, of_rows: np.ndarray, options: TrialOptions
) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's day, and where it is from, as a place in `DATE_SOURCES`.

    It is from the field book, else the photo's name or folder, else its EXIF, and NaN where none says.
    """
    days = _listed_days(measured, book, matches, of_rows)
    sources = np.full(len(days), _FROM_BOOK, np.uint8)
    wanting = np.flatnonzero(np.isnan(days) & (matches.plot != NONE))
    days[wanting], sources[wanting] = _own_days(measured, book, matches, wanting, options)
    if not matches.rows and not np.isnan(of_rows).all():
        of_plots = _by_plot(book, of_rows, matches.plot[wanting], days[wanting])
        is_listed = ~np.isnan(of_plots)
        days[wanting[is_listed]], sources[wanting[is_listed]] = of_plots[is_listed], _FROM_BOOK
    sources[np.isnan(days)] = 0
    if options.date_from != "none" and np.isnan(days).all():
        check_one_assessment(measured, book, matches)
    if len({is_calendar(day) for day in np.unique(days[~np.isnan(days)])}) > 1:
        raise LeafgaugeError(
            Advice(
                f"{book.table.name}: some photos have a day's number, and others a date. Give each photo a "
                "row and a date, or choose one kind.",
                "--date-from does that.",
                date_source_choices("fieldbook", "name", "exif"),
            )
        )
    return days, sources


def visits(days: np.ndarray, sites: np.ndarray, visit_days: int) -> np.ndarray:
    """Each day moved to the first of its site's assessment, which lasts `visit_days` at most."""
    moved = days.copy()
    if visit_days <= 1:
        return moved
    for at in pd.Series(days).groupby(sites).indices.values():
        at = at[~np.isnan(days[at])]
        starts: list[float] = []
        for day in np.unique(days[at]):
            if not starts or day - starts[-1] >= visit_days:
                starts.append(day)
        moved[at] = np.array(starts)[np.searchsorted(starts, days[at], "right") - 1]
    return moved


def folder_visits(
    measured: Measured, folder_of: np.ndarray, plots: np.ndarray, sites: np.ndarray, days: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """A results folder that has each plot on one day, within a week, is one visit, dated by its first day."""
    photos = measured.sample_photo
    seen = pd.DataFrame({"folder": folder_of[photos], "site": sites, "plot": plots, "day": days})[
        plots != NONE
    ]
    lacks_dates = seen["day"].isna().groupby(seen["folder"]).transform("all")
    undated = seen[lacks_dates & (seen.groupby("plot")["folder"].transform("nunique") > 1)]
    if len(undated):
        raise LeafgaugeError(
            f"{measured.names[photos[undated.index[0]]]} has no date, and its plot is in another results "
            "folder too. Put each visit's date, such as 2026-05-04, in its folder's name. --date-from none "
            "pools them as one assessment."
        )
    seen["dates"] = seen.groupby(["folder", "plot"])["day"].transform("nunique")
    visit = seen.groupby(["folder", "site"])
    first, last = visit["day"].transform("min"), visit["day"].transform("max")
    late = first[(seen["day"] > first) & (last - first < 7) & (visit["dates"].transform("max") == 1)]
    moved = days.copy()
    moved[late.index] = late
    notes = ["A results folder whose photos took several days is dated by its first."] if len(late) else []
    return moved, notes


def _listed_days(measured: Measured, book: FieldBook, matches: Matches, of_rows: np.ndarray) -> np.ndarray:
    days, row_days = np.full(len(measured.names), np.nan), of_rows.tolist()
    for photo, rows in matches.rows.items():
        found = sorted({day for row in rows if (day := row_days[row]) == day})
        if found[1:]:
            raise LeafgaugeError(
                f"{book.table.name} gives {measured.names[photo]} two dates, {day_label(found[0])} and "
                f"{day_label(found[1])}. List it once."
            )
        days[photo] = found[0] if found else np.nan
    return days[measured.sample_photo]


def _own_days(
    measured: Measured, book: FieldBook, matches: Matches, samples: np.ndarray, options: TrialOptions
) -> tuple[np.ndarray, np.ndarray]:
    photos, days = measured.sample_photo[samples], np.full(len(samples), np.nan)
    if options.date_from in (None, "name"):
        ids = [name.casefold() for name in book.plots["plot"]]
        pairs = zip(photos.tolist(), matches.plot[samples].tolist(), strict=True)
        in_folder: dict[str, str] = {}
        texts = [_date_text(matches.keys[photo], ids[plot], in_folder) for photo, plot in pairs]
        try:
            days = days_in(texts, options.date_order)
        except CellError as error:
            photo = measured.names[photos[texts.index(error.cell)]]
            advice = advice_in(error).after(f"In the name {photo}, ")
            hint = f"{advice.hint} --date-from takes dates from elsewhere.".lstrip()
            choices = [*advice.choices, *date_source_choices("fieldbook", "exif", "none")]
            raise LeafgaugeError(Advice(advice.problem, hint, choices)) from None
    wanting = np.isnan(days)
    if options.date_from in (None, "exif") and measured.photos.find("taken"):
        days[wanting] = measured.photos.where(photos[wanting]).days("taken", options.date_order)
    return days, np.where(wanting, _FROM_CAMERA, _FROM_NAME)


def _date_text(path: str, plot: str, in_folder: dict[str, str]) -> str:
    """The date in the file's name, else in the nearest folder's. The plot's id is no part of it."""
    folder, _, name = path.rpartition("/")
    has_year = "20" in name or "19" in name  # This test is far quicker than searching for a date.
    starts_with_id = has_year and name.startswith(plot) and not name[len(plot) : len(plot) + 1].isalnum()
    if starts_with_id and not (name[0].isdigit() and _starts_with_other_date(name, plot)):
        name = name[len(plot) :]
    if has_year and (found := DATE_IN_NAME.search(name)):
        return found[0][:8] if found["time"] else found[0]
    if folder not in in_folder:
        dates = [found[0] for found in DATE_IN_NAME.finditer(folder) if found[0] != plot]
        in_folder[folder] = dates[-1] if dates else ""
    return in_folder[folder]


def _starts_with_other_date(name: str, plot: str) -> bool:
    found = DATE_IN_NAME.match(name)
    return bool(found and not found["second"] and found.end() > len(plot))


def _by_plot(book: FieldBook, of_rows: np.ndarray, plots: np.ndarray, own: np.ndarray) -> np.ndarray:
    """The field book's date of each of `plots`. NaN for one with several, whose photos need their own."""
    everyone = range(len(book.plots))
    listed = pd.Series(of_rows).groupby(book.plot_of_row).agg(["min", "max"])
    single = listed["min"].where(listed["min"] == listed["max"]).to_numpy()
    seen = pd.Series(own).groupby(plots).agg(["min", "max"]).reindex(everyone)
    if (pooled := ~np.isnan(single) & (seen["min"] < seen["max"]).to_numpy()).any():
        plot = int(pooled.argmax())
        raise LeafgaugeError(
            Advice(
                f"{book.table.name} dates plot {book.label(plot)} {day_label(single[plot])}, but its photos "
                f"are from {' to '.join(map(day_label, seen.iloc[plot]))}.",
                "Choose with --date-from fieldbook, name or exif.",
                date_source_choices("fieldbook", "name", "exif"),
            )
        )
    if (unknown := np.isnan(own) & (listed["min"] < listed["max"]).to_numpy()[plots]).all() and len(unknown):
        raise LeafgaugeError(
            f"{book.table.name} has several dates for plot {book.label(plots[0])}, and the photos don't say "
            "which is theirs. Add a photo column, or put the date in their names or folders."
        )
    return single[plots]
