"""leafgauge train"""

from pathlib import Path
from typing import Annotated

import typer

from leafgauge.cli import training_options as options
from leafgauge.cli.class_option import ClassOption, new_class_names
from leafgauge.cli.terminal import say


def train(
    data: Annotated[Path, typer.Argument(help="Labelled photos: masks, COCO, LabelMe, YOLO, CVAT and more.")],
    out: Annotated[Path, typer.Option("-o", "--out", help="The model folder to write.")],
    method: Annotated[
        str | None, typer.Option(help="swift (the default, or that of --from), ds-detr, rdm, or a baseline.")
    ] = None,
    kind: Annotated[str | None, typer.Option(help="leaf or canopy; by default the labels decide.")] = None,
    start_from: Annotated[
        str | None, typer.Option("--from", help="A model to fine-tune, or a folder that pretrain wrote.")
    ] = None,
    classes: ClassOption = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    seed: options.Seed = 0,
    preset: options.Preset = None,
    copy_paste: Annotated[bool | None, typer.Option(help="ds-detr: copy-paste augmentation.")] = None,
    smca: Annotated[bool | None, typer.Option(help="ds-detr: Gaussian prior on cross-attention.")] = None,
    irpe: Annotated[bool | None, typer.Option(help="ds-detr: relative position in the encoder.")] = None,
    multi_scale: Annotated[bool | None, typer.Option(help="ds-detr: features at three scales.")] = None,
    segmenter: Annotated[str | None, typer.Option(help="rdm: dcfm, gconet or gconet-plus.")] = None,
    classifier: Annotated[str | None, typer.Option(help="rdm: a timm name, or catboost.")] = None,
    augmentation: Annotated[bool | None, typer.Option(help="rdm: the six fixed augmentations.")] = None,
    balancing: Annotated[
        bool | None, typer.Option(help="rdm: as many tiles without lesions as with.")
    ] = None,
    assignments: options.Assignments = None,
    init: options.Init = None,
    teacher: Annotated[str | None, typer.Option(help="swift: a larger swift model to learn from.")] = None,
    about: Annotated[Path | None, typer.Option(help="TOML with the card's crop, data and limits.")] = None,
    device: options.Device = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Train a model on your labelled photos. Repeat the command to resume it."""
    from leafgauge.training.train import train as train_model

    settings = options.settings(
        assignments,
        preset=preset,
        copy_paste=copy_paste,
        smca=smca,
        irpe=irpe,
        multi_scale=multi_scale,
        segmenter=segmenter,
        classifier=classifier,
        augmentation=augmentation,
        balancing=balancing,
    )
    model = train_model(
        data,
        out,
        method=method,
        kind=kind,
        classes=new_class_names(classes),
        start_from=start_from,
        minutes=minutes,
        steps=steps,
        seed=seed,
        settings=settings,
        init=init,
        teacher=teacher,
        about=about,
        device=device,
        overwrite=overwrite,
        say=say,
    )
    options.conclude(
        f"On the validation photos: {model.config.accuracy_line}.",
        f"The model is in {out}; its README.md has the details.",
    )
