"""leafgauge ablate"""

from pathlib import Path
from typing import Annotated

import typer

from leafgauge.cli import training_options as options
from leafgauge.cli.class_option import ClassOption, new_class_names
from leafgauge.cli.terminal import say
from leafgauge.core.errors import LeafgaugeError


def ablate(
    data: Annotated[Path, typer.Argument(help="Labelled photos, with train/ and val/.")],
    unlabelled: Annotated[list[Path], typer.Option(help="Photos to pre-train on; may be repeated.")],
    out: Annotated[Path, typer.Option("-o", "--out", help="Folder for the models, table and plot.")],
    frozen: Annotated[
        bool,
        typer.Option("--frozen", help="Small transformers on a frozen backbone, which a laptop can train."),
    ] = False,
    minutes: Annotated[float | None, typer.Option(help="Budget of each row; by default 30.")] = None,
    pretrain_minutes: Annotated[float | None, typer.Option(help="By default, as --minutes.")] = None,
    steps: Annotated[int | None, typer.Option(help="End a run after this many steps, if sooner.")] = None,
    jobs: Annotated[int, typer.Option(min=1, max=8, help="Rows to train at once, on a large GPU.")] = 1,
    classes: ClassOption = None,
    seed: options.Seed = 0,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
) -> None:
    """Run DS-DETR's ablation. Repeat the command to resume it."""
    from leafgauge.studies.ablation import Ablation
    from leafgauge.studies.frozen_ablation import DEFAULT_STEPS, FrozenAblation

    given = (options.settings(assignments, preset=preset), new_class_names(classes))
    study: Ablation | FrozenAblation
    if frozen:
        if minutes is not None or pretrain_minutes is not None:
            raise LeafgaugeError("--frozen gives every row the same steps. Give --steps, not minutes.")
        study = FrozenAblation(
            data, tuple(unlabelled), out, DEFAULT_STEPS if steps is None else steps, seed, *given
        )
    else:
        minutes = 30.0 if minutes is None else minutes
        pretrain_minutes = minutes if pretrain_minutes is None else pretrain_minutes
        study = Ablation(data, tuple(unlabelled), out, minutes, pretrain_minutes, steps, seed, *given)
    for line in study.run(jobs, say).splitlines():
        say(line)
    say(f"The table, the plot and every row's weights are in {out}.")
