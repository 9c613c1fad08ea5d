"""The ablation's table and plot."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import pandas
from matplotlib.figure import Figure

from leafgauge.core.files import write_bytes, write_text
from leafgauge.evaluation.evaluate import METRICS_FILE
from leafgauge.reports.figures import plot_png
from leafgauge.studies.ablation_rows import PRETRAINING, ROWS, Row
from leafgauge.studies.running import SCORES
from leafgauge.studies.tables import markdown_table
from leafgauge.training.export.curves import HISTORY_FILE

REPORT_FILES = MARKDOWN_FILE, CSV_FILE, PLOT_FILE = "ablation.md", "ablation.csv", "ablation.png"

_COCO = ("ap", "ap50", "ap75", "recall")
# Each heading lists the figures in its cells.
_COLUMNS = {
    "steps run / kept": ["steps", "kept_step"],
    "box AP / AP50 / AP75 / recall": [f"box_{name}" for name in _COCO],
    "mask AP / AP50 / AP75 / recall": [f"mask_{name}" for name in _COCO],
    "lesion IoU": ["lesion_iou"],
    "grade / mean of grades": ["grade_accuracy", "grade_mean_accuracy"],
    "parameters": ["parameters"],
    "s/photo": ["seconds_per_photo"],
}
_PRETRAINING_LINES = {
    "loss": ("training photos", "-"),
    "loss_held_out": ("held-out photos", "o"),
    "loss_blind": ("blind predictor", "--"),
}


def write_report(study: Path) -> str:
    rows = {row.label: _figures(study, row) for row in ROWS}
    table = pandas.DataFrame.from_dict(rows, orient="index")
    # A label that starts with + would be a formula to a spreadsheet.
    table.index = pandas.Index([row.folder for row in ROWS], name="row")
    write_text(study / CSV_FILE, table.to_csv(lineterminator="\n"))
    markdown = markdown_table("model", _COLUMNS, rows)
    write_text(study / MARKDOWN_FILE, markdown)
    write_bytes(study / PLOT_FILE, plot_png(partial(_draw, study), (10.5, 3.2)))
    return markdown


def _figures(study: Path, row: Row) -> dict[str, Any]:
    metrics = json.loads((study / row.folder / SCORES / METRICS_FILE).read_bytes())
    history = history_of(study, row.folder)
    metrics["steps"] = int(history["step"].max())
    metrics["kept_step"] = int(history.dropna(subset="kept")["step"].max())
    return {key: metrics[key] for keys in _COLUMNS.values() for key in keys}


def history_of(study: Path, folder: str) -> pandas.DataFrame:
    return pandas.read_csv(study / folder / HISTORY_FILE)


def _draw(study: Path, figure: Figure) -> None:
    loss, *precision = figure.subplots(1, 3)
    history = history_of(study, PRETRAINING)
    for name, (label, style) in _PRETRAINING_LINES.items():
        if name in history:  # With too few photos, none is held out and the held-out curves are missing.
            points = history.dropna(subset=name)
            loss.plot(points["step"], points[name], style, color="0.3", label=label)
    loss.set(title="Pre-training loss")
    loss.legend(fontsize="small")
    for axes, kind in zip(precision, ("box", "mask"), strict=True):
        for row in (row for row in ROWS if row.method == "ds-detr"):
            points = history_of(study, row.folder).dropna(subset=f"{kind}_ap")
            axes.plot(points["step"], points[f"{kind}_ap"], ".-", label=row.label)
        axes.set(title=f"Validation {kind} AP")
    precision[-1].legend(fontsize="small")
    for axes in figure.axes:
        axes.set(xlabel="step", xlim=(0, None), ylim=(0, None))
        axes.grid(alpha=0.3)
