"""One look for all figures, fit for a journal, and their files."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from leafgauge.core.files import write_bytes
from leafgauge.reports.figures import data_url
from leafgauge.trials.measure_names import measure_title

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#56B4E9", "#000000", "#CC79A7", "#B8A800", "#D55E00")
MARKERS = "os^Dv<>P"  # Markers tell series apart when printed in grey.
GREY = "#8a8a8a"
FIGURES_FOLDER = "figures"

_STYLE: dict[str, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "savefig.dpi": 300,
    "text.parse_math": False,  # A variety may be named $x$.
    "svg.fonttype": "none",  # Text stays text, so it can be edited and be in any script.
    "svg.hashsalt": "leafgauge",
    "pdf.fonttype": 42,
}
_UNDATED = {"png": None, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_AXES = {
    "severity_pct": "Severity (% of leaf area)",
    "plant_cover_pct": "Lesion cover (% of plant area)",
    "audpc": "AUDPC (% \u00d7 days)",
    "audpc_per_day": "AUDPC per day (mean score)",
    "score": "Score",
    "audpc_relative": "Relative AUDPC (0 to 1)",
}


@contextmanager
def journal_style() -> Iterator[None]:
    """Figures are made and saved within this."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def axis_title(column: str) -> str:
    return _AXES.get(column) or label(measure_title(column), 48)


def label(text: str, longest: int = 36) -> str:
    """Short enough to leave room for the data, and valid in an SVG file. Names often differ at their ends."""
    text = "".join(char if char.isprintable() else "?" for char in text)
    half = longest // 2
    return text if len(text) <= longest else f"{text[: half - 1]}\u2026{text[-half:]}"


def figure_files(names: Sequence[str]) -> list[str]:
    return [FIGURES_FOLDER, *(f"{FIGURES_FOLDER}/{name}.{kind}" for name in names for kind in ("png", "svg"))]


def figure_bytes(figure: Figure, kind: str, **settings: Any) -> bytes:
    """Return a figure as a `png`, `svg` or `pdf` file, which is the same on any day."""
    content = io.BytesIO()
    figure.savefig(content, format=kind, metadata=_UNDATED[kind], **settings)
    figure.set_layout_engine("none")  # This has laid it out, which is slow.
    return content.getvalue()


def figure_url(figure: Figure) -> str:
    """A data URL for a report."""
    return data_url(figure_bytes(figure, "svg"), "svg+xml")


def save_figure(figure: Figure, folder: Path, name: str) -> str:
    """Writes its PNG and SVG, and returns a data URL for the report."""
    for kind in ("png", "svg"):
        write_bytes(folder / FIGURES_FOLDER / f"{name}.{kind}", content := figure_bytes(figure, kind))
    return data_url(content, "svg+xml")
