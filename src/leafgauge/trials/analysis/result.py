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
    """One place in a trial's ranking: a treatment, or a plot if `by` was not given.

    A figure that can't be estimated is None.

    Attributes:
        name: The treatment's or the plot's name.
        rank: Its place, where 1 has the least disease.
        mean: Its mean of `Trial.ranked_on`, adjusted for any blocks and sites.
        se: The mean's standard error.
        ci_low: The lower end of the mean's 95 % confidence interval.
        ci_high: The upper end of that interval.
        plots: How many plots the mean rests on.
        note: Why a figure is missing.
        tukey_group: Treatments that share a letter don't differ at the 5 % level, by Tukey's test.

    Example:
        >>> best = trial("results", "fieldbook.csv", by="variety").ranking[0]
        >>> best.name, best.mean, best.se
    """

    name: str
    rank: int | None
    mean: float | None
    se: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    plots: int = 1
    note: str = ""
    tukey_group: str = ""


@dataclass(frozen=True)
class Trial:
    """The analysis that `trial` returns.

    Attributes:
        ranked_on: What is ranked: `audpc`, `audpc_relative`, or for a single assessment the measured column.
        ranking: The treatments, from the least diseased.
        anova: The test of whether treatments differ.
        notes: What a reader of the ranking must know.
        methods: A paragraph for a paper's methods section.
        tables: The tables of `to_pandas`, by name.
        plot_column: The field book's column from which the tables' `plot` is taken.

    Example:
        >>> result = trial("results", "fieldbook.csv", by="variety", block="rep")
        >>> result.anova.p, [entry.name for entry in result.ranking]
    """

    ranked_on: str
    ranking: tuple[Ranked, ...] = field(repr=False)
    anova: Anova
    notes: tuple[str, ...]
    methods: str = field(repr=False)
    tables: dict[str, pd.DataFrame] = field(repr=False, compare=False)
    plot_column: str = "plot"

    def to_pandas(self, table: str = "plots") -> pd.DataFrame:
        """Return one of the trial's tables as a data frame.

        Args:
            table: `plots`, `progress`, `ranking`, `left_out`, or `means` if `by` was given.

        Returns:
            The table, with the columns of the CSV file of that name.

        Example:
            >>> result.to_pandas("ranking").head()
        """
        return chosen_table(self.tables, table)

    def lines(self) -> list[str]:
        """Return the summary that the command prints, line by line."""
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
