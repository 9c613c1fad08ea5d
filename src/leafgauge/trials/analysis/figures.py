"""A trial's ranking, progress curves and field map."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from leafgauge.photos.names import natural_order
from leafgauge.trials.analysis.analyse import Analysis
from leafgauge.trials.figure_style import COLOURS, GREY, MARKERS, axis_title, label
from leafgauge.trials.tables.dates import day_label, is_calendar

_MOST_RANKED, _MOST_SITES, _MOST_CURVES, _MOST_CELLS = 40, 12, 300, 1_000_000
_MOST_LETTERS = 16


@dataclass(frozen=True)
class Drawing:
    figure: Figure
    caption: str
    # A map has the plots of each panel, and their centres.
    cells: Sequence[tuple[Axes, pd.Index, np.ndarray]] = ()

    def boxes(self) -> Iterator[tuple[int, list[float]]]:
        """Each plot's left, top, width and height, as shares of the figure, which must have been saved."""
        for axes, plots, centres in self.cells:
            to_shares = (axes.transData + self.figure.transFigure.inverted()).transform
            low, high = to_shares(centres - 0.5), to_shares(centres + 0.5)
            boxes = np.c_[low[:, 0], 1 - high[:, 1], high - low]
            yield from zip(plots.tolist(), boxes.round(4).tolist(), strict=True)


def drawings_of(trial: Analysis) -> dict[str, Drawing]:
    """Draw the figures that this trial has. Call it within `journal_style`."""
    drawn = {
        "ranking": ranking_figure(trial),
        "progress": progress_figure(trial),
        "field": field_figure(trial),
    }
    return {name: drawing for name, drawing in drawn.items() if drawing}


def _names(trial: Analysis, index: pd.Index) -> list[str]:
    return [label(name) for name in trial.names(index)]


def _compared(trial: Analysis) -> str:
    return label(" / ".join(trial.design.groups.columns) or "plot")


def _ranked_title(trial: Analysis) -> str:
    title = axis_title(trial.ranked_column)
    if trial.scale:
        return title
    unit = "count" if trial.scores is None else "score"
    return title.replace("%", unit).replace("mean score", f"mean {unit}")


def _ends(count: int, most: int) -> np.ndarray:
    return np.arange(count) if count <= most else np.r_[: most // 2, count - most // 2 : count]


def ranking_figure(trial: Analysis) -> Drawing | None:
    ranked = trial.ranking.dropna(subset="mean")
    if ranked.empty:
        return None
    shown = ranked.iloc[_ends(len(ranked), _MOST_RANKED)]
    figure = Figure(figsize=(5.5, 1.1 + 0.21 * len(shown)), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(shown))
    caption = "From the least disease to the most."
    if trial.options.by:
        axes.hlines(places, shown["ci_low"], shown["ci_high"], color=COLOURS[0], linewidth=1.2)
        caption += f" {'Adjusted means' if trial.design.adjusted else 'Means'} of plots, with 95 % intervals."
    axes.plot(shown["mean"], places, "o", color=COLOURS[0], markersize=5)
    if len(shown) < len(ranked):
        axes.axhline(_MOST_RANKED / 2 - 0.5, color=GREY, linestyle="--", linewidth=0.8)
        caption += f" The first and the last {_MOST_RANKED // 2} of {len(ranked):,}."
    if trial.anova.hsd is not None and shown["tukey_group"].str.len().max() <= _MOST_LETTERS:
        beside = axes.secondary_yaxis("right")
        beside.set_yticks(places, shown["tukey_group"])
        beside.tick_params(length=0)
        beside.spines["right"].set_visible(False)
        caption += " Means that share a letter do not differ at 5 % by Tukey's test."
    axes.set_yticks(places, _names(trial, shown.index))
    axes.set(xlabel=_ranked_title(trial), ylabel=_compared(trial), ylim=(len(shown) - 0.4, -0.6))
    axes.set_xlim(left=min(0, axes.get_xlim()[0]))
    axes.grid(axis="y", color="#ececec")
    axes.set_axisbelow(True)
    return Drawing(figure, caption)


def _panels(trial: Analysis, sites: np.ndarray, height: float) -> tuple[Figure, dict[int, Axes], str]:
    shown, names = sites[:_MOST_SITES], trial.book.plots["site"].unique()
    columns = 1 if len(shown) == 1 else 2 if len(shown) <= 4 else 3
    rows = -(-len(shown) // columns)
    figure = Figure(figsize=(7.1, height * (1 if rows == 1 else 0.7 * rows)), layout="constrained")
    panels = {site: figure.add_subplot(rows, columns, place) for place, site in enumerate(shown, 1)}
    for site, axes in panels.items():
        axes.set_title(label(names[site]))
    return (
        figure,
        panels,
        f" The first {len(shown)} of {len(sites)} sites." if len(shown) < len(sites) else "",
    )


def progress_figure(trial: Analysis) -> Drawing | None:
    if trial.ranked_on == "value":
        return None
    if trial.means is None:
        sites = trial.design.sites_of(trial.points["plot"])
        points = trial.points.rename(columns={"plot": "group", "value": "mean"}).assign(site=sites, se=np.nan)
    else:
        points = trial.means.dropna(subset="mean")
    if points.empty:
        return None
    ranked = trial.ranking[trial.ranking.index.isin(points["group"])]
    named = ranked.dropna(subset="mean") if len(ranked) > len(COLOURS) else ranked
    named = named.index[_ends(len(named), len(COLOURS))]
    others = ranked.index.difference(named, sort=False)
    behind = others[:: max(1, -(-len(others) // _MOST_CURVES))]
    figure, panels, caption = _panels(trial, np.unique(points["site"]), 3.6)
    top = 1.05 * max((points["mean"] + points["se"].fillna(0)).max(), 1)
    for site, axes in panels.items():
        here = points[points["site"] == site]
        start = here["day"].min() if is_calendar(here["day"].min()) else 0
        here = here.assign(day=here["day"] - start)
        lines = [
            line[["day", "mean"]].to_numpy() for _, line in here[here["group"].isin(behind)].groupby("group")
        ]
        axes.add_collection(LineCollection(lines, colors="#c8c8c8", linewidths=0.5, zorder=1))
        for group, colour, marker in zip(named, COLOURS, MARKERS, strict=False):
            line = here[here["group"] == group]
            axes.plot(line["day"], line["mean"], color=colour, marker=marker, markersize=4, linewidth=1.3)
            ends = line["mean"] - line["se"], line["mean"] + line["se"]
            axes.vlines(line["day"], *ends, colour, linewidth=0.8)
            for end in ends:  # Bars on one date hide each other, so only caps show whose is whose.
                axes.plot(line["day"], end, "_", color=colour, markersize=6, zorder=3)
        axes.autoscale_view()
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 7, 10]))
        axes.set_xlabel(f"Days after {day_label(start)}" if start else "Day")
        axes.set_ylim(min(points["mean"].min(), 0) - 0.02 * top, top)
    figure.supylabel(axis_title(trial.measured.column), fontsize=9)
    keys = [Line2D([], [], color=c, marker=m, markersize=4) for c, m in zip(COLOURS, MARKERS, strict=True)]
    if len(named):
        # Matplotlib may hide a name that starts with an underscore.
        names = [f" {name}" for name in _names(trial, named)]
        figure.legend(keys[: len(named)], names, title=_compared(trial), loc="outside right upper")
    if len(others):
        caption += (
            f" The best and the worst are in colour, and {len(behind)} of the other {len(others):,} in grey."
        )
    pooled = ", pooled over all treatments" if trial.design.adjusted else ""
    shown = f"Means of plots, \u00b1 one standard error{pooled}." if trial.options.by else "Each plot's mean."
    return Drawing(figure, shown + caption)


def field_figure(trial: Analysis) -> Drawing | None:
    plots = trial.placed
    if plots.empty or plots.duplicated().any() or trial.values.isna().all():
        return None
    plots, cells = plots.assign(value=trial.values), []
    figure, panels, caption = _panels(trial, np.unique(plots["site"]), 4.2)
    for site, axes in panels.items():
        here = plots[plots["site"] == site]
        (rows, row_names), (columns, column_names) = _places(here["row"]), _places(here["column"])
        if len(row_names) * len(column_names) > _MOST_CELLS:
            return None
        grid = np.full((len(row_names), len(column_names)), np.nan)
        grid[rows, columns] = here["value"]
        top = trial.values.max() or 1
        image = axes.imshow(
            grid, "cividis", vmin=0, vmax=top, aspect="auto", origin="lower", interpolation="none"
        )
        gaps = here["value"].isna().to_numpy()
        axes.plot(columns[gaps], rows[gaps], "x", color=GREY, markersize=min(6, 150 / max(grid.shape)))
        for plot, row, column, value in zip(here.index, rows, columns, here["value"], strict=True):
            if grid.shape[1] * len(panels) <= 12 and grid.shape[0] <= 16 and not np.isnan(value):
                name, ink = label(trial.book.plots["plot"][plot], 10), "white" if value < top / 2 else "black"
                axes.text(column, row, name, color=ink, ha="center", va="center", fontsize=7)
        for axis, names in ((axes.xaxis, column_names), (axes.yaxis, row_names)):
            step = -(-len(names) // 10)
            axis.set_ticks(range(0, len(names), step), [label(name, 8) for name in names[::step]])
        axes.set(xlabel="Column", ylabel="Row")
        cells.append((axes, here.index, np.c_[columns, rows]))
    figure.colorbar(image, ax=list(panels.values()), label=_ranked_title(trial))
    caption = f"Each plot as measured, with no adjustment. A cross is a plot with no value.{caption}"
    return Drawing(figure, caption, cells)


def _places(names: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each plot's place along one side of the field, and the places' names. Numbers keep their gaps."""
    if names.str.fullmatch("[0-9]{1,3}").all():
        numbers = names.astype(int).to_numpy()
        return numbers - numbers.min(), [str(number) for number in range(numbers.min(), numbers.max() + 1)]
    ordered = sorted(set(names), key=natural_order)
    return pd.Index(ordered).get_indexer(names), ordered
