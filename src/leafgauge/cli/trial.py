"""`leafgauge trial`."""

from pathlib import Path
from typing import Annotated

import typer

from leafgauge.cli.table_options import (
    DateFrom,
    DateOrder,
    ExcludeFlagged,
    Match,
    ResultsEncoding,
    given,
    text_option,
)
from leafgauge.cli.terminal import say


def trial(
    context: typer.Context,
    results: Annotated[
        list[Path],
        typer.Argument(help="Folders that 'leafgauge measure' wrote, or one table of visual scores."),
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="Folder for the tables, figures and report.")],
    fieldbook: Annotated[Path | None, typer.Option(help="Table of the plots. Scores need none.")] = None,
    by: Annotated[
        list[str] | None, text_option("What to compare, such as variety. Repeat it to combine.")
    ] = None,
    block: Annotated[
        list[str] | None, text_option("Adjust means for blocks. Repeat it to nest them.")
    ] = None,
    site: Annotated[str | None, text_option("Keeps the plots, blocks and dates of sites apart.")] = None,
    plot: Annotated[
        str | None, text_option("The plots' ids.  [default: the column that the photos fit]")
    ] = None,
    row: Annotated[str | None, text_option("For the field map.  [default: row]")] = None,
    column: Annotated[str | None, text_option("For the field map.  [default: column, col, range]")] = None,
    match: Match = None,
    match_case: Annotated[bool, typer.Option("--match-case", help="Treatments Rr and rr differ.")] = False,
    exact_names: Annotated[
        bool, typer.Option("--exact-names", help="No treatment's name is a typo.")
    ] = False,
    date: Annotated[str | None, text_option("The dates, or days' numbers.  [default: date]")] = None,
    date_from: DateFrom = None,
    date_order: DateOrder = None,
    visit_days: Annotated[int, typer.Option(help="How many days one assessment took.")] = 1,
    value: Annotated[
        str | None, text_option("What to analyse, such as rust_pct, or a trait of the scores.")
    ] = None,
    incidence_above: Annotated[float, typer.Option(help="A leaf is diseased above this percentage.")] = 0.0,
    scale: Annotated[
        str | None,
        text_option("Of the severity index: horsfall-barratt, cobb, or bounds: 1,5,25,50.", "SCALE"),
    ] = None,
    exclude_flagged: ExcludeFlagged = False,
    mix_models: Annotated[
        bool, typer.Option("--mix-models", help="Allow results of different models or versions.")
    ] = False,
    encoding: Annotated[
        str | None, text_option("Of the field book or scores, such as cp1252.", "NAME")
    ] = None,
    results_encoding: ResultsEncoding = None,
    sheet: Annotated[str | None, text_option("The sheet with the field book or scores.", "NAME")] = None,
) -> None:
    """Rank a trial's treatments, from photos' results or visual scores."""
    from leafgauge.trials.analysis.trial import trial as analyse

    for line in analyse(**given(context)).lines():
        say(line)
    say(f"Report: {out / 'report.html'}")
