"""What `leafgauge.trial` returns."""

from dataclasses import dataclass, field

import pandas as pd

from leafgauge.trials.analysis.means import Anova
from leafgauge.trials.analysis.wording import left_out_counts
from leafgauge.trials.measure_names import measure_name
from leafgauge.trials.tables.writer import chosen_table

_LINES = 10


@dataclass(frozen=True)
class Ranked:
    """A treatment, or without `by` a plot. What can't be estimated is None, and `note` says why."""

    name: str
    rank: int | None  # 1 has the least disease
    mean: float | None
    se: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    plots: int = 1
    note: str = ""
    tukey_group: str = ""  # treatments that share a letter don't differ at 5 %


@dataclass(frozen=True)
class Trial:
    ranked_on: str  # audpc, audpc_relative, or for a single assessment the measured column
    ranking: tuple[Ranked, ...] = field(repr=False)
    anova: Anova
    notes: tuple[str, ...]  # what a reader of the ranking must know
    methods: str = field(repr=False)  # a paragraph for a paper
    tables: dict[str, pd.DataFrame] = field(repr=False, compare=False)
    plot_column: str = "plot"  # the field book's, from which the tables' `plot` is

    def to_pandas(self, table: str = "plots") -> pd.DataFrame:
        """`plots`, `progress`, `ranking`, `left_out`, and with `by` also `means`."""
        return chosen_table(self.tables, table)

    def lines(self) -> list[str]:
        """A summary for the terminal."""
        ranked = [entry for entry in self.ranking if entry.mean is not None]
        name = measure_name(self.ranked_on)
        lines = [f"Ranking by {name}, from the least disease:" if ranked else "Nothing can be ranked."]
        width = max((len(entry.name) for entry in ranked[:_LINES]), default=0)
        for entry in ranked[:_LINES]:
            error = "" if entry.se is None else f"  SE {entry.se:.3f}"
            letters = entry.tukey_group and f"  {entry.tukey_group}"
            lines.append(f"{entry.rank:>4}  {entry.name:<{width}}  {entry.mean:9.3f}{error}{letters}")
        lines += [f"      and {len(ranked) - _LINES:,} more"] if ranked[_LINES:] else []
        lines += [] if self.anova.lsd is None else [f"LSD (5 %): {self.anova.lsd:.3f}"]
        if self.anova.hsd is not None:
            lines.append(f"Tukey's HSD (5 %): {self.anova.hsd:.3f}. Means that share a letter do not differ.")
        left_out = self.tables["left_out"]
        if len(left_out):
            lines.append(f"Not counted: {'; '.join(left_out_counts(left_out))}. All are in left_out.csv.")
            shown = left_out.groupby("what", sort=False).head(3).to_numpy().tolist()
            lines += [f"  {what}: {name} ({reason})" for what, name, reason in shown]
        return [*lines, *self.notes]
