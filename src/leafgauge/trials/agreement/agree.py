"""`leafgauge.agree`: how well one table's values agree with another's."""

import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leafgauge.scoring.agreement import full_agreement, weighted_kappa
from leafgauge.trials.agreement.paired_values import Pairs, read_pairs
from leafgauge.trials.agreement.result import TableAgreement, methods_of
from leafgauge.trials.options import AgreeOptions
from leafgauge.trials.tables.reader import TableSource


def agree(
    reference: TableSource,
    estimate: TableSource,
    *,
    out: str | os.PathLike[str] | None = None,
    **options: Any,
) -> TableAgreement:
    """Say how well two tables of severity agree, such as a rater's and leafgauge's.

    Args:
        reference: The values taken as true: a CSV file, a workbook, a data frame or a results folder.
        estimate: The values to compare with them, in any of those forms.
        out: A folder for `agreement.json`, the pairs, the plots and the report. Without it, nothing is
            written.
        **options: The options of `leafgauge agree`. The main ones name columns: `on` pairs the rows, `column`
            has the values, `grade` has the grades, and `raters` lists one column for each rater.

    Returns:
        Lin's concordance with its parts, the bias and limits of agreement, and kappa.

    Example:
        >>> result = agree("rater.csv", "results")
        >>> result.ccc, result.ccc_low, result.ccc_high
    """
    pairs = read_pairs(reference, estimate, AgreeOptions(**options))
    result = agreement_of(pairs)
    if out is not None:
        from leafgauge.trials.agreement.report import write_agreement  # Matplotlib is slow to load.

        write_agreement(Path(out), result, pairs)
    return result


def agreement_of(pairs: Pairs) -> TableAgreement:
    """The figures of all pairs, and of each rater's."""
    overall, raters = pairs.averaged(), {name: _agreement(own) for name, own in pairs.by_rater().items()}
    result = _agreement(overall)
    if raters:
        rows = [{"rater": name} | each.figures() for name, each in raters.items()]
        table = pd.DataFrame(rows).astype(
            {name: float for name, kind in rows[0].items() if not isinstance(kind, int | str)}
        )
        result = replace(
            result,
            raters=raters,
            methods=methods_of(overall, len(raters)),
            tables=result.tables | {"pairs": pairs.frame(), "raters": table},
        )
    return result


def _agreement(pairs: Pairs) -> TableAgreement:
    amounts, classes = (both[:, ~np.isnan(both).any(axis=0)] for both in (pairs.amounts, pairs.classes))
    notes = list(pairs.notes)
    if amounts.size and amounts.max(axis=1).min() <= 1 and amounts.max() > 10:
        notes.append("One table stays below 1 and the other passes 10. Is one in fractions, not in percent?")
    return TableAgreement(
        **asdict(full_agreement(*amounts)),
        kappa=weighted_kappa(*classes),
        kappa_n=classes.shape[1],
        flagged=pairs.flagged,
        left_out=len(pairs.left_out),
        notes=tuple(notes),
        methods=methods_of(pairs),
        tables={"pairs": pairs.frame(), "left_out": pairs.left_out},
    )
