"""A trial's output folder."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from leafgauge.reports.workbook import write_workbook
from leafgauge.trials.analysis.analyse import Analysis
from leafgauge.trials.analysis.figures import field_figure, progress_figure, ranking_figure
from leafgauge.trials.analysis.result import Trial
from leafgauge.trials.analysis.wording import flag_sentence, left_out_counts, measure_name
from leafgauge.trials.figure_style import figure_files, journal_style, save_figure
from leafgauge.trials.output_folder import output_folder, write_report
from leafgauge.trials.tables.writer import write_csv

WORKBOOK_FILE = "trial.xlsx"

_FIGURES = {"ranking": ranking_figure, "progress": progress_figure, "field": field_figure}


def write_trial(folder: Path, result: Trial, trial: Analysis) -> None:
    with journal_style():
        figures = {name: made for name, draw in _FIGURES.items() if (made := draw(trial))}
        files = [*(f"{name}.csv" for name in result.tables), WORKBOOK_FILE, *figure_files(list(figures))]
        with output_folder(folder, "trial", files, [trial.book.table.name, trial.measured.photos.name]):
            for name, table in result.tables.items():
                write_csv(folder / f"{name}.csv", table)
            about = pd.DataFrame({"methods and notes": [result.methods, *result.notes]})
            anova = {"anova": pd.DataFrame([asdict(result.anova)], dtype=float)} if trial.options.by else {}
            write_workbook(folder / WORKBOOK_FILE, result.tables | anova | {"methods": about})
            write_report(
                folder,
                "trial.html",
                result=result,
                trial=trial,
                figures={
                    name: (save_figure(figure, folder, name), text)
                    for name, (figure, text) in figures.items()
                },
                measure=measure_name(result.ranked_on),
                amount=measure_name(trial.measured.column),
                flags=flag_sentence(trial),
                flagged=int(trial.summaries["flagged"].sum()),
                left_out=left_out_counts(result.tables["left_out"]),
            )
