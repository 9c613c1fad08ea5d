"""Options of the commands that read users' tables."""

from typing import Annotated, Any

import typer


def text_option(help_text: str, metavar: str = "COLUMN") -> Any:
    return typer.Option(help=help_text, metavar=metavar)


Match = Annotated[str | None, text_option("Find photos' plots in only this way.", "photo|code|name|folder")]
DateFrom = Annotated[str | None, text_option("Take dates only from here.", "fieldbook|name|exif|none")]
DateOrder = Annotated[str | None, text_option("How to read a date such as 04/05/2026.", "dmy|mdy|ymd")]
ExcludeFlagged = Annotated[
    bool,
    typer.Option(
        "--exclude-flagged", help="Leave out rows with a flag other than cut_by_edge and leaves_touching."
    ),
]
ResultsEncoding = Annotated[
    str | None,
    text_option("Of the results' tables, if a spreadsheet saved them in another than UTF-8.", "NAME"),
]


def given(context: typer.Context) -> dict[str, Any]:
    """A command's parameters that have a value. They are named as in Python."""
    return {name: value for name, value in context.params.items() if value is not None}
