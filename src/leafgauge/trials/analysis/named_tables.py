"""A trial's tables as users see them: with the field book's names, and dates."""

import numpy as np
import pandas as pd

from leafgauge.photos.names import made_distinct
from leafgauge.trials.analysis.analyse import Analysis
from leafgauge.trials.analysis.left_out import left_out
from leafgauge.trials.tables.cells import header_key
from leafgauge.trials.tables.dates import day_label


def trial_tables(trial: Analysis) -> dict[str, pd.DataFrame]:
    """Empty text is missing, as an empty number is."""
    tables = {
        "ranking": _ranking(trial),
        "means": _means(trial),
        "progress": _joined(_ids(trial), trial.book.own, trial.progress),
        "plots": _plots(trial),
        "left_out": left_out(trial),
    }
    return {name: _with_gaps(table) for name, table in tables.items() if table is not None}


def _with_gaps(table: pd.DataFrame) -> pd.DataFrame:
    for name, values in table.items():
        if values.dtype.kind not in "fiu":
            table[name] = values.astype(object).where(values.notna() & (values != ""), None)
    return table


def _ids(trial: Analysis) -> pd.DataFrame:
    return trial.book.plots[["site", "plot"] if trial.options.site else ["plot"]]


def _joined(before: pd.DataFrame, own: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Side by side. A rater's `severity_pct` in the field book must not pass for ours."""
    ours = set(map(header_key, [*before, *after]))
    names = made_distinct([f"fieldbook_{name}" if header_key(name) in ours else name for name in own])
    parts = (before, own.set_axis(names, axis=1), after)
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)


def _dates(days: pd.Series) -> np.ndarray:
    distinct, which = np.unique(days, return_inverse=True)
    return np.array([day_label(day) for day in distinct], object)[which]


def _plots(trial: Analysis) -> pd.DataFrame:
    summaries, book, measured = trial.summaries, trial.book, trial.measured
    stem = measured.column.removesuffix("_pct")
    names = {"units": measured.units, "value": measured.column}
    names |= {name: f"{stem}_{name}" for name in ("sd", "se", "min", "median", "max")}
    unused = ["plot", "day", *(["units", "severity_index"] if measured.canopy else [])]
    unused += ["photos", "flagged"] if measured.unit == "score" else []
    figures = summaries.drop(columns=unused).rename(columns=names)
    figures["note"] = np.where(summaries["units"] > 0, "", "nothing measured")
    if trial.scale:
        after = figures.columns.get_loc("incidence_pct") + 1
        figures.insert(after, "incidence_above", trial.options.incidence_above)
    own = book.own.iloc[summaries["plot"]].reset_index(drop=True).join(_per_date(trial))
    return _joined(_ids(trial).iloc[summaries["plot"]].assign(date=_dates(summaries["day"])), own, figures)


def _per_date(trial: Analysis) -> pd.DataFrame:
    """The field book's columns that vary within a plot: for each plot and date, all that its rows say."""
    book, measured = trial.book, trial.measured
    if book.varying.columns.empty:
        return pd.DataFrame(index=trial.summaries.index)
    days = trial.row_days.copy()
    for sample, photo in enumerate(measured.sample_photo.tolist() if trial.matches.rows else ()):
        for row in trial.matches.rows.get(photo, ()):
            days[row] = trial.sample_days[sample]
    columns = {}
    cells = list(zip(trial.summaries["plot"], np.nan_to_num(trial.summaries["day"], nan=-1), strict=True))
    rows = list(zip(book.plot_of_row.tolist(), np.nan_to_num(days, nan=-1).tolist(), strict=True))
    for name, values in book.varying.items():
        said: dict[tuple[int, float], dict[str, None]] = {}
        for cell, value in zip(rows, values.tolist(), strict=True):
            said.setdefault(cell, {})[value] = None
        found = (said.get(cell) or said.get((cell[0], -1), {}) for cell in cells)
        columns[name] = ["; ".join(filter(None, each)) for each in found]
    return pd.DataFrame(columns, dtype=object)


def _ranking(trial: Analysis) -> pd.DataFrame:
    ranking = trial.ranking
    first, rest = ranking[["rank"]], ranking.drop(columns="rank")
    if trial.options.by:
        rest.insert(0, "measure", trial.ranked_column)
        return _joined(first, trial.design.groups.iloc[ranking.index], rest)
    rest = rest.rename(columns={"mean": trial.ranked_column})
    if trial.ranked_on != "value":
        rest["note"] = trial.progress["note"]
    return _joined(first.join(_ids(trial)), trial.book.own.iloc[ranking.index], rest)


def _means(trial: Analysis) -> pd.DataFrame | None:
    if (means := trial.means) is None:
        return None
    rest = means.drop(columns=["group", "site", "day"])
    rest.insert(0, "measure", trial.measured.column)
    rest.insert(0, "date", _dates(means["day"]))
    sites = pd.DataFrame({"site": trial.book.plots["site"].unique()[means["site"]]})
    return _joined(sites if trial.options.site else sites[[]], trial.design.groups.iloc[means["group"]], rest)
