"""The tables and plot of the ablation on frozen features."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas
from matplotlib.figure import Figure

from leafgauge.core.files import write_bytes, write_text
from leafgauge.reports.figures import plot_png
from leafgauge.studies.ablation_report import CSV_FILE, MARKDOWN_FILE, PLOT_FILE, history_of
from leafgauge.studies.ablation_rows import FROZEN_PRETRAININGS, FROZEN_ROWS, PRETRAINING
from leafgauge.studies.tables import markdown_table

# Heading -> the figures in its cells.
_PRETRAINING_COLUMNS = {
    "step kept": ["step"],
    "loss / blind": ["loss_held_out", "loss_blind"],
    "patch IoU / in the wrong photo / blind": ["patch_iou", "wrong_photo_iou", "blind_iou"],
}
_ROW_COLUMNS = {
    "step kept": ["step"],
    "box AP / AP50 / AP75 / recall": ["box_ap", "box_ap50", "box_ap75", "box_recall"],
    "lesions: AP / AP50 / recall": ["lesion_ap", "lesion_ap50", "lesion_recall"],
}
_ACTIVITY_COLUMNS = {
    "Gaussians' width, cells": ["smca_width_cells"],
    "distance from their boxes, cells": ["smca_distance_cells"],
    "spread of iRPE's term": ["irpe_spread"],
}


def write_report(study: Path) -> str:
    labels = FROZEN_PRETRAININGS | {row.folder: row.label for row in FROZEN_ROWS}
    kept = {folder: _kept(history_of(study, folder)) for folder in labels}
    table = pandas.DataFrame.from_dict(kept, orient="index").rename_axis("row")
    write_text(study / CSV_FILE, table.to_csv(lineterminator="\n"))

    def markdown(first: str, columns: dict[str, list[str]], folders: list[str]) -> str:
        keys = [key for cell in columns.values() for key in cell]
        rows = {labels[folder]: {key: kept[folder].get(key) for key in keys} for folder in folders}
        return markdown_table(first, columns, rows)

    tables = [
        markdown("pre-training", _PRETRAINING_COLUMNS, list(FROZEN_PRETRAININGS)),
        markdown("model", _ROW_COLUMNS, [row.folder for row in FROZEN_ROWS]),
        markdown("model", _ACTIVITY_COLUMNS, [row.folder for row in FROZEN_ROWS if row.switches()["smca"]]),
    ]
    write_text(study / MARKDOWN_FILE, text := "\n".join(tables))
    write_bytes(study / PLOT_FILE, plot_png(partial(_draw, study), (10.5, 7)))
    return text


def _kept(history: pandas.DataFrame) -> dict[str, Any]:
    figures = history.dropna(subset="kept").iloc[-1].drop(["kept", "seconds"]).dropna().to_dict()
    return {str(name): value for name, value in figures.items()} | {"step": int(figures["step"])}


def _draw(study: Path, figure: Figure) -> None:
    (loss, overlap), (every_class, lesions) = figure.subplots(2, 2)

    def plot(axes: Any, folder: str, name: str, label: str, style: str = ".-", **options: Any) -> None:
        if name in (history := history_of(study, folder)):
            points = history.dropna(subset=name)
            axes.plot(points["step"], points[name], style, label=label, **options)

    for number, (folder, label) in enumerate(FROZEN_PRETRAININGS.items()):
        plot(loss, folder, "loss_held_out", label, color=f"C{number}")
        plot(loss, folder, "loss_blind", "its blind predictor", "--", color=f"C{number}")
        plot(overlap, folder, "patch_iou", label, color=f"C{number}")
    plot(overlap, PRETRAINING, "wrong_photo_iou", "own patch, in the wrong photo", ":", color="C0")
    plot(overlap, PRETRAINING, "blind_iou", "blind predictor", "--", color="C0")
    for row in FROZEN_ROWS:
        colour = {} if row.switches_on else {"color": "0.6" if row.seed_offset else "0.2"}
        plot(every_class, row.folder, "box_ap", row.label, ".-", **colour)
        plot(lesions, row.folder, "lesion_ap50", row.label, ".-", **colour)
    loss.set(title="Pre-training: loss on held-out photos", ylim=(0, None))
    overlap.set(title="Pre-training: patch IoU on held-out photos", ylim=(0, None))
    every_class.set(title="Validation box AP")
    lesions.set(title="Validation AP50 of lesions", ylim=(0, None))
    for axes in figure.axes:
        axes.set(xlabel="step", xlim=(0, None))
        axes.grid(alpha=0.3)
    for axes in (loss, overlap, every_class):
        axes.legend(fontsize="small")
