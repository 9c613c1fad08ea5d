"""Areas under each plot's disease progress curve (AUDPC) and stairs (AUDPS, Simko and Piepho 2012)."""

import numpy as np
import pandas as pd

from leafgauge.trials.tables.dates import day_label


def progress_of(points: pd.DataFrame, sites: np.ndarray, *, percent: bool = True) -> pd.DataFrame:
    """A row for every plot. `points` has `plot`, `day` and `value`, sorted by plot and day, with no gaps.

    Each site has its own first and last date. A shorter curve has a smaller area, and would look resistant.
    """
    plot, day, value = (points[name].to_numpy() for name in ("plot", "day", "value"))
    strips = (value[1:] + value[:-1]) / 2 * np.diff(day) * (plot[1:] == plot[:-1])
    everyone = range(len(sites))
    of_plot = points.groupby("plot")
    first, last = of_plot.first().reindex(everyone), of_plot.last().reindex(everyone)
    dates = np.bincount(plot, minlength=len(sites))
    calendars = {site: np.unique(days) for site, days in points["day"].groupby(sites[plot])}
    seen = np.split(day, np.cumsum(dates)[:-1])
    verdicts = [_verdict(own, calendars.get(site, own)) for own, site in zip(seen, sites, strict=True)]
    span = (last["day"] - first["day"]).where([whole for whole, _ in verdicts])
    audpc = pd.Series(np.bincount(plot[1:], strips, len(sites))).where(span.notna())
    audps = audpc + (first["value"] + last["value"]) / 2 * span / (dates - 1)
    # The top of a rating scale is not known.
    kind, top = ("relative", 100) if percent else ("per_day", 1)
    return pd.DataFrame(
        {
            "dates": dates,
            "days": span.astype("Int64"),
            "audpc": audpc,
            f"audpc_{kind}": audpc / (top * span),
            "audps": audps,
            f"audps_{kind}": audps * (dates - 1) / (top * span * dates),
            "note": [note for _, note in verdicts],
        }
    )


def _verdict(own: np.ndarray, calendar: np.ndarray) -> tuple[bool, str]:
    """Whether the plot has an area, and what a reader must know of it."""
    if not len(own):
        return False, "nothing measured with a date"
    ends = {"first": (own[0], calendar[0]), "last": (own[-1], calendar[-1])}
    lacking = [f"{end} date ({day_label(due)})" for end, (day, due) in ends.items() if day != due]
    if lacking:
        return False, f"lacks the trial's {' and '.join(lacking)}"
    if len(own) < 2:
        return False, "only one date"
    if len(own) == len(calendar):
        return True, ""
    missing = np.setdiff1d(calendar, own, assume_unique=True)
    more = f" and {len(missing) - 3} more" if len(missing) > 3 else ""
    return True, f"missing date bridged by a straight line: {', '.join(map(day_label, missing[:3]))}{more}"
