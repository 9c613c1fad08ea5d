"""Frames for users: as copies, and as CSV files that a spreadsheet opens safely."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import replacing
from leafgauge.core.spreadsheets import escape_cell
from leafgauge.trials.tables.cells import mapped


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    texts = {
        name: mapped(values.fillna(""), escape_cell)
        for name, values in frame.items()
        if values.dtype.kind not in "fiu"
    }
    safe = frame.round(6)
    for name, cells in texts.items():
        safe[name] = cells
    with replacing(path) as partial:
        safe.rename(columns=escape_cell).to_csv(partial, index=False, lineterminator="\n", encoding="utf-8")


def chosen_table(tables: Mapping[str, pd.DataFrame], name: str) -> pd.DataFrame:
    if name not in tables:
        raise LeafgaugeError(f"There is no table '{name}'. There are {', '.join(tables)}.")
    return tables[name].copy()
