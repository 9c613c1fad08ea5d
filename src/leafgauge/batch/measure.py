"""Measuring photos: what the command and the Python interface both run."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from leafgauge.batch.crew import measure_here
from leafgauge.batch.job import Outcome, PhotoJob
from leafgauge.batch.options import SIZE_OPTIONS, Options
from leafgauge.batch.remembering import as_typed, remembered_model, remembered_options, remembered_run
from leafgauge.batch.saving import SavedRun, Work
from leafgauge.batch.workers import split_cores
from leafgauge.core.errors import LeafgaugeError
from leafgauge.inference.catalog import DEFAULT_MODEL
from leafgauge.inference.model import Model, load_model
from leafgauge.measuring.rows import Measurement
from leafgauge.photos.find import PhotoInput, as_list, find_photos
from leafgauge.results.folder import ResultsFolder
from leafgauge.results.results import Results

if TYPE_CHECKING:
    from distributed import Client


def measure(
    paths: PhotoInput | Iterable[PhotoInput],
    model: str | Path | Model | None = None,
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    device: str | None = None,
    scheduler: "str | Client | None" = None,
    overwrite: bool | Literal["model"] = False,
    prune: bool = False,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> Results:
    """Measure photos, folders of photos, RGB arrays or PIL images, one or many.

    `model` is a bundled name, a model folder, `hf:OWNER/REPO` or a loaded model. With `out`, the results
    folder is written there, or carried on with; without it, nothing is written. The other keywords are
    the options of `leafgauge measure`, such as `dpi`, `severe_at` and `overlays`. Those that are left out
    or None, and the model, are taken from the run that `out` holds; False switches one off. `overwrite=True`
    starts from the defaults, and `overwrite="model"` only allows another model. `scheduler` may also be a
    Dask client, and `progress` is called with the number of photos done and the number in all.

    A photo that can't be read gets a row with the status "error". Where nothing can be done,
    LeafgaugeError is raised before anything is written.
    """
    if workers is not None and not (isinstance(workers, Integral) and workers >= 1):
        raise LeafgaugeError(f"--workers is {workers!r}. Give a whole number of cores, 1 or more.")
    out = None if out is None else Path(out).expanduser()
    folder = ResultsFolder(out) if out else None
    overwrite = "model" if overwrite == "model" else bool(overwrite)
    earlier = remembered_run(folder) if folder and overwrite is not True else None
    kept = remembered_options(earlier, options) if earlier else {}
    chosen = Options.from_json(options | kept)
    inputs = as_list(paths)
    sources = find_photos(inputs, skip=out)
    # With a cluster, only the workers need have the device.
    load = partial(
        load_model, threads=split_cores(len(sources), workers)[1], device=None if scheduler else device
    )
    if model is None and folder and earlier:
        model = remembered_model(folder, earlier, load)
        kept = {"model": model.name} | kept
    else:
        model = load(DEFAULT_MODEL if model is None else model)
    model = replace(model, device=device) if scheduler and device else model
    job = PhotoJob(model, chosen, bool(out), is_size_remembered=any(name in kept for name in SIZE_OPTIONS))
    model.check_zoom(chosen.zoom)
    results = Results(sources, model.classes, out)
    if kept:
        results.notes.append(
            f"Kept from this folder's last run: {as_typed(kept)}. --overwrite starts afresh."
        )

    with ExitStack() as stack:
        if scheduler:
            from leafgauge.batch.cluster import connected, measure_on_cluster

            client = stack.enter_context(connected(scheduler))

        def outcomes(work: Work) -> Iterator[Outcome]:
            done = len(sources) - sum(len(undone) for _, undone in work)
            if progress and done:
                progress(done, len(sources))
            for job, undone in (part for part in work if part[1]):
                if scheduler:
                    coming = measure_on_cluster(job, undone, client)
                else:  # a lone photo has no others to put at risk, and starts sooner without a worker process
                    coming = measure_here(job, undone, workers, isolated=len(sources) > 1)
                for outcome in stack.enter_context(closing(coming)):
                    yield outcome
                    done += 1
                    if progress:
                        progress(done, len(sources))

        if folder:
            SavedRun(folder, job, inputs, sources, overwrite, prune).run(outcomes, results)
            return results
        by_name = {outcome.name: outcome for outcome in outcomes([(job, sources)])}
    for source in sources:
        _, rows, pictures = by_name[source.name]
        assert isinstance(rows, Measurement)
        results.hold(rows, pictures)
    return results
