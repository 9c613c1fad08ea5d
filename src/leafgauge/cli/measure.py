"""`leafgauge measure`."""

import gc
import inspect
import os
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from leafgauge.batch.options import Options
from leafgauge.cli.terminal import progress_bar, say

if TYPE_CHECKING:
    from leafgauge.results.results import Results


def measure(
    context: typer.Context,
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH", readable=False, help="Photos, or folders to search through."),
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="Folder for the results.")],
    model: Annotated[
        str | None,
        typer.Option(
            help="A name from 'leafgauge models', a model folder, or hf:OWNER/REPO.  [default: general]"
        ),
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Cores to use.  [default: all]")] = None,
    device: Annotated[str | None, typer.Option(help="Where the model runs: cpu or cuda.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Measure on the workers of this Dask scheduler.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Start from the defaults, and replace other results.")
    ] = False,
    prune: Annotated[
        bool,
        typer.Option("--prune", help="Drop the results of photos that are missing, replaced or not given."),
    ] = False,
    **_options: Any,
) -> None:
    """Measure each leaf's severity, disease and grade, or a canopy's cover.

    A repeated run keeps its folder's model and options, unless others are given.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's threads would spin for a while, unused.
    from leafgauge.batch.measure import measure as measure_photos

    gc.freeze()  # This spares the search of the libraries' objects for garbage, which slows the exit.
    try:
        with progress_bar("Measuring") as progress:
            results = measure_photos(**context.params, progress=progress)
    except KeyboardInterrupt:
        say("Stopped. The same command carries on from here.", error=True)
        raise
    close_run(results, out)


def _signature_with_options() -> inspect.Signature:
    """Typer reads the signature. Each field of `Options` joins it after --model, None unless it is given."""
    *own, _ = inspect.signature(measure).parameters.values()
    options = [
        inspect.Parameter(
            each.name,
            inspect.Parameter.POSITIONAL_OR_KEYWORD,
            default=None,
            annotation=Annotated[each.type | None, typer.Option(**each.metadata["typer"])],  # type: ignore[operator]
        )
        for each in fields(Options)
    ]
    return inspect.Signature([*own[:4], *options, *own[4:]])


measure.__signature__ = _signature_with_options()  # type: ignore[attr-defined]


def close_run(results: "Results", out: Path) -> None:
    """Print the closing summary, and exit with 1 if some photos failed or 2 if all did."""
    failed, shown = results.overview.statuses["error"], results.overview.first_failures
    for photo in shown:
        where = f"{photo.photo}: " if "/" in photo.photo else ""  # The message has only the file's name.
        say(f"{where}{photo.message}", error=True)
    if failed > len(shown):
        say(f"... and {failed - len(shown):,} more, in {out / 'photos.csv'}", error=True)
    for line in results.summary():
        say(line)
    say(f"Report: {out / 'report.html'}")
    if failed:
        raise typer.Exit(2 if failed == len(results) else 1)
