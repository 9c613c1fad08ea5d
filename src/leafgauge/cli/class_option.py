"""`--class OLD=NEW`, for the commands that read labels."""

from typing import Annotated

import typer

from leafgauge.core.errors import LeafgaugeError

ClassOption = Annotated[
    list[str] | None,
    typer.Option(
        "--class",
        metavar="OLD=NEW",
        help="Read a class or a mask value as leaf, background, ignore or a kind of lesion. May be repeated.",
    ),
]


def new_class_names(assignments: list[str] | None) -> dict[str, str]:
    names: dict[str, str] = {}
    for assignment in assignments or []:
        old, _, new = (part.strip() for part in assignment.rpartition("="))
        if not (old and new):
            raise LeafgaugeError(f"--class is {assignment!r}. Write OLD=NEW, as in Blatt=leaf.")
        if names.setdefault(old, new) != new:
            raise LeafgaugeError(f"--class gives {old!r} two new names. Keep one.")
    return names
