"""An agreement's output folder, with its two plots."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from leafgauge.core.files import write_json
from leafgauge.trials.agree_result import TableAgreement
from leafgauge.trials.figures import COLOURS, GREY, axis_title, figure_files, journal_style, save_figure
from leafgauge.trials.pairs import Pairs
from leafgauge.trials.reports import output_folder, write_report
from leafgauge.trials.tables.table import is_percent
from leafgauge.trials.tables.writer import write_csv

AGREEMENT_FILE = "agreement.json"


def write_agreement(folder: Path, result: TableAgreement, pairs: Pairs) -> None:
    with journal_style():
        figures = (
            {"concordance": _concordance(result, pairs), "bland-altman": _differences(result, pairs)}
            if result.n
            else {}
        )
        files = [AGREEMENT_FILE, *(f"{name}.csv" for name in result.tables), *figure_files(list(figures))]
        with output_folder(folder, "agree", files, pairs.sources):
            write_json(folder / AGREEMENT_FILE, result.as_json())
            for name, table in result.tables.items():
                write_csv(folder / f"{name}.csv", table)
            table = result.tables["pairs"]
            write_report(
                folder,
                "agreement.html",
                result=result,
                sources=[Path(source).name for source in pairs.sources],
                figures={name: save_figure(figure, folder, name) for name, figure in figures.items()},
                furthest=table.sort_values("difference", key=abs, ascending=False) if result.n else table,
            )


def _scatter(x: np.ndarray, y: np.ndarray) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(3.6, 3.6), layout="constrained")
    axes, many = figure.subplots(), len(x) > 2000
    size, opacity = (2, 0.3) if many else (4.5, 0.7)
    axes.plot(x, y, "o", color=COLOURS[0], markersize=size, alpha=opacity, markeredgewidth=0, rasterized=many)
    return figure, axes


def _concordance(result: TableAgreement, pairs: Pairs) -> Figure:
    x, y = pairs.amounts
    figure, axes = _scatter(x, y)
    low, high = min(0, pairs.amounts.min()), pairs.amounts.max()
    margin = 0.04 * (high - low) or 1
    limits = (low - margin, high + margin)
    axes.plot(limits, limits, color=GREY, linewidth=0.9, linestyle="--", label="Perfect agreement")
    if result.r is not None and result.scale_shift is not None:
        ends = np.array([x.min(), x.max()])
        fitted = y.mean() + result.r * result.scale_shift * (ends - x.mean())
        axes.plot(ends, fitted, color=COLOURS[-1], linewidth=1.1, label="Least squares")
    concordance = "" if result.ccc is None else f"CCC = {result.ccc:.3f}, "
    axes.set_title(f"{concordance}n = {result.n:,}", loc="left")
    axes.legend(loc="lower right", fontsize=8)
    titles = [
        f"{role}: {axis_title(name)}"
        for role, name in zip(("Reference", "Estimate"), pairs.columns, strict=True)
    ]
    axes.set(xlim=limits, ylim=limits, xlabel=titles[0], ylabel=titles[1], aspect=1)
    return figure


def _differences(result: TableAgreement, pairs: Pairs) -> Figure:
    x, y = pairs.amounts
    figure, axes = _scatter((x + y) / 2, y - x)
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
