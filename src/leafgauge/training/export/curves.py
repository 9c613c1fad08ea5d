"""Learning curves."""

from pathlib import Path
from typing import Any

import pandas
from matplotlib.figure import Figure

from leafgauge.core.files import write_bytes, write_text
from leafgauge.reports.figures import plot_png

HISTORY_FILE, CURVES_FILE = "history.csv", "curves.png"
_SCORES = {
    "lesion_iou": "lesion IoU",
    "severity_ccc": "severity CCC",
    "grade_accuracy": "grade accuracy",
    "box_ap": "box AP",
    "mask_ap": "mask AP",
    "patch_iou": "patch IoU",
    "wrong_photo_iou": "in the wrong photo",
    "blind_iou": "blind",
}


def write_curves(folder: Path, history: list[dict[str, Any]]) -> None:
    table = pandas.DataFrame(history)
    write_text(folder / HISTORY_FILE, table.to_csv(index=False, float_format="%.5g", lineterminator="\n"))
    losses = {name: name.removeprefix("loss_") for name in table if name.startswith("loss_")}
    scores = {name: label for name, label in _SCORES.items() if name in table and table[name].notna().any()}
    panels = {"Training loss": {"loss": "total", **losses}} | ({"Validation": scores} if scores else {})

    def draw(figure: Figure) -> None:
        for number, (title, lines) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(1, len(panels), number)
            for name, label in lines.items():
                points = table[["step", name]].dropna()
                axes.plot(points["step"], points[name], label=label, marker="." if len(points) < 20 else None)
            axes.set(title=title, xlabel="step", ylim=(0, 1 if lines is scores else None))
            axes.grid(alpha=0.3)
            axes.legend(fontsize="small")

    write_bytes(folder / CURVES_FILE, plot_png(draw, (4.5 * len(panels), 3.2)))
