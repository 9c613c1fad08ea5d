"""`leafgauge.trial`: from photos' results or visual scores to a ranking."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from leafgauge.core.errors import LeafgaugeError
from leafgauge.trials.analysis.analyse import Analysis, analyse
from leafgauge.trials.analysis.named_tables import trial_tables
from leafgauge.trials.analysis.result import Ranked, Trial
from leafgauge.trials.analysis.wording import methods_of, notes_of
from leafgauge.trials.observations.fieldbook import read_plots
from leafgauge.trials.observations.observed import Observed, observed_photos
from leafgauge.trials.observations.visual_scores import observed_scores
from leafgauge.trials.options import TrialOptions
from leafgauge.trials.tables.reader import TableSource


def trial(
    results: "TableSource | Sequence[str | os.PathLike[str]]",
    fieldbook: "TableSource | None" = None,
    *,
    out: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Trial:
    """Rank a trial's treatments by disease, from photos' results or from visual scores.

    A table is a CSV file, a workbook or a data frame.

    Args:
        results: A results folder of `measure` or a list of them, or else a table of visual scores.
        fieldbook: A table with a row for each plot. Results folders need one, and visual scores don't.
        out: A folder for the tables, figures and report. Without it, nothing is written.
        **options: The options of `leafgauge trial`. The main ones name columns: `by` is what to compare,
            `block` and `site` give the design, and `value` is what to analyse.

    Returns:
        The ranking, the analysis of variance and the tables.

    Example:
        >>> result = trial("results", "fieldbook.csv", by="variety", block="rep")
        >>> result.ranking[0].name
    """
    result, analysis = analysed_trial(results, fieldbook, TrialOptions(**options))
    if out is not None:
        from leafgauge.trials.analysis.report import write_trial  # Matplotlib is slow to load.

        write_trial(Path(out), result, analysis)
    return result


def analysed_trial(
    results: "TableSource | Sequence[str | os.PathLike[str]]",
    fieldbook: "TableSource | None",
    options: TrialOptions,
) -> tuple[Trial, Analysis]:
    """The result of `trial`, and the analysis behind it, which its report needs."""
    analysis = analyse(_observed(results, fieldbook, options), options)
    tables = trial_tables(analysis)
    methods = methods_of(analysis, tables["left_out"])
    result = Trial(
        analysis.ranked_column,
        _ranked(analysis),
        analysis.anova,
        tuple(notes_of(analysis)),
        methods,
        tables,
        analysis.book.plot_column,
    )
    return result, analysis


def _observed(
    results: "TableSource | Sequence[str | os.PathLike[str]]",
    fieldbook: "TableSource | None",
    options: TrialOptions,
) -> Observed:
    if isinstance(results, pd.DataFrame):
        return observed_scores(results, fieldbook, options)
    given = [results] if isinstance(results, str | os.PathLike) else list(results)
    if any(isinstance(each, pd.DataFrame) for each in given):
        raise LeafgaugeError("Give one data frame of scores. pandas.concat joins several.")
    paths = list(map(Path, given))
    for path in paths:
        if not path.exists():
            raise LeafgaugeError(
                f"{path} does not exist. Give a results folder of 'leafgauge measure', or a table of scores."
            )
        if path.is_file() and paths[1:]:
            raise LeafgaugeError(f"{path} is a file. Give one table of scores, or only results folders.")
        if path.is_file():
            return observed_scores(path, fieldbook, options)
    if fieldbook is None:
        raise LeafgaugeError("Results of photos need a table of the plots. Give it with --fieldbook.")
    return observed_photos(paths, read_plots(fieldbook, options), options)


def _ranked(analysis: Analysis) -> tuple[Ranked, ...]:
    ranking = analysis.ranking
    if not analysis.options.by and analysis.ranked_on != "value":
        ranking = ranking.assign(note=analysis.progress["note"])
    fields = ranking.filter(
        ["rank", "mean", "se", "ci_low", "ci_high", "plots", "note", "tukey_group"]
    ).astype(object)
    rows = fields.where(fields.notna(), None).to_dict("records")
    return tuple(Ranked(name, **row) for name, row in zip(analysis.names(ranking.index), rows, strict=True))
