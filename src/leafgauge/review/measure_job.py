"""Measuring from the page: uploaded photos, or a run's photos with another model."""

from pathlib import Path
from typing import Any

from leafgauge.batch.measure import measure
from leafgauge.batch.options import Options
from leafgauge.inference.config import read_config
from leafgauge.review.jobs import Progress


def measure_for_page(
    inputs: list[Path], model: Path, out: Path, options: dict[str, Any], *, progress: Progress
) -> None:
    """`options` are those of run.json, so that a second run measures as the first did."""
    options = Options.from_json(options).as_json()
    if read_config(model).kind == "leaf":
        options.pop("zoom", None)

    def report(done: int, total: int) -> None:
        progress(done / total, f"Measuring: {done:,} of {total:,} photos")

    measure(inputs, model, out=out, overwrite=True, progress=report, **options)
