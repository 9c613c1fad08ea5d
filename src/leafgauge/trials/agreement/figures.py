"""The concordance and Bland-Altman plots of an agreement."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from leafgauge.trials.agreement.paired_values import Pairs
from leafgauge.trials.agreement.result import TableAgreement
from leafgauge.trials.figure_style import COLOURS, GREY, axis_title, label
from leafgauge.trials.tables.table import is_percent

MOST_RATERS = 24  # At most this many raters are drawn.


def figures_of(result: TableAgreement, pairs: Pairs) -> dict[str, Figure]:
    """Draw the figures, of which grades alone have none. Call it within `journal_style`."""
    if not result.n:
        return {}
    overall, (concordance, axes) = pairs.averaged(), _single()
    _concordance(axes, result, overall)
    # Outside the axes, the legend covers no point.
    concordance.legend(loc="outside lower center", ncols=2, fontsize=8)
    figures = {"concordance": concordance, "bland-altman": _differences(result, overall)}
    return figures | ({"raters": _raters(result, pairs)} if result.raters else {})


def _single() -> tuple[Figure, Axes]:
    figure = Figure(figsize=(3.6, 3.8), layout="constrained")
    return figure, figure.subplots()


def _scatter(axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
    many = len(x) > 2000
    size, opacity = (2, 0.3) if many else (4.5, 0.7)
    axes.plot(x, y, "o", color=COLOURS[0], markersize=size, alpha=opacity, markeredgewidth=0, rasterized=many)


def _raters(result: TableAgreement, pairs: Pairs) -> Figure:
    """A concordance plot for each, on the same axes."""
    shown = list(pairs.by_rater().items())[:MOST_RATERS]
    columns = min(len(shown), 3 if len(shown) <= 9 else 4)
    rows = -(-len(shown) // columns)
    figure = Figure(figsize=(7.1, 0.3 + 7.3 / max(columns, 2) * rows), layout="constrained")
    for place, (name, own) in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, place)
        _concordance(axes, result.raters[name], own, pairs.amounts)
        title = f"Rater {name}" if name.isdigit() else name
        axes.set_title(f"{label(title, 20)}\n{axes.get_title('left')}", loc="left")
        figure.supxlabel(axes.get_xlabel(), fontsize=9)
        figure.supylabel(axes.get_ylabel(), fontsize=9)
        axes.set(xlabel="", ylabel="")
    return figure


def _concordance(axes: Axes, result: TableAgreement, pairs: Pairs, spanned: np.ndarray | None = None) -> None:
    x, y = pairs.amounts
    _scatter(axes, x, y)
    spanned = pairs.amounts if spanned is None else spanned
    low, high = min(0, spanned.min()), spanned.max()
    margin = 0.04 * (high - low) or 1
    limits = (low - margin, high + margin)
    axes.plot(limits, limits, color=GREY, linewidth=0.9, linestyle="--", label="Perfect agreement")
    if result.r is not None and result.scale_shift is not None:
        ends = np.array([x.min(), x.max()])
        fitted = y.mean() + result.r * result.scale_shift * (ends - x.mean())
        axes.plot(ends, fitted, color=COLOURS[-1], linewidth=1.1, label="Least squares")
    concordance = "" if result.ccc is None else f"CCC = {result.ccc:.3f}, "
    axes.set_title(f"{concordance}n = {result.n:,}", loc="left")
    titles = [
        f"{role}: {axis_title(name)}"
        for role, name in zip(("Reference", "Estimate"), pairs.columns, strict=True)
    ]
    axes.set(xlim=limits, ylim=limits, xlabel=titles[0], ylabel=titles[1], aspect=1)


def _differences(result: TableAgreement, pairs: Pairs) -> Figure:
    x, y = pairs.amounts
    figure, axes = _single()
    _scatter(axes, (x + y) / 2, y - x)
    axes.axhline(0, color=GREY, linewidth=0.6)
    if result.bias is not None:
        axes.axhline(result.bias, color=COLOURS[-1], linewidth=1.1)
        limits = [limit for limit in (result.limit_low, result.limit_high) if limit is not None]
        for limit in limits:
            axes.axhline(limit, color=COLOURS[-1], linewidth=0.9, linestyle="--")
        spread = f", limits {limits[0]:.2f} to {limits[1]:.2f}" if limits else ""
        axes.set_title(f"Bias {result.bias:.2f}{spread}", loc="left")
    unit = " (percentage points)" if is_percent(pairs.columns[0]) else ""
    axes.set(
        xlabel=f"Mean of both: {axis_title(pairs.columns[0])}", ylabel=f"Estimate \u2212 reference{unit}"
    )
    return figure
