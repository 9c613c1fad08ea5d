"""Measuring photos: what the command and the Python interface both run."""

from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from leafgauge.batch.job import PhotoJob
from leafgauge.batch.options import checked_options
from leafgauge.batch.record import finished_record, run_record
from leafgauge.batch.workers import map_photos, split_cores
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.folders import sole_writer
from leafgauge.inference.catalog import bundled_models
from leafgauge.inference.model import Model, load_model
from leafgauge.measuring.rows import Measurement
from leafgauge.measuring.summary import SEVERE_AT
from leafgauge.photos.find import PhotoInput, as_list, find_photos
from leafgauge.results.folder import REPORT_FILE, ResultsFolder
from leafgauge.results.report import write_report
from leafgauge.results.results import Results


def measure(
    paths: PhotoInput | Iterable[PhotoInput],
    model: str | Path | Model | None = None,
    *,
    out: str | Path | None = None,
    dpi: float | None = None,
    severe_at: float = SEVERE_AT,
    overlays: bool = True,
    workers: int | None = None,
    overwrite: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Results:
    """Measure photos, folders of photos, RGB arrays or PIL images, one or many.

    `model` is a bundled name, a model folder, `hf:OWNER/REPO` or a loaded model. With `out`, the results
    folder is written there; without it, nothing is written. `dpi` gives areas in mm2, `workers` limits the
    cores used, and `overwrite` lets the run replace the results of another model or other photos.
    `progress` is called with the number of photos done and the number in all.

    A photo that can't be read gets a row with the status "error". Where nothing can be done,
    LeafgaugeError is raised before anything is written.
    """
    options = checked_options(dpi, severe_at, overlays, workers)
    if model is None:
        raise LeafgaugeError(
            f"Choose a model with --model: {', '.join([*bundled_models(), 'or a model folder'])}."
        )
    out = None if out is None else Path(out).expanduser()
    inputs = as_list(paths)
    sources = find_photos(inputs, skip=out)
    model = load_model(model, threads=split_cores(len(sources), workers)[1])

    results = Results(sources, model.classes, out)
    folder = ResultsFolder(out) if out else None

    def measure_all(keep_rows: Callable[[Measurement], None] | None = None) -> float | None:
        """Returns the smallest lesion, in pixels, that every measured photo could show."""
        coarsest = 0.0
        with closing(map_photos(PhotoJob(options, folder), sources, model, workers=workers)) as outcomes:
            for measured, mask_png, smallest_lesion_px in outcomes:
                results.add(measured, mask_png)
                coarsest = max(coarsest, smallest_lesion_px or 0.0)
                if keep_rows:
                    keep_rows(measured)
                if progress:
                    progress(len(results), len(sources))
        return float(coarsest) or None

    if folder is None:
        measure_all()
        return results
    run = run_record(model, options, inputs)
    with sole_writer(folder.path):
        folder.start(run, [source.name for source in sources], overwrite=overwrite)
        with folder.tables(model.classes) as append_rows:
            smallest_lesion_px = measure_all(append_rows)
        write_report(folder.path / REPORT_FILE, run, model.classes, results, results.overview)
        folder.write_run(finished_record(run, results.overview, smallest_lesion_px))
    return results
