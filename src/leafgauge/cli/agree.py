"""`leafgauge agree`."""

from pathlib import Path
from typing import Annotated

import typer

from leafgauge.cli.table_options import DateFrom, DateOrder, ExcludeFlagged, Match, given, text_option
from leafgauge.cli.terminal import say


def agree(
    context: typer.Context,
    reference: Annotated[Path, typer.Argument(help="A CSV or Excel table, or a results folder.")],
    estimate: Annotated[Path, typer.Argument(help="The one to compare with it.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="Folder for agreement.json and the report.")],
    on: Annotated[
        list[str] | None, text_option("Pairs the rows. Repeat it for several.  [default: photo, or plot]")
    ] = None,
    estimate_on: Annotated[
        list[str] | None, text_option("Their names in the second table, if others.")
    ] = None,
    raters: Annotated[str | None, text_option("The column of each rater, such as Ann,Bo.", "LIST")] = None,
    column: Annotated[
        str | None, text_option("The values, or the trait, to compare.  [default: severity_pct]")
    ] = None,
    estimate_column: Annotated[str | None, text_option("Its name in the second table, if another.")] = None,
    grade: Annotated[str | None, text_option("The grades for kappa.  [default: grade]")] = None,
    estimate_grade: Annotated[str | None, text_option("Its name in the second table, if another.")] = None,
    grades: Annotated[
        str | None, text_option("All grades from the lowest, such as R,MR,MS,S.", "LIST")
    ] = None,
    scale: Annotated[
        str | None, text_option("Kappa of the values' classes: horsfall-barratt, cobb, or bounds.", "SCALE")
    ] = None,
    exclude_flagged: ExcludeFlagged = False,
    match: Match = None,
    date_from: DateFrom = None,
    date_order: DateOrder = None,
    encoding: Annotated[str | None, text_option("Of the first table, such as cp1252.", "NAME")] = None,
    estimate_encoding: Annotated[str | None, text_option("Of the second table.", "NAME")] = None,
    sheet: Annotated[str | None, text_option("The first table's sheet in its workbook.", "NAME")] = None,
    estimate_sheet: Annotated[str | None, text_option("The second table's.", "NAME")] = None,
) -> None:
    """Say how well two tables agree, such as a rater's and ours."""
    from leafgauge.trials.agreement.agree import agree as compare

    for line in compare(**given(context)).lines():
        say(line)
    say(f"Report: {out / 'report.html'}")
