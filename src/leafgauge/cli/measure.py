"""`leafgauge measure`."""

import gc
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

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
    dpi: Annotated[float | None, typer.Option(help="Resolution of the scans, for areas in mm2.")] = None,
    px_per_mm: Annotated[float | None, typer.Option(help="Pixels in a millimetre, for areas in mm2.")] = None,
    reference: Annotated[
        str | None,
        typer.Option(
            metavar="SHAPE:MM", help="Take the scale from an object: square:20, disc:25 or dots:170."
        ),
    ] = None,
    marker: Annotated[
        bool | None, typer.Option(help="Take the scale from the sheet that 'leafgauge marker' prints.")
    ] = None,
    codes: Annotated[bool | None, typer.Option(help="Read QR codes and barcodes into a column.")] = None,
    scale: Annotated[
        str | None, typer.Option(help="Add the class on horsfall-barratt, cobb, or bounds such as 1,5,25,50.")
    ] = None,
    severe_at: Annotated[
        float | None, typer.Option(help="Severity in percent from which a leaf is severe.  [default: 10]")
    ] = None,
    zoom: Annotated[
        float | None, typer.Option(help="A canopy model's working scale; 0.5 halves.  [default: per photo]")
    ] = None,
    max_megapixels: Annotated[
        float | None, typer.Option(help="Refuse larger photos.  [default: 400]")
    ] = None,
    overlays: Annotated[
        bool | None, typer.Option(help="Draw overlays; without is quicker.  [default: on]")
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
) -> None:
    """Measure each leaf's severity, disease and grade, or a canopy's cover.

    A repeated run keeps its folder's model and options, unless others are given.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's threads would spin for a while, unused
    from leafgauge.batch.processes import idle

    if not scheduler and workers != 1 and (len(paths) > 1 or os.path.isdir(paths[0])):  # noqa: PTH112
        idle.start_one()
    from leafgauge.batch.measure import measure as measure_photos

    gc.freeze()  # or the libraries' objects are searched for garbage, for the last time on leaving
    try:
        with progress_bar("Measuring") as progress:
            results = measure_photos(**context.params, progress=progress)
    except KeyboardInterrupt:
        say("Stopped. The same command carries on from here.", error=True)
        raise
    close_run(results, out)


def close_run(results: "Results", out: Path) -> None:
    """Print the closing summary, and exit with 1 if some photos failed or 2 if all did."""
    failed, shown = results.overview.statuses["error"], results.overview.first_failures
    for photo in shown:
        where = f"{photo.photo}: " if "/" in photo.photo else ""  # the message has only the file's name
        say(f"{where}{photo.message}", error=True)
    if failed > len(shown):
        say(f"... and {failed - len(shown):,} more, in {out / 'photos.csv'}", error=True)
    for line in results.summary():
        say(line)
    say(f"Report: {out / 'report.html'}")
    if failed:
        raise typer.Exit(2 if failed == len(results) else 1)
