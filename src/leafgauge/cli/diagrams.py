"""`leafgauge diagrams`."""

from pathlib import Path
from typing import Annotated

import typer

from leafgauge.cli.table_options import ResultsEncoding, given, text_option
from leafgauge.cli.terminal import say


def diagrams(
    context: typer.Context,
    results: Annotated[Path, typer.Argument(help="A folder that 'leafgauge measure' wrote.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="Folder for the PDF, PNG and report.")],
    count: Annotated[int | None, typer.Option(help="How many diagrams.  [default: 8 to 10]")] = None,
    levels: Annotated[
        str | None, text_option("The severities to aim for, such as 1,3,6,12,25,50.", "LIST")
    ] = None,
    disease: Annotated[str | None, text_option("Only leaves with mainly this disease.", "NAME")] = None,
    style: Annotated[str, text_option("Two colours, or cut out of the photos.", "drawing|photo")] = "drawing",
    photos: Annotated[Path | None, typer.Option(help="Where the photos are, if they have moved.")] = None,
    include_flagged: Annotated[
        bool, typer.Option("--include-flagged", help="Also choose from flagged leaves.")
    ] = False,
    title: Annotated[str, typer.Option(help="At the top of the page.")] = "Standard area diagrams",
    results_encoding: ResultsEncoding = None,
) -> None:
    """Make a printable standard area diagram set from measured leaves."""
    from leafgauge.trials.diagrams.diagrams import diagrams as choose
    from leafgauge.trials.diagrams.diagrams import parsed_levels

    options = given(context)
    options["levels"] = parsed_levels(levels or "")
    for line in choose(**options).lines():
        say(line)
    say(f"To print: {out / 'diagrams.pdf'}")
