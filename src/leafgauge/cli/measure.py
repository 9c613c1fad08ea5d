"""`leafgauge measure`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leafgauge.cli.terminal import progress_bar, say

if TYPE_CHECKING:
    from leafgauge.results.results import Results

_FAILURES_SHOWN = 5


def measure(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH", readable=False, help="Photos, or folders to search through."),
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="Folder for the results.")],
    model: Annotated[
        str | None,
        typer.Option(help="Required: a name from 'leafgauge models', a model folder, or hf:OWNER/REPO."),
    ] = None,
    dpi: Annotated[float | None, typer.Option(help="Resolution of the scans, for areas in mm2.")] = None,
    severe_at: Annotated[float, typer.Option(help="Severity in percent from which a leaf is severe.")] = 10.0,
    no_overlays: Annotated[bool, typer.Option("--no-overlays", help="Draw no overlays: quicker.")] = False,
    workers: Annotated[int | None, typer.Option(help="Cores to use.  [default: all]")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the results of another model or other photos.")
    ] = False,
) -> None:
    """Measure each leaf's severity, disease and grade."""
    from leafgauge.batch.measure import measure as measure_photos

    with progress_bar("Measuring") as progress:
        results = measure_photos(
            paths,
            model=model,
            out=out,
            dpi=dpi,
            severe_at=severe_at,
            overlays=not no_overlays,
            workers=workers,
            overwrite=overwrite,
            progress=progress,
        )
    close_run(results, out)


def close_run(results: "Results", out: Path) -> None:
    """Print the closing summary, and exit with 1 if some photos failed or 2 if all did."""
    failed = [photo for photo in results if photo.status == "error"]
    for photo in failed[:_FAILURES_SHOWN]:
        where = f"{photo.photo}: " if "/" in photo.photo else ""  # the message has only the file's name
        say(f"{where}{photo.message}", error=True)
    if len(failed) > _FAILURES_SHOWN:
        say(f"... and {len(failed) - _FAILURES_SHOWN:,} more, in {out / 'photos.csv'}", error=True)
    for line in results.overview.lines():
        say(line)
    say(f"Report: {out / 'report.html'}")
    if failed:
        raise typer.Exit(2 if len(failed) == len(results) else 1)
