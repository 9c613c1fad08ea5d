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
    kappa: float | None  # quadratic weighted
    kappa_n: int
    flagged: int  # pairs that count, though flagged
    left_out: int  # rows
    notes: tuple[str, ...]
    methods: str = field(repr=False)  # a paragraph for a paper
    tables: dict[str, pd.DataFrame] = field(repr=False, compare=False)
    # Where a table has several, the figures above are of their mean for each photo or plot.
    raters: dict[str, "TableAgreement"] = field(default_factory=dict, repr=False)

    def figures(self) -> dict[str, Any]:
        names = [*(each.name for each in fields(FullAgreement)), "kappa", "kappa_n", "flagged"]
        return {name: getattr(self, name) for name in names}

    def as_json(self) -> dict[str, Any]:
        raters = (
            {"raters": {name: each.figures() for name, each in self.raters.items()}} if self.raters else {}
        )
        return (
            self.figures()
            | {"left_out": self.left_out, "notes": self.notes, "methods": self.methods}
            | raters
        )

    def to_pandas(self, table: str = "pairs") -> pd.DataFrame:
        """`pairs`, `left_out`, and with several raters also `raters`."""
        return chosen_table(self.tables, table)

    def lines(self) -> list[str]:
        """A summary for the terminal."""

        def shown(name: str, of: TableAgreement = self) -> str:
            return "none" if (value := getattr(of, name)) is None else f"{value:.3f}"

        flagged = sum(each.flagged for each in self.raters.values()) or self.flagged
        lines = [f"{count_of(len(self.tables['pairs']), 'pair')}, {flagged:,} flagged."]
        for name, rater in self.raters.items():
            figures = [f"CCC {shown('ccc', rater)}", f"bias {shown('bias', rater)}"] if rater.n else []
            figures += [f"kappa {shown('kappa', rater)}"] if rater.kappa_n else []
            title = f"Rater {name}" if name.isdigit() else name
            lines.append(f"  {title}: {', '.join(figures)} ({count_of(rater.n or rater.kappa_n, 'pair')})")
        lines += ["The raters' mean:"] if self.raters and (self.n or self.kappa_n) else []
        if self.n:
            lines.append(
                f"Lin's CCC {shown('ccc')} (95 % interval {shown('ccc_low')} to {shown('ccc_high')})"
            )
            lines.append(
                f"Bias {shown('bias')} (limits of agreement {shown('limit_low')} to {shown('limit_high')})"
            )
        lines += [f"Weighted kappa {shown('kappa')}"] if self.kappa_n else []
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
        reference, estimate = map(measure_name, pairs.columns)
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
