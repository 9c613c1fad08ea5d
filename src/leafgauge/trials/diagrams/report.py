"""A diagram set's page to print, its report, and its output folder."""

from collections.abc import Sequence
from pathlib import Path

from leafgauge.core.files import write_bytes
from leafgauge.reports.figures import data_url
from leafgauge.reports.glossary import glossary
from leafgauge.reports.pages import LinkedPhoto, Report
from leafgauge.reports.tables import shown_table
from leafgauge.trials.diagrams.pictures import set_page
from leafgauge.trials.diagrams.result import DiagramSet
from leafgauge.trials.figure_style import figure_bytes, journal_style, label
from leafgauge.trials.output_folder import output_folder, write_report
from leafgauge.trials.tables.writer import write_csv

_KINDS = ("pdf", "png", "svg")
_REPORT_DPI = 130


def write_diagrams(folder: Path, result: DiagramSet, title: str, results: Path) -> None:
    with output_folder(folder, "diagrams", [f"diagrams.{kind}" for kind in (*_KINDS, "csv")]):
        for kind, content in zip(_KINDS, printed_set(result, title, _KINDS), strict=True):
            write_bytes(folder / f"diagrams.{kind}", content)
        write_csv(folder / "diagrams.csv", result.to_pandas())
        write_report(folder, diagrams_report(result, title), {"": results})


def printed_set(result: DiagramSet, title: str, kinds: Sequence[str], dpi: int = 300) -> list[bytes]:
    """The page as a file of each kind: `pdf`, `png` or `svg`."""
    pictures, severities = zip(*((each.picture, each.severity_pct) for each in result.diagrams), strict=True)
    with journal_style():
        page = set_page(list(pictures), list(severities), label(title, 60))
        return [figure_bytes(page, kind, dpi=dpi) for kind in kinds]


def diagrams_report(result: DiagramSet, title: str) -> Report:
    """The report alone, with no file written."""
    table = result.to_pandas()
    values = {
        "result": result,
        "title": title,
        "picture": data_url(printed_set(result, title, ["png"], _REPORT_DPI)[0], "png"),
        "table": shown_table(table, glossary("results", "diagrams"), {"photo": table["photo"].tolist()}),
    }
    photos = [LinkedPhoto(name, "", [name]) for name in dict.fromkeys(table["photo"])]
    return Report("leafgauge.trials", "diagrams.html", values, photos)
