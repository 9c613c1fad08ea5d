"""Grades as places on their scale, for kappa."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import numpy as np

from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.rating_scales import Scale
from leafgauge.measuring.summary import Grade
from leafgauge.trials.advice import Advice
from leafgauge.trials.tables.cells import folded, is_missing, mapped
from leafgauge.trials.tables.table import Table


def grade_places(
    columns: Sequence[tuple[Table, str]], order: Sequence[str]
) -> tuple[list[np.ndarray], list[str]]:
    """Each column's places, NaN where missing, and the places' names, unless the grades are numbers.

    Without an `order`, grades are whole numbers or our own.
    """
    names = list(order or get_args(Grade))
    known = list(map(folded, names))
    cells = [mapped(table.cells(name), folded) for table, name in columns]
    used = {cell for column in cells for cell in column if cell in known or not is_missing(cell)}
    places: dict[str, float] = {grade: place for place, grade in enumerate(known)}
    if not order and all(_whole(cell) is not None for cell in used):
        places, names = {cell: _whole(cell) or 0 for cell in used}, []
    for (table, name), column in zip(columns, cells, strict=True):
        if unknown := [at for at, cell in enumerate(column) if cell in used and cell not in places]:
            raise LeafgaugeError(
                Advice(
                    f"{Path(table.name).name}, row {table.rows[unknown[0]]}: the {name} "
                    f"'{column[unknown[0]][:40]}' is not one of {', '.join(known)}.",
                    "List all grades from the lowest, such as --grades R,MR,MS,S.",
                )
            )
    return [mapped(column, lambda cell: places.get(cell, np.nan), float) for column in cells], names


def _whole(cell: str) -> int | None:
    digits = cell.removesuffix(".0").removesuffix(",0")
    return int(digits) if digits.isdecimal() and len(digits) < 9 else None


def scale_places(percentages: np.ndarray, scale: Scale) -> np.ndarray:
    return np.array([scale.classes.index(scale.class_of(pct)) for pct in percentages.tolist()], float)
