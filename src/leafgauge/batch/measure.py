"""Measuring photos: what the command and the Python interface both run."""

from collections.abc import Callable, Iterable
from contextlib import closing, nullcontext
from pathlib import Path

from leafgauge.batch.job import PhotoJob
from leafgauge.batch.options import checked_options
from leafgauge.batch.record import run_record
from leafgauge.batch.workers import map_photos, split_cores
from leafgauge.core.errors import LeafgaugeError
from leafgauge.inference.catalog import bundled_models
from leafgauge.inference.model import Model, load_model
from leafgauge.measuring.shape import area_mm2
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

    folder = ResultsFolder(out) if out else None
    if folder:
        run = run_record(model, options, inputs)
        folder.start(run, [source.name for source in sources], overwrite=overwrite)

    results = Results(sources, model.classes, out)
    coarsest = 0.0  # the smallest lesion that every photo of the run could show
    with (
        folder.tables(model.classes) if folder else nullcontext() as append_rows,
        closing(map_photos(PhotoJob(options, folder), sources, model, workers=workers)) as outcomes,
    ):
        for measured, mask_png, smallest_lesion_px in outcomes:
            results.add(measured, mask_png)
            if append_rows:
                append_rows(measured)
            if smallest_lesion_px is not None:
                coarsest = max(coarsest, smallest_lesion_px)
            if progress:
                progress(len(results), len(sources))

    if folder:
        write_report(folder.path / REPORT_FILE, run, model.classes, results, results.overview)
        folder.write_run(
            run
            | {
                "finished": True,
                "photos": {
                    status: results.overview.statuses[status] for status in ("ok", "no_leaf", "error")
                },
                "smallest_lesion_px": float(coarsest) if coarsest else None,
                "smallest_lesion_mm2": area_mm2(float(coarsest), options.dpi) if coarsest else None,
            }
        )
    return results
