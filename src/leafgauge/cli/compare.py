"""leafgauge compare"""

from pathlib import Path
from typing import Annotated

import typer

from leafgauge.cli import training_options as options
from leafgauge.cli.class_option import ClassOption, new_class_names
from leafgauge.cli.terminal import say


def compare(
    data: Annotated[Path, typer.Argument(help="Labelled photos, with train/, and val/ or test/.")],
    out: Annotated[Path, typer.Option("-o", "--out", help="Folder for the models and tables.")],
    minutes: Annotated[float, typer.Option(help="Budget of each row.")] = 10,
    steps: Annotated[int | None, typer.Option(help="End a row after this many steps, if sooner.")] = None,
    rows: Annotated[
        list[str] | None,
        typer.Option(
            "--row",
            help="Only this row, such as rdm, or table, such as classifiers; may be repeated.",
        ),
    ] = None,
    collect: Annotated[
        bool, typer.Option("--collect", help="Train nothing; tabulate the rows that are done.")
    ] = False,
    frozen_tiles: Annotated[
        int | None,
        typer.Option(min=2, help="Freeze the classifiers, and train only their heads, on this many tiles."),
    ] = None,
    jobs: Annotated[int, typer.Option(min=1, max=32, help="Rows to train at once, on a large GPU.")] = 1,
    classes: ClassOption = None,
    seed: options.Seed = 0,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
) -> None:
    """Compare RDM's networks with swift and the baselines. Repeat the command to resume it."""
    from leafgauge.studies.comparison import Comparison, chosen_rows

    settings = options.settings(assignments, preset=preset)
    study = Comparison(data, out, minutes, steps, seed, settings, new_class_names(classes), frozen_tiles)
    for line in study.run([] if collect else chosen_rows(rows or []), jobs, say).splitlines():
        say(line)
    say(f"The tables and the segmenters' models are in {out}.")
