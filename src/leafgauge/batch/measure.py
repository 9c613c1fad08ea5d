"""Measuring photos: what the command and the Python interface both run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from leafgauge.batch.crew import measure_here
from leafgauge.batch.job import Outcome, PhotoJob
from leafgauge.batch.options import Options, check_limits
from leafgauge.batch.saving import measure_into
from leafgauge.batch.workers import split_cores
from leafgauge.inference.catalog import DEFAULT_MODEL
from leafgauge.inference.model import Model, load_model
from leafgauge.measuring.options import checked_measuring_options
from leafgauge.measuring.rows import Measurement
from leafgauge.measuring.summary import SEVERE_AT
from leafgauge.photos.find import PhotoInput, as_list, find_photos
from leafgauge.photos.source import PhotoSource
from leafgauge.results.folder import ResultsFolder
from leafgauge.results.results import Results

if TYPE_CHECKING:
    from distributed import Client


def measure(
    paths: PhotoInput | Iterable[PhotoInput],
    model: str | Path | Model | None = None,
    *,
    out: str | Path | None = None,
    dpi: float | None = None,
    px_per_mm: float | None = None,
    marker: bool = False,
    reference: str | None = None,
    codes: bool = False,
    scale: str | None = None,
    severe_at: float = SEVERE_AT,
    zoom: float | None = None,
    max_megapixels: float | None = None,
    overlays: bool = True,
    workers: int | None = None,
    device: str | None = None,
    scheduler: "str | Client | None" = None,
    overwrite: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Results:
    """Measure photos, folders of photos, RGB arrays or PIL images, one or many.

    `model` is a bundled name, a model folder, `hf:OWNER/REPO` or a loaded model. With `out`, the results
    folder is written there, or carried on with; without it, nothing is written. The other keywords are
    the options of `leafgauge measure`, but `scheduler` may also be a Dask client, and `progress` is called
    with the number of photos done and the number in all.

    A photo that can't be read gets a row with the status "error". Where nothing can be done,
    LeafgaugeError is raised before anything is written.
    """
    measuring = checked_measuring_options(
        dpi=dpi,
        px_per_mm=px_per_mm,
        marker=marker,
        reference=reference,
        codes=codes,
        scale=scale,
        severe_at=severe_at,
    )
    check_limits(workers, max_megapixels)
    out = None if out is None else Path(out).expanduser()
    inputs = as_list(paths)
    sources = find_photos(inputs, skip=out)
    # With a cluster, only the workers need have the device.
    threads, device_here = split_cores(len(sources), workers)[1], None if scheduler else device
    model = load_model(DEFAULT_MODEL if model is None else model, threads=threads, device=device_here)
    model = replace(model, device=device) if scheduler and device else model
    model.check_zoom(zoom)
    options = Options(
        measuring, bool(overlays), zoom and float(zoom), max_megapixels and float(max_megapixels)
    )
    job = PhotoJob(model, options, is_saved=out is not None)
    results = Results(sources, model.classes, out)

    with ExitStack() as stack:
        if scheduler:
            from leafgauge.batch.cluster import connected, measure_on_cluster

            client = stack.enter_context(connected(scheduler))

        def outcomes(undone: Sequence[PhotoSource]) -> Iterator[Outcome]:
            if scheduler:
                coming = measure_on_cluster(job, undone, client)
            else:  # a lone photo has no others to put at risk, and starts sooner without a worker process
                coming = measure_here(job, undone, workers, isolated=len(sources) > 1)
            done = len(sources) - len(undone)
            if progress and done:
                progress(done, len(sources))
            for count, outcome in enumerate(stack.enter_context(closing(coming)), done + 1):
                yield outcome
                if progress:
                    progress(count, len(sources))

        if out:
            measure_into(ResultsFolder(out), job, inputs, sources, outcomes, results, overwrite=overwrite)
            return results
        by_name = {outcome.name: outcome for outcome in outcomes(sources)}
    for source in sources:
        _, rows, pictures, _ = by_name[source.name]
        assert isinstance(rows, Measurement)
        results.hold(rows, pictures)
    return results
