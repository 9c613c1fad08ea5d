"""Means and totals that a working sheet has between and below its rows, and that are no rows of it."""

import re
from dataclasses import replace

import numpy as np

from leafgauge.trials.tables.cells import folded, header_key, is_number, mapped
from leafgauge.trials.tables.table import Table

_PLAIN = r"(means?|averages?|medians?|(sub)?totals?|summary|anova|standard (deviation|error)|[fp].value)"
_SHORT = r"(avg|sum|lsd|hsd|cv|sd|sem?|sed|min|max|std?\.? ?(dev|err)\w*)"
# Such as "Means", "Treatment means", "Rep 1 total" and "LSD (5 %)", but no id such as SD-12 or Max 3.
_SUMMARY = re.compile(
    rf"((.*[a-z].* )?{_PLAIN}|{_SHORT})\.?( ?[(:%].*| (of|by|per|for) .*| ?0[.,]0[15]| [15] ?%)?"
)


def without_summaries(table: Table, id_column: str) -> Table:
    """Empty rows between blocks of plots end nothing."""
    ids = mapped(table.cells(id_column), folded)
    is_summary = mapped(ids, lambda cell: bool(_SUMMARY.fullmatch(cell)), bool)
    # Among ids without digits, SE may be a plot like SW, and no standard error.
    if not any(re.search(r"\d", name) for name in ids[~is_summary]):
        is_summary &= mapped(ids, lambda cell: not re.fullmatch(_SHORT, cell), bool)
    if 2 * is_summary.sum() > len(ids):  # If most rows look like summaries, those words are the ids.
        return table
    after_gap = np.diff(table.rows, prepend=table.rows[:1]) > 1
    starts = np.flatnonzero(after_gap | is_summary | np.r_[False, is_summary][:-1]).tolist()
    starts = [start for start in starts if start]
    dropped = is_summary.copy()
    if starts:
        _mark_other_tables(table, header_key(id_column), ids, starts, dropped)
    return replace(table.where(~dropped), summary_rows=tuple(table.rows[dropped].tolist()))


def _mark_other_tables(
    table: Table, id_key: str, ids: np.ndarray, starts: list[int], dropped: np.ndarray
) -> None:
    top = ids[: starts[0]]
    shapes, headers = set(map(_shape, top)), set(map(header_key, table.headers))
    columns = [set(map(folded, column[: starts[0]])) for column in table.columns]
    others = [cells for cells in columns if cells != set(top)]
    titled = False
    for start, stop in zip(starts, [*starts[1:], len(ids)], strict=True):
        cells = [cell for column in table.columns if (cell := folded(column[start]))]
        wordy = not any(map(is_number, cells)) and not (
            re.search(r"\d", ids[start]) and _shape(ids[start]) in shapes
        )
        naming = wordy and any(_SUMMARY.fullmatch(cell) or header_key(cell) in headers for cell in cells)
        if naming and cells[1:] and header_key(ids[start]) in headers - {id_key}:
            dropped[start:] = True  # Another table's header starts here, such as "Treatment, Mean".
            return
        titled = titled or (naming and not cells[1:])
        here = set(ids[start + (naming or (wordy and not cells[1:])) : stop]) - {""}
        unlike = shapes.isdisjoint(map(_shape, here))
        # A table of means has treatments where the ids should be.
        levels = any(here <= cells for cells in others)
        if here and titled + unlike + levels >= 2:
            dropped[start:stop] = True
        elif here and not naming:
            titled = False


def _shape(name: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", name))
