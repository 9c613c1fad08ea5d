"""leafgauge pretrain"""

from pathlib import Path
from typing import Annotated

import typer

from leafgauge.cli import training_options as options
from leafgauge.cli.terminal import say


def pretrain(
    photos: Annotated[list[Path], typer.Argument(help="Folders of unlabelled photos.")],
    out: Annotated[Path, typer.Option("-o", "--out", help="The folder to write.")],
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    seed: options.Seed = 0,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
    init: options.Init = None,
    device: options.Device = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Pre-train DS-DETR on unlabelled photos (UP-DETR). Repeat the command to resume it."""
    from leafgauge.training.pretrain import pretrain as pretrain_model

    pretrain_model(
        photos,
        out,
        minutes=minutes,
        steps=steps,
        seed=seed,
        settings=options.settings(assignments, preset=preset),
        init=init,
        device=device,
        overwrite=overwrite,
        say=say,
    )
    options.conclude(f"Done. Next: leafgauge train DATA -o MODEL --method ds-detr --from {out}")
