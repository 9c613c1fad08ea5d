"""Which of a field book's columns holds the ids that the photos are named after."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from leafgauge.core.errors import LeafgaugeError
from leafgauge.trials.advice import Advice, column_choices
from leafgauge.trials.column_names import PLOT_COLUMNS, UNIQUE_IDS, headers_among, is_among
from leafgauge.trials.measured import Measured
from leafgauge.trials.observations.path_ids import APP_TIMESTAMP, PathReader
from leafgauge.trials.options import TrialOptions
from leafgauge.trials.photo_names import photo_key
from leafgauge.trials.tables.cells import header_key
from leafgauge.trials.tables.table import Table

_MOST_SAMPLES = 20_000  # This many, evenly spread, are evidence enough.
_NEARLY_ALL = 0.9

Reading = dict[int, set[int]]  # Each sample leads to these rows.


def finest_column(table: Table, columns: Sequence[str]) -> str:
    """Plot numbers may repeat between fields, where ids don't."""
    return max(columns, key=lambda name: len(set(table.names(name)) - {""}))


def plot_column(table: Table, measured: Measured, options: TrialOptions) -> str:
    """The one that explains most photos. Two that would give a photo to different plots are refused."""
    columns = headers_among(table, PLOT_COLUMNS)
    step = len(measured.sample_photo) // _MOST_SAMPLES + 1
    names, codes = measured.names[measured.sample_photo[::step]], measured.sample_code[::step]
    from_app = any(map(APP_TIMESTAMP.search, names))
    if from_app:
        columns += _other_ids(table, columns)
    listed = options.match in (None, "photo") and any(table.names("photo")) and not from_app
    if listed or len(columns) == 1:
        return columns[0]
    readings = {name: _reading(table, name, names, codes, measured.roots, options) for name in columns}
    best = max(columns, key=lambda name: len(readings[name]))
    if from_app:  # The app names photos after the field's unique id, which its exports have first.
        fullest = [name for name in columns if len(readings[name]) == len(readings[best])]
        unique = [name for name in fullest if is_among(name, UNIQUE_IDS) or not is_among(name, PLOT_COLUMNS)]
        if len(unique) == 1 or table.headers[0] in unique:
            return min(unique, key=table.headers.index)
    # A few photos more are luck where many photos and many plots are left over.
    reached = set().union(*{frozenset(rows) for rows in readings[best].values()})
    convincing = (
        max(len(readings[best]) / max(len(names), 1), len(reached) / max(len(table), 1)) >= _NEARLY_ALL
    )
    for rival, reading in readings.items():
        disputed = [at for at, rows in reading.items() if rows.isdisjoint(readings[best].get(at, rows))]
        if disputed and not (convincing and reading.keys() < readings[best].keys()):
            one, other = (table.rows[min(readings[name][disputed[0]])] for name in (best, rival))
            raise LeafgaugeError(
                Advice(
                    f"{table.name}: {names[disputed[0]]} is of row {one} by the column {best}, and of row "
                    f"{other} by {rival}. Say which the photos are named after.",
                    f"Give --plot '{best}' or --plot '{rival}'.",
                    column_choices("They are named after {}", "plot", [best, rival]),
                )
            )
    return best


def _other_ids(table: Table, known: list[str]) -> list[str]:
    """The app lets any column be the unique id."""
    plots = len(set(table.names(finest_column(table, known))) - {""})
    return [
        name
        for at, name in enumerate(table.headers)
        if name not in known
        and (not at or header_key(name).endswith(("id", "barcode")))
        and table.headers.count(name) == 1
        and len(set(table.names(name)) - {""}) >= plots
    ]


def _reading(
    table: Table, column: str, names: np.ndarray, codes: np.ndarray, roots: int, options: TrialOptions
) -> Reading:
    ids = table.names(column).tolist()
    sites = table.names(options.site).tolist() if options.site else [""] * len(ids)
    rows = defaultdict(set)
    for row, name in enumerate(ids):
        rows[name.casefold()].add(row)
    plots = [(site, name) for site, name in dict.fromkeys(zip(sites, ids, strict=True)) if name]
    paths, reading = PathReader(plots, options.match, roots), {}
    for at, (name, code) in enumerate(zip(names, codes, strict=True)):
        coded = options.match in (None, "code") and code.casefold() in paths.plots
        if found := [code.casefold()] if coded else paths.read(photo_key(name))[1]:
            reading[at] = (
                rows[found[0]].union(*map(rows.__getitem__, found[1:])) if found[1:] else rows[found[0]]
            )
    return reading
