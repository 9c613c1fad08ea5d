"""`leafgauge.trial`: from a results folder and a field book to a ranking."""

import os
from pathlib import Path
from typing import Any

from leafgauge.trials.analysis import Analysis, analyse
from leafgauge.trials.options import TrialOptions
from leafgauge.trials.tables.reader import TableSource
from leafgauge.trials.trial_result import Ranked, Trial
from leafgauge.trials.trial_tables import trial_tables
from leafgauge.trials.wording import methods_of, notes_of


def trial(
    results: str | os.PathLike[str],
    fieldbook: TableSource,
    *,
    out: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Trial:
    """Analyse the results folder of `measure` as a trial. With `out`, write the tables and the report there.

    `fieldbook` is a CSV or Excel file, or a data frame. `options` are the fields of `TrialOptions`, which
    are the command's options: `by="variety", block="rep", site="location"`, and so on.
    """
    analysis = analyse(Path(results), fieldbook, TrialOptions(**options))
    tables = trial_tables(analysis)
    methods = methods_of(analysis, tables["left_out"])
    result = Trial(
        analysis.ranked_column, _ranked(analysis), analysis.anova, tuple(notes_of(analysis)), methods, tables
    )
    if out is not None:
        from leafgauge.trials.trial_report import write_trial  # Matplotlib is slow to load

        write_trial(Path(out), result, analysis)
    return result


def _ranked(analysis: Analysis) -> tuple[Ranked, ...]:
    ranking = analysis.ranking
    if not analysis.options.by and analysis.ranked_on != "value":
        ranking = ranking.assign(note=analysis.progress["note"])
    fields = ranking.filter(
        ["rank", "mean", "se", "ci_low", "ci_high", "plots", "note", "tukey_group"]
    ).astype(object)
    rows = fields.where(fields.notna(), None).to_dict("records")
    return tuple(Ranked(name, **row) for name, row in zip(analysis.names(ranking.index), rows, strict=True))
