"""`leafgauge convert`."""

from pathlib import Path
from typing import Annotated

import typer

from leafgauge.cli.class_option import ClassOption, new_class_names
from leafgauge.cli.terminal import progress_bar, say


def convert(
    data: Annotated[Path, typer.Argument(help="Labelled photos: masks, COCO, LabelMe, YOLO, CVAT and more.")],
    to: Annotated[str, typer.Option(metavar="FORMAT", help="masks, coco, labelme or yolo.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="Folder for the converted set.")],
    classes: ClassOption = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an earlier conversion, even if it was edited.")
    ] = False,
) -> None:
    """Write labelled photos in another label format."""
    from leafgauge.labels.convert import convert as write

    with progress_bar("Converting") as progress:
        conversion = write(
            data, out, to=to, classes=new_class_names(classes), overwrite=overwrite, progress=progress
        )
    for line in conversion.lines():
        say(line)
    if conversion.failed:
        raise typer.Exit(1)
