"""A first run that needs no photos."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from leafgauge.batch.measure import measure
from leafgauge.core.files import replacing
from leafgauge.core.folders import claim_folder
from leafgauge.inference.model import load_model
from leafgauge.photos.drawn import Disease, Drawing, draw_leaf, draw_sheet
from leafgauge.results.results import Results

SAMPLES_FOLDER = "samples"

_LESION_COUNTS: dict[Disease | None, tuple[int, ...]] = {
    None: (0, 0, 0),
    "early_blight": (4, 6, 10, 16),
    "late_blight": (1, 1, 2, 3),
}


def sample_drawings() -> Iterator[tuple[str, Drawing]]:
    """The drawings are the same on every run, and each name says what was drawn."""
    rng = np.random.default_rng(0)
    for disease, counts in _LESION_COUNTS.items():
        for number, count in enumerate(counts, 1):
            yield f"{disease or 'healthy'}-{number}.jpg", draw_leaf(rng, disease=disease, lesions=count)
    yield "sheet.jpg", draw_sheet(rng, ["early_blight", None, "late_blight", None, "early_blight", None])


def run_demo(
    out: Path, *, overwrite: bool = False, progress: Callable[[int, int], None] | None = None
) -> Results:
    model = load_model("tomato")
    photos = {f"{SAMPLES_FOLDER}/{name}": photo for name, (photo, _) in sample_drawings()}
    claim_folder(out, "demo", [SAMPLES_FOLDER, *photos], clear=True)
    (out / SAMPLES_FOLDER).mkdir(exist_ok=True)
    for name, photo in photos.items():
        with replacing(out / name) as partial:
            Image.fromarray(photo).save(partial, "JPEG", quality=92)
    return measure([out / name for name in photos], model, out=out, overwrite=overwrite, progress=progress)
