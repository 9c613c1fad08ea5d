"""`leafgauge marker`."""

from pathlib import Path
from typing import Annotated

import typer

from leafgauge.cli.terminal import say


def marker(
    out: Annotated[Path, typer.Option("--out", "-o", help="The PDF to write.")] = Path("marker-sheet.pdf"),
    paper: Annotated[str, typer.Option(help="a4 or letter.")] = "a4",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Make a sheet to photograph leaves on, for sizes in millimetres."""
    from leafgauge.measuring.calibration.sheet_pdf import write_marker_sheet

    say(f"Wrote {write_marker_sheet(out, paper=paper, overwrite=overwrite)}")
    say("Print it at actual size, check its line with a ruler, and measure the photos with --marker.")
