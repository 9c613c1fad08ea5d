"""Which columns pair the rows of two tables."""

from dataclasses import dataclass, replace
from itertools import product

from leafgauge.core.errors import LeafgaugeError
from leafgauge.trials.advice import Advice, Choice, flag_of
from leafgauge.trials.column_names import (
    BLOCK_COLUMNS,
    PLOT_COLUMNS,
    SITE_COLUMNS,
    TREATMENT_COLUMNS,
    UNIQUE_IDS,
    headers_among,
    is_among,
)
from leafgauge.trials.spellings import plain_name
from leafgauge.trials.tables.cells import header_key, mapped
from leafgauge.trials.tables.table import Table

_BOOKS_PLOT = "fieldbook_plot"  # A trial's tables use this name when their `plot` is from another column.


@dataclass(frozen=True)
class _Join:
    columns: tuple[str, str]
    links: set[tuple[int, int]]  # Each shared id links its first rows in the two tables.
    whole: bool  # This says whether all of one table's ids are shared.
    numbers: bool  # This says whether the shared ids are numbers.
    contradicted: str = ""  # This names a column, such as variety, in which the paired rows differ.
    confirmed: bool = False  # This says whether the paired rows agree in such a column.

    def rows(self, side: int) -> set[int]:
        return {link[side] for link in self.links}

    @property
    def same_name(self) -> bool:
        first, second = (header_key(name.removeprefix("fieldbook_")) for name in self.columns)
        return first == second


def default_keys(first: Table, second: Table) -> list[tuple[str, str]]:
    """`photo`, or else the plots' ids, with whatever both tables have to tell that one's rows apart."""

    def shared(*names: str) -> list[tuple[str, str]]:
        return [(name, name) for name in names if first.find(name) and second.find(name)]

    if shared("photo") or not (first.find(*PLOT_COLUMNS) and second.find(*PLOT_COLUMNS)):
        return [("photo", "photo"), *shared("leaf")]
    sites = [_site_column(first), _site_column(second)]
    by_site = shared("site") or ([(sites[0], sites[1])] if sites[0] and sites[1] else [])
    return [
        plot_keys(first, second, options=("on", "estimate_on")),
        *shared("leaf", "date"),
        *by_site,
    ]


def site_column(table: Table, plot: str) -> str | None:
    """One that tells apart plots of the same id."""
    ids = table.names(plot).tolist()
    plots = {
        name: len(set(zip(ids, table.names(name), strict=True)))
        for name in headers_among(table, SITE_COLUMNS)
    }
    return next((name for name, count in plots.items() if count > len(set(ids))), None)


def _site_column(table: Table) -> str | None:
    return site_column(table, table.find(*PLOT_COLUMNS) or "plot")


def plot_keys(
    first: Table, second: Table, ours: str | None = None, options: tuple[str, ...] = ("plot",)
) -> tuple[str, str]:
    """Choose the two tables' columns of plot ids, by which join the tables bear out.

    `options` are the keywords with which a user names the two columns, or the first alone.
    """

    def refusal(problem: str, hint: str, *joins: _Join) -> LeafgaugeError:
        named = [dict(zip(options, join.columns, strict=False)) for join in joins]
        flags = (" ".join(f"{flag_of(option)} '{name}'" for option, name in each.items()) for each in named)
        labels = (f"Pair them by {' and '.join(dict.fromkeys(join.columns))}" for join in joins)
        return LeafgaugeError(Advice(problem, f"{hint} {' or '.join(flags)}.", map(Choice, labels, named)))

    if ours and second.find(ours):
        return ours, ours
    pairs = list(product([ours] if ours else _id_columns(first), _id_columns(second)))
    joins = [join for columns in pairs if (join := _join(first, second, columns)).links]
    if not joins:
        return pairs[0]
    most = max(joins, key=lambda join: len(join.links))
    fitting = [join for join in joins if not join.contradicted]
    if not fitting or (most.contradicted and not any(join.confirmed for join in fitting)):
        raise refusal(
            f"Paired by {' and '.join(dict.fromkeys(most.columns))}, the rows of {first.name} and "
            f"{second.name} differ in {most.contradicted}, so they seem to number plots differently.",
            "If the ids are right, give",
            most,
        )
    # Where both tables have the same several columns of ids, each means the same in both.
    if sum(join.same_name for join in joins) > 1:
        fitting = [join for join in fitting if join.same_name] or fitting
    best = max(fitting, key=lambda join: (len(join.links), join.same_name))
    for rival in fitting:
        outdone = any(rival.rows(side) < best.rows(side) for side in (0, 1))
        if not (rival.links <= best.links or (outdone and (best.whole or best.same_name))):
            problem = f"{first.name} and {second.name} can be paired in two ways that differ."
            raise refusal(problem, "Choose with", best, rival)
    unlike = is_among(best.columns[0], UNIQUE_IDS) != is_among(best.columns[1], UNIQUE_IDS)
    if unlike and best.numbers and len(pairs) == 1 and not (ours or best.confirmed):
        raise refusal(
            f"{first.name} has numbers in {best.columns[0]} and {second.name} in {best.columns[1]}, which "
            "may match by chance.",
            "If they are the same ids, give",
            best,
        )
    return best.columns


def _id_columns(table: Table) -> list[str]:
    columns = headers_among(table, (*PLOT_COLUMNS, _BOOKS_PLOT))
    if table.find(_BOOKS_PLOT) and any(
        (table.names(name) == table.names("plot")).all() for name in columns[1:]
    ):
        return columns[1:]  # `plot` only repeats the column that it is from.
    return columns


def _join(first: Table, second: Table, columns: tuple[str, str]) -> _Join:
    ours, theirs = (
        {name.casefold(): row for row, name in reversed(list(enumerate(table.names(column)))) if name}
        for table, column in zip((first, second), columns, strict=True)
    )
    links = {(row, theirs[name]) for name, row in ours.items() if name in theirs}
    join = _Join(
        columns,
        links,
        whole=len(links) == min(len(ours), len(theirs)),
        numbers=all(map(str.isdigit, ours.keys() & theirs.keys())),
    )
    for name in ("year", "location"):  # Plots are numbered anew in each.
        here, there = (set(mapped(table.names(name), plain_name)) - {""} for table in (first, second))
        if len(here) == len(there) == 1 and here != there:
            return replace(join, contradicted=name)
    # Ids can repeat between sites, so an id's first row is no evidence.
    if _site_column(first) or _site_column(second):
        return join
    for name in (*TREATMENT_COLUMNS, *BLOCK_COLUMNS, "row", "column"):
        one, other = (mapped(table.names(name), plain_name) for table in (first, second))
        both = (set(one) & set(other)) - {""}
        same = [one[a] == other[b] for a, b in links if one[a] in both and other[b] in both]
        if same.count(False) > max(1, len(same) / 10):  # A few mismatches may be typing slips.
            return replace(join, contradicted=name)
        join = replace(join, confirmed=join.confirmed or (sum(same) > 2 and len(both) > 1))
    return join
