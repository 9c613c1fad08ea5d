"""A study's figures as Markdown."""

from collections.abc import Mapping
from typing import Any


def markdown_table(
    first: str, columns: Mapping[str, list[str]], rows: Mapping[str, Mapping[str, Any] | None]
) -> str:
    """Build a table. `columns` lists the figures under each heading, and a row of None has not been run."""
    lines = [[first, *columns], ["---"] * (1 + len(columns))]
    for label, figures in rows.items():
        if figures is None:
            lines.append([label, "not run", *[""] * (len(columns) - 1)])
        else:
            lines.append(
                [label, *(" / ".join(_text(figures.get(key)) for key in keys) for keys in columns.values())]
            )
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def _text(value: float | str | None) -> str:
    if value is None:
        return "missing"
    if isinstance(value, str):
        return value
    return f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
