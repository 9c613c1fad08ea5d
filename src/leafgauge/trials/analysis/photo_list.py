"""A trial's photos, each with the plot and the date that it was matched to."""

from collections import Counter

import numpy as np
import pandas as pd

from leafgauge.core.words import count_of
from leafgauge.trials.analysis.analyse import Analysis
from leafgauge.trials.measured import UNREAD
from leafgauge.trials.observations.photo_dates import DATE_SOURCES
from leafgauge.trials.observations.photo_plots import NONE, plot_sources
from leafgauge.trials.tables.dates import day_label


def photo_list(trial: Analysis, most: int) -> pd.DataFrame:
    """A row for each photo, or for each code in one: those with no plot, and then plot by plot.

    It has the first `most` rows, and none for scores. `plot_index` is the plot's place in the field book, and
    `value` the mean of what counts.
    """
    measured, plots = trial.measured, trial.matches.plot
    units = np.bincount(measured.sample, minlength=len(plots))
    # A photo whose leaves all have their own codes needs no plot itself.
    has_leaves = np.bincount(measured.sample_photo, units)[measured.sample_photo] > 0
    listed = np.flatnonzero(((units > 0) | ~has_leaves) & (trial.scores is None))
    samples = listed[np.lexsort([trial.sample_days[listed], plots[listed]])][:most]
    values = pd.Series(measured.value[trial.counted]).groupby(measured.sample[trial.counted]).mean()
    return pd.DataFrame(
        {
            "photo": measured.names[measured.sample_photo[samples]],
            "plot": [None if plot == NONE else trial.book.label(plot) for plot in plots[samples].tolist()],
            "plot_from": plot_sources(measured, trial.book, trial.matches, samples),
            "date": [day_label(day) for day in trial.sample_days[samples].tolist()],
            "date_from": np.array(DATE_SOURCES)[trial.date_sources[samples]],
            "value": values.reindex(samples).to_numpy(),
            "plot_index": plots[samples],
            "has_picture": measured.failure[measured.sample_photo[samples]] != UNREAD,
        }
    )


def photos_by_visit(trial: Analysis, visits: pd.DataFrame) -> list[list[str]]:
    """The names of the photos of each `plot` and `day` in `visits`."""
    names = trial.measured.names[trial.measured.sample_photo]
    samples = pd.Series(names).groupby([trial.matches.plot, np.nan_to_num(trial.sample_days, nan=-1)]).indices
    return [
        names[samples[visit]].tolist() for visit in zip(visits["plot"], visits["day"].fillna(-1), strict=True)
    ]


def matching_sentence(trial: Analysis, photos: pd.DataFrame) -> str:
    """Such as '54 of 56 photos could be matched to a plot, each by its name', from a `photo_list`."""
    matched = trial.matches.plot != NONE
    count = len(np.unique(trial.measured.sample_photo[matched]))
    ways, dates = _commonest_first(photos["plot_from"]), _commonest_first(photos["date_from"])
    return (
        f"{count:,} of {count_of(len(trial.measured.names), 'photo')} could be matched to a plot"
        + (f", each by {ways}. " if ways else ". ")
        + (f"A photo's date is from {dates}." if dates else "They are one assessment.")
    )


def _commonest_first(sources: pd.Series) -> str:
    return ", or ".join(source for source, _ in Counter(filter(None, sources)).most_common())
