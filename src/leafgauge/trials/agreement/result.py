"""What `leafgauge.agree` returns."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pandas as pd

from leafgauge.core.version import __version__
from leafgauge.core.words import count_of
from leafgauge.scoring.agreement import FullAgreement
from leafgauge.trials.agreement.paired_values import Pairs
from leafgauge.trials.measure_names import measure_name
from leafgauge.trials.stored_tables import measuring_sentences
from leafgauge.trials.tables.writer import chosen_table


@dataclass(frozen=True, kw_only=True)
class TableAgreement(FullAgreement):
    """The figures that `agree` returns. One that can't be computed is None.

    Attributes:
        n: How many pairs of values were compared.
        ccc: Lin's concordance correlation coefficient.
        ccc_low: The lower end of its 95 % confidence interval.
        ccc_high: The upper end of that interval.
        r: Pearson's correlation.
        bias: The mean of estimate minus reference.
        mae: The mean absolute difference.
        limit_low: Bland and Altman's lower 95 % limit of agreement.
        limit_high: Their upper limit.
        kappa: Cohen's kappa of the grades, with quadratic weights.
        kappa_n: How many pairs of grades it rests on.
        flagged: How many pairs count although they are flagged.
        left_out: How many rows were left out.
        notes: What a reader of the figures must know.
        methods: A paragraph for a paper's methods section.
        tables: The tables of `to_pandas`, by name.
        raters: Each rater's own figures, if there are several raters.

    Example:
        >>> result = agree("results", "scores.csv", raters=["Ann", "Bo"])
        >>> result.raters["Ann"].ccc
    """

    kappa: float | None
    kappa_n: int
    flagged: int
    left_out: int
    notes: tuple[str, ...]
    methods: str = field(repr=False)
    tables: dict[str, pd.DataFrame] = field(repr=False, compare=False)
    # Where a table has several, the figures above are of their mean for each photo or plot.
    raters: dict[str, "TableAgreement"] = field(default_factory=dict, repr=False)

    def figures(self) -> dict[str, Any]:
        """Return the numbers, by name."""
        names = [*(each.name for each in fields(FullAgreement)), "kappa", "kappa_n", "flagged"]
        return {name: getattr(self, name) for name in names}

    def as_json(self) -> dict[str, Any]:
        """Return the figures, notes and methods, as `agreement.json` holds them."""
        raters = (
            {"raters": {name: each.figures() for name, each in self.raters.items()}} if self.raters else {}
        )
        return (
            self.figures()
            | {"left_out": self.left_out, "notes": self.notes, "methods": self.methods}
            | raters
        )

    def to_pandas(self, table: str = "pairs") -> pd.DataFrame:
        """Return one of the comparison's tables as a data frame.

        Args:
            table: `pairs`, `left_out`, or `raters` if there are several.

        Returns:
            The table, with the columns of the CSV file of that name.

        Example:
            >>> agree("rater.csv", "results").to_pandas("left_out")
        """
        return chosen_table(self.tables, table)

    def lines(self) -> list[str]:
        """Return the summary that the command prints, line by line."""

        def shown(name: str, of: TableAgreement = self) -> str:
            return "none" if (value := getattr(of, name)) is None else f"{value:.3f}"

        flagged = sum(each.flagged for each in self.raters.values()) or self.flagged
        lines = [f"{count_of(len(self.tables['pairs']), 'pair')}, {flagged:,} flagged."]
        for name, rater in self.raters.items():
            figures = [f"CCC {shown('ccc', rater)}", f"bias {shown('bias', rater)}"] if rater.n else []
            if rater.kappa_n:
                figures.append(f"kappa {shown('kappa', rater)}")
            title = f"Rater {name}" if name.isdigit() else name
            lines.append(f"  {title}: {', '.join(figures)} ({count_of(rater.n or rater.kappa_n, 'pair')})")
        if self.raters and (self.n or self.kappa_n):
            lines.append("The raters' mean:")
        if self.n:
            interval = f"95 % interval {shown('ccc_low')} to {shown('ccc_high')}"
            lines.append(f"Lin's CCC {shown('ccc')} ({'no interval' if self.ccc_low is None else interval})")
            lines.append(
                f"Bias {shown('bias')} (limits of agreement {shown('limit_low')} to {shown('limit_high')})"
            )
        if self.kappa_n:
            lines.append(f"Weighted kappa {shown('kappa')}")
        return [*lines, _left_out_sentence(self.tables["left_out"]), *self.notes]


def _left_out_sentence(left_out: pd.DataFrame) -> str:
    counts = [
        f"{count_of(count, 'row')} ({reason})" for reason, count in left_out["reason"].value_counts().items()
    ]
    return f"Left out: {'; '.join(counts)}." if counts else "Nothing was left out."


def methods_of(pairs: Pairs, raters: int = 0) -> str:
    sentences = list(dict.fromkeys(measuring_sentences(record) for record in pairs.records if record))
    sentences.append(
        f"Agreement was computed with leafgauge {__version__} on {count_of(len(pairs.names), 'pair')} "
        f"matched by {pairs.key}"
        + (f", of which automatic quality checks had flagged {pairs.flagged:,}." if pairs.flagged else ".")
    )
    if not np.isnan(pairs.amounts).all():
        reference, estimate = (
            measure_name(column)
            + (", measured in the photos" if is_measured else " [add how it was obtained]")
            for column, is_measured in zip(pairs.columns, pairs.are_measured, strict=True)
        )
        sentences.append(
            f"The estimate ({estimate}) was compared with the reference ({reference}) by "
            "Lin's concordance correlation coefficient, with a 95 % interval on Fisher's z scale, and by "
            "Bland and Altman's 95 % limits of agreement of estimate minus reference."
        )
    if raters:
        sentences.append(
            f"Each of {raters} raters was compared alone, and so was their mean for each {pairs.key}."
        )
    if pairs.graded_by:
        sentences.append(f"The {pairs.graded_by} were compared by Cohen's kappa with quadratic weights.")
    return " ".join([*sentences, _left_out_sentence(pairs.left_out)])
