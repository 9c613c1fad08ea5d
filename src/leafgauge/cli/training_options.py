"""Options that the training commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from leafgauge.cli.terminal import say
from leafgauge.core.errors import LeafgaugeError

Minutes = Annotated[float | None, typer.Option(help="Wall-clock budget; the schedule fits itself into it.")]
Steps = Annotated[int | None, typer.Option(help="Budget in steps, which makes a run repeatable.")]
Seed = Annotated[int, typer.Option(help="Seed of all random choices.")]
Preset = Annotated[str | None, typer.Option(help="ds-detr and rdm: laptop (the default) or paper.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting; may be repeated.")
]
Init = Annotated[Path | None, typer.Option(help="A file of published weights to start from.")]
Device = Annotated[str | None, typer.Option(help="cpu or cuda; by default a GPU if there is one.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what an earlier run wrote there.")]


def conclude(*lines: str) -> None:
    """Under torchrun, only the first process talks."""
    from leafgauge.training.distributed import World

    if World.launched().is_main:
        for line in lines:
            say(line)


def settings(assignments: list[str] | None, **flags: Any) -> dict[str, Any]:
    chosen = {name: value for name, value in flags.items() if value is not None}
    for assignment in assignments or ():
        name, equals, text = assignment.partition("=")
        if not equals:
            raise LeafgaugeError(f"--set takes NAME=VALUE, not '{assignment}'.")
        try:
            value = json.loads(text)
        except ValueError:
            value = text  # A name needs no quotes.
        chosen[name.strip().replace("-", "_")] = value
    return chosen
