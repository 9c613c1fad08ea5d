"""`leafgauge demo`."""

from pathlib import Path
from typing import Annotated

import typer

from leafgauge.cli.measure import close_run
from leafgauge.cli.terminal import progress_bar, say


def demo(
    out: Annotated[Path, typer.Option("--out", "-o", help="Folder for the results.")] = Path(
        "leafgauge-demo"
    ),
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace other results in the folder.")
    ] = False,
) -> None:
    """Draw sample tomato leaves and measure them."""
    from leafgauge.batch.demo import SAMPLES_FOLDER, run_demo

    with progress_bar("Measuring") as progress:
        results = run_demo(out, overwrite=overwrite, progress=progress)
    say(f"Drew {len(results)} sample photos in {out / SAMPLES_FOLDER}")
    close_run(results, out)
