"""Measuring photos: what the command and the Python interface both run."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from leafgauge.batch.cluster import connected, measure_on_cluster
from leafgauge.batch.job import Outcome, PhotoJob, Task
from leafgauge.batch.options import Options
from leafgauge.batch.pools import measure_here
from leafgauge.batch.record import run_record
from leafgauge.batch.remembering import as_typed, remembered_model, remembered_options, remembered_run
from leafgauge.batch.run import SavedRun
from leafgauge.core.errors import LeafgaugeError
from leafgauge.inference.cores import split_cores
from leafgauge.inference.model import Model, load_model
from leafgauge.measuring.options import SIZE_OPTIONS
from leafgauge.model_folder.catalog import DEFAULT_MODEL
from leafgauge.photos.find import PhotoInput, as_list, find_photos
from leafgauge.results.folder import ResultsFolder
from leafgauge.results.journal import measurement_of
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
    """Measure the leaves and lesions in photos.

    If `out` holds an earlier run, that is carried on, and it supplies the model and any option that is left
    out or None. False switches an option off.

    Args:
        paths: A photo, a folder of photos, a PIL image or an RGB array, or a list of these.
        model: A bundled name, a model folder, `hf:OWNER/REPO` or a loaded model. By default it is `general`.
        out: The results folder to write. Without it, nothing is written.
        workers: How many cores to use. By default all are.
        device: Where the model runs: `cpu` or `cuda`.
        scheduler: The address of a Dask scheduler, or a Dask client, whose workers do the measuring.
        overwrite: True starts from the defaults and replaces other results in `out`. `"model"` only allows
            another model, and keeps the options.
        prune: Whether to drop the results of photos that are missing, replaced or not given.
        progress: Called with the number of photos done and the number in all.
        **options: The options of `leafgauge measure`. One of `dpi`, `px_per_mm`, `marker` and `reference`
            gives areas in mm2. The others are `codes`, `scale`, `severe_at`, `overlays`, `zoom` and
            `max_megapixels`.

    Returns:
        A row for each photo, with its leaves, lesions and masks. A photo that can't be read gets a row with
        the status "error".

    Raises:
        LeafgaugeError: If nothing can be done. Nothing has been written then.

    Example:
        >>> results = measure("scans", out="results", dpi=600)
        >>> results.to_pandas("leaves")
    """
    if workers is not None and not (isinstance(workers, Integral) and workers >= 1):
        raise LeafgaugeError(f"--workers is {workers!r}. Give a whole number of cores, 1 or more.")
    if isinstance(overwrite, str) and overwrite != "model":
        raise LeafgaugeError(f"overwrite is {overwrite!r}. Give True, False or 'model'.")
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
    job = PhotoJob(model, chosen, is_saved=bool(out))
    model.check_zoom(chosen.zoom)
    results = Results(sources, model.classes, out)
    if kept:
        results.notes.append(
            f"Kept from this folder's last run: {as_typed(kept)}. --overwrite starts afresh."
        )

    with ExitStack() as stack:
        client = stack.enter_context(connected(scheduler)) if scheduler else None

        def outcomes(tasks: list[Task]) -> Iterator[Outcome]:
            done = len(sources) - len(tasks)
            if progress and done:
                progress(done, len(sources))
            if client:
                coming = measure_on_cluster(job, tasks, client)
            else:  # A lone photo has no others to put at risk, and starts sooner without a worker process.
                coming = measure_here(job, tasks, workers, isolated=len(sources) > 1)
            for count, outcome in enumerate(stack.enter_context(closing(coming)), done + 1):
                yield outcome
                if progress:
                    progress(count, len(sources))

        if folder:
            given = [item for item in inputs if isinstance(item, Path)]
            record, is_size_kept = run_record(job, inputs), any(name in kept for name in SIZE_OPTIONS)
            SavedRun(folder, job, record, given, sources, overwrite, prune, is_size_kept).run(
                outcomes, results
            )
            return results
        by_name = {outcome.entry.name: outcome for outcome in outcomes(list(map(Task, sources)))}
    for source in sources:
        entry, pictures = by_name.pop(source.name)
        results.add_photo(measurement_of(entry.rows), pictures)
    return results
