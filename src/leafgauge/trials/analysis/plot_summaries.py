"""Each plot on each date, from its leaves."""

import numpy as np
import pandas as pd

from leafgauge.measuring.rating_scales import Scale


def plot_summaries(
    samples: pd.DataFrame, units: pd.DataFrame, incidence_above: float, scale: Scale | None
) -> pd.DataFrame:
    """A row for each `plot` and `day` of `samples`, sorted. With no unit, its figures are missing.

    `units` are those that count: their `sample` (an index of `samples`), `photo`, `value` and `flagged`.
    """
    cells = samples.groupby(["plot", "day"], dropna=False)
    cell_of = cells.ngroup()[units["sample"]].to_numpy()
    values = units["value"].to_numpy()
    distinct, which = np.unique(values, return_inverse=True)
    scores = np.array(
        [scale.class_of(value) / scale.top if scale else np.nan for value in distinct.tolist()], float
    )[which]
    of_cell = units.assign(diseased=values > incidence_above, score=scores).groupby(cell_of)
    value = of_cell["value"]
    counts = {
        "photos": of_cell["photo"].nunique(),
        "units": value.size(),
        "flagged": of_cell["flagged"].sum(),
    }
    figures = {
        "value": value.mean(),
        "sd": value.std(),
        "se": value.sem(),
        "min": value.min(),
        "median": value.median(),
        "max": value.max(),
        "incidence_pct": 100 * of_cell["diseased"].mean(),
        "severity_index": 100 * of_cell["score"].mean(),
    }
    if not scale:
        del figures["incidence_pct"], figures["severity_index"]
    summary = cells.size().index.to_frame(index=False).join(pd.DataFrame(counts | figures))
    return summary.fillna(dict.fromkeys(counts, 0)).astype(dict.fromkeys(counts, int))
