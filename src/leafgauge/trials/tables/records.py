"""A working sheet as plain records, each with its id."""

import re
from collections.abc import Sequence

from leafgauge.trials.tables.cells import mapped
from leafgauge.trials.tables.summaries import without_summaries
from leafgauge.trials.tables.table import Table

_FLOAT_ID = re.compile(r"\s*(\d+\.0)?\s*")


def as_records(table: Table, id_columns: Sequence[str]) -> Table:
    """Drop a sheet's summary rows and tidy its ids. The table must have one of `id_columns`."""
    for name in id_columns:
        table = table.grouped_by(name)
    table = without_summaries(table, table.find(*id_columns) or id_columns[0])
    for at, cells in enumerate(table.columns):
        # pandas writes the id 7 as 7.0 once its column has a gap.
        if table.keeping([at]).find(*id_columns) and all(map(_FLOAT_ID.fullmatch, cells)):
            table.columns[at] = mapped(cells, lambda cell: cell.strip().removesuffix(".0"))
    return table
