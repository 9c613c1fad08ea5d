"""An agreement's report, and its output folder."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from leafgauge.core.files import write_json
from leafgauge.reports.glossary import Term, capitalised, glossary
from leafgauge.reports.pages import LinkedPhoto, Report
from leafgauge.reports.tables import MOST_ROWS, ShownTable, shown_table
from leafgauge.trials.advice import plain_notes
from leafgauge.trials.agreement.figures import MOST_RATERS, figures_of
from leafgauge.trials.agreement.paired_values import Pairs
from leafgauge.trials.agreement.result import TableAgreement
from leafgauge.trials.figure_style import figure_files, figure_url, journal_style, save_figure
from leafgauge.trials.output_folder import output_folder, write_report
from leafgauge.trials.tables.writer import write_csv

AGREEMENT_FILE = "agreement.json"

_AMOUNT_FIGURES = [
    *("ccc", "ccc_se", "r", "bias_correction", "scale_shift", "location_shift"),
    *("bias", "sd", "limit_low", "limit_high", "mae"),
]


def write_agreement(folder: Path, result: TableAgreement, pairs: Pairs) -> None:
    with journal_style():
        figures = figures_of(result, pairs)
        files = [AGREEMENT_FILE, *(f"{name}.csv" for name in result.tables), *figure_files(list(figures))]
        with output_folder(folder, "agree", files, pairs.sources):
            write_json(folder / AGREEMENT_FILE, result.as_json())
            for name, table in result.tables.items():
                write_csv(folder / f"{name}.csv", table)
            urls = {name: save_figure(figure, folder, name) for name, figure in figures.items()}
            write_report(folder, _report(result, pairs, urls), {"": pairs.folder} if pairs.folder else {})


def agreement_report(result: TableAgreement, pairs: Pairs) -> Report:
    """The report alone, with no file written."""
    with journal_style():
        return _report(
            result, pairs, {name: figure_url(each) for name, each in figures_of(result, pairs).items()}
        )


def _report(result: TableAgreement, pairs: Pairs, urls: Mapping[str, str]) -> Report:
    terms = glossary("agreement", "left_out")
    tables = {name: shown_table(table, terms) for name, table in result.tables.items() if name != "pairs"}
    tables["pairs"], photos = _shown_pairs(result.tables["pairs"], pairs, terms)
    values = {
        "result": result,
        "sources": pairs.titles,
        "notes": plain_notes(result.notes),
        "figures": urls,
        "most_raters": MOST_RATERS,
        "amount_figures": _AMOUNT_FIGURES,
        "terms": terms,
        "tables": tables,
    }
    return Report("leafgauge.trials", "agreement.html", values, photos)


def _shown_pairs(
    table: pd.DataFrame, pairs: Pairs, terms: Mapping[str, Term]
) -> tuple[ShownTable, list[LinkedPhoto]]:
    """Return the pairs from the largest difference, with grades by name, and the photos that they open."""
    table = (
        table.sort_values("difference", key=abs, ascending=False) if "difference" in table else table.copy()
    )
    if pairs.class_names:
        for column in {"reference_class", "estimate_class"}.intersection(table):
            table[column] = [None if pd.isna(place) else pairs.class_names[place] for place in table[column]]
    shown: np.ndarray = table.index[:MOST_ROWS].to_numpy()
    groups: dict[str, dict[str, None]] = {}
    for name, photos in zip(pairs.names[shown], pairs.photos[shown], strict=True):
        for photo in photos:
            groups.setdefault(photo, {})[name] = None
    key = table.columns[0]
    links = {
        key: [
            name if photos else None
            for name, photos in zip(pairs.names[shown], pairs.photos[shown], strict=True)
        ]
    }
    titled = {**terms, key: Term(capitalised(pairs.key), "")}
    return shown_table(table, titled, links), [
        LinkedPhoto(photo, "", list(names)) for photo, names in groups.items()
    ]
