"""A run's three tables as one Excel workbook, in plain words."""

from collections import defaultdict
from collections.abc import Callable

import pandas as pd

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.spreadsheets import unescape_cell
from leafgauge.reports.glossary import SCALE_SOURCES, STATUSES, Term, flag_term, glossary, in_words
from leafgauge.reports.methods import measuring_paragraph
from leafgauge.reports.workbook import SHEET_ROWS, columns_sheet, workbook_of
from leafgauge.results.stored import StoredRun
from leafgauge.results.tables import ROW_TYPES, Table
from leafgauge.review.serving.page_words import in_page_words
from leafgauge.review.session import Session

_TOO_MANY_LESIONS = "There are more lesions than a sheet has rows, so they are only in lesions.csv."
_IN_WORDS: dict[str, Callable[[str], str]] = {
    "status": lambda status: STATUSES.get(status, status),
    "scale_source": lambda source: SCALE_SOURCES.get(source, source),
    "message": in_page_words,
    "disease": in_words,
    "flags": lambda flags: "; ".join(flag_term(flag).title for flag in flags.split(";")),
}


def results_workbook(session: Session) -> bytes:
    """Build a workbook of the tables, the meanings of their columns and flags, and the methods."""
    with session.tables.updating:
        session.run()
        session.tables.catch_up()
        stored = session.stored()
        assert stored
        names = [name for name in ROW_TYPES if name != "leaves" or stored.classes.has_leaf]
        frames = {name: _read(stored, name) for name in names}
    about = [measuring_paragraph(stored.record)]
    if len(frames["lesions"]) > SHEET_ROWS:
        del frames["lesions"]
        about.append(_TOO_MANY_LESIONS)
    flags = sorted({flag for cell in frames["photos"]["flags"].dropna().unique() for flag in cell.split(";")})
    terms = {name.title(): _terms(name, stored) for name in frames}
    sheets = {name.title(): _in_words(frame, terms[name.title()]) for name, frame in frames.items()}
    sheets["Columns"] = columns_sheet(terms).rename(columns={"Column": "In the CSV file"})
    sheets["Flags"] = pd.DataFrame(map(flag_term, flags), columns=["Flag", "Meaning"], dtype=object)
    return workbook_of(sheets | {"Methods": pd.DataFrame({"Methods": about})})


def _read(stored: StoredRun, name: str) -> pd.DataFrame:
    """A column that the user has added stays text."""
    path, table = stored.files.table_path(name), Table(name, stored.classes)
    numbers = {column: kind for column, kind in table.frame([]).dtypes.items() if kind.kind in "fi"}
    try:
        frame = pd.read_csv(
            path,
            dtype=defaultdict(lambda: object, numbers),
            keep_default_na=False,
            na_values=[""],
            nrows=SHEET_ROWS + 1 if name == "lesions" else None,
        )
        if "photo" not in frame or (name == "photos" and "flags" not in frame):
            raise ValueError
    except (ValueError, TypeError):
        raise LeafgaugeError(
            f"{path.name} was changed in another program, and can't be read. Measure again, which writes it "
            "anew and keeps your file beside it."
        ) from None
    return frame.rename(columns=unescape_cell)


def _terms(name: str, stored: StoredRun) -> dict[str, Term]:
    table = Table(name, stored.classes)
    terms = glossary("results", "lesions") if name == "lesions" else glossary("results")
    for disease in stored.classes.diseases:
        for ending, term in glossary("disease", disease=in_words(disease)).items():
            for column in (f"class_{disease}_{ending}", f"{disease}_{ending}"):
                terms.setdefault(column, term)
    return {column: terms[column] for column in table.columns if column in terms}


def _in_words(frame: pd.DataFrame, terms: dict[str, Term]) -> pd.DataFrame:
    for column in frame.select_dtypes(exclude="number"):
        reword = _IN_WORDS.get(column, str)
        words = {cell: reword(unescape_cell(cell)) for cell in frame[column].dropna().unique()}
        frame[column] = frame[column].map(words).astype(object)
    return frame.rename(columns={column: term.title for column, term in terms.items()})
