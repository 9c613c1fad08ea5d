"""Measuring from the page: uploaded photos, or a run's photos with another model."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from leafgauge.batch.measure import measure
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.model_folder.config import read_config
from leafgauge.photos.find import find_photos
from leafgauge.results.stored import StoredRun
from leafgauge.review.project.jobs import Progress


def check_same_names(stored: StoredRun, inputs: list[Path]) -> None:
    """Moved photos are found below any folder. Under a new name, one would part from its field book."""
    names = {source.name for source in find_photos(inputs, skip=stored.folder)}
    for name in (row.photo for row in stored.photos() if row.photo not in names):
        with suppress(PhotoError):  # A deleted photo has no name to keep.
            raise LeafgaugeError(
                f"Measuring {inputs[0]} would not keep the name {name} for {stored.source(name).path}. "
                "Choose the very folder that was measured, on the Measure page."
            )


def measure_for_page(
    inputs: list[Path], model: Path, out: Path, options: dict[str, Any], *, progress: Progress
) -> None:
    """`options` are those that were changed. The folder remembers the rest."""
    if read_config(model).kind == "leaf":
        options = options | {"zoom": False}

    def report(done: int, total: int) -> None:
        progress(done / total, f"Measuring: {done:,} of {total:,} photos")

    measure(inputs, model, out=out, overwrite="model", progress=report, **options)
