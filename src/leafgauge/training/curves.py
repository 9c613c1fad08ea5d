"""Learning curves."""

from pathlib import Path
from typing import Any

import pandas
from matplotlib.figure import Figure

from leafgauge.core.files import replacing, write_text

HISTORY_FILE, CURVES_FILE = "history.csv", "curves.png"
_SCORES = {
    "lesion_iou": "lesion IoU",
    "severity_ccc": "severity CCC",
    "grade_accuracy": "grade accuracy",
    "box_ap": "box AP",
    "mask_ap": "mask AP",
}


def write_curves(folder: Path, history: list[dict[str, Any]]) -> None:
    table = pandas.DataFrame(history)
    write_text(folder / HISTORY_FILE, table.to_csv(index=False, float_format="%.5g", lineterminator="\n"))
    losses = {name: name.removeprefix("loss_") for name in table if name.startswith("loss_")}
    scores = {name: label for name, label in _SCORES.items() if name in table and table[name].notna().any()}
    panels = {"Training loss": {"loss": "total", **losses}} | ({"Validation": scores} if scores else {})
    figure = Figure(figsize=(4.5 * len(panels), 3.2), layout="constrained")
    for axes, (title, lines) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        for name, label in lines.items():
            points = table[["step", name]].dropna()
            axes.plot(points["step"], points[name], label=label, marker="." if len(points) < 20 else None)
        axes.set(title=title, xlabel="step", ylim=(0, 1 if lines is scores else None))
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    with replacing(folder / CURVES_FILE) as partial:
        figure.savefig(partial, format="png", dpi=90)
