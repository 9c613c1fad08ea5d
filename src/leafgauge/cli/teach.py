"""leafgauge teach"""

from pathlib import Path
from typing import Annotated

import typer

from leafgauge.cli.class_option import ClassOption, new_class_names
from leafgauge.cli.terminal import say
from leafgauge.core.errors import LeafgaugeError


def teach(
    data: Annotated[
        Path,
        typer.Argument(
            help="Results with strokes or corrections, labelled photos, or with --swatch just photos."
        ),
    ],
    out: Annotated[Path, typer.Option("-o", "--out", help="The model folder to write.")],
    start_from: Annotated[
        str | None,
        typer.Option("--from", help="The model to teach: by default the results' own, or general."),
    ] = None,
    swatch: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CLASS=PICTURE",
            help="A picture of only background, leaf, or one kind of lesion. May be repeated.",
        ),
    ] = None,
    classes: ClassOption = None,
    photos: Annotated[
        Path | None, typer.Option(help="Where the results' photos are, if they have moved.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the taught model in --out.")
    ] = False,
) -> None:
    """Teach a model your own idea of a lesion, in seconds, from strokes, masks or swatches."""
    from leafgauge.teaching.teach import teach as teach_model

    teach_model(
        data,
        out,
        start_from=start_from,
        swatches=_by_class(swatch or []),
        classes=new_class_names(classes),
        photos=photos,
        overwrite=overwrite,
        say=say,
    )
    say(f"The model is in {out}. Give it to `leafgauge measure --model`.")


def _by_class(swatches: list[str]) -> dict[str, list[str]]:
    pictures: dict[str, list[str]] = {}
    for swatch in swatches:
        name, _, path = (part.strip() for part in swatch.partition("="))
        if not (name and path):
            raise LeafgaugeError(f"--swatch is {swatch!r}. Write CLASS=PICTURE, as in lesion=spots.png.")
        pictures.setdefault(name, []).append(path)
    return pictures
