"""The marker sheet as a page to print."""

from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import replacing
from leafgauge.measuring.calibration import sheet
from leafgauge.measuring.calibration.units import MM_PER_INCH

PAPERS_MM = {"a4": (210, 297), "letter": (215.9, 279.4)}
_CELLS = 7  # A marker is this many cells across, with its black border.


def write_marker_sheet(out: Path | str, *, paper: str = "a4", overwrite: bool = False) -> Path:
    """Write the printable sheet from which `measure(marker=True)` takes a photo's scale.

    Args:
        out: The PDF file to write.
        paper: `a4` or `letter`.
        overwrite: Whether an existing file may be replaced.

    Returns:
        The path of the PDF. Print it at actual size.

    Example:
        >>> write_marker_sheet("sheet.pdf", paper="letter")
    """
    out = Path(out).expanduser()
    if paper.lower() not in PAPERS_MM:
        raise LeafgaugeError(f"--paper is {paper!r}. Give a4 or letter.")
    if out.suffix.lower() != ".pdf" or out.is_dir():
        raise LeafgaugeError(f"{out} is no name for a PDF. Give one such as sheet.pdf.")
    if out.exists() and not overwrite:
        raise LeafgaugeError(f"{out} exists already. Give another name, or --overwrite.")
    out.parent.mkdir(parents=True, exist_ok=True)
    # A user's own Matplotlib settings may crop the page, which would move it off the paper's size.
    with replacing(out) as partial, rc_context({"savefig.bbox": "standard"}):
        draw_marker_sheet(paper.lower()).savefig(partial, format="pdf", facecolor="white")
    return out


def draw_marker_sheet(paper: str) -> Figure:
    width, height = PAPERS_MM[paper]
    figure = Figure(figsize=(width / MM_PER_INCH, height / MM_PER_INCH))
    page = figure.add_axes((0, 0, 1, 1))
    left, top = (sheet.WIDTH_MM - width) / 2, (sheet.HEIGHT_MM - height) / 2
    page.set(xlim=(left, left + width), ylim=(top + height, top))
    page.set_axis_off()
    for marker in sheet.MARKERS:
        _draw_marker(page, marker)
    _write(page, sheet.TITLE_BOX[1] + 4, "leafgauge marker sheet", 11)
    _write(page, sheet.TITLE_BOX[1] + 10, "Lay leaves flat and apart. Keep the whole sheet in the photo.", 8)
    _draw_check_length(page)
    return figure


def _draw_marker(page: Axes, marker: int) -> None:
    """Draw a marker as one path, since separate squares can print with hairlines between them."""
    black = np.argwhere(sheet.dictionary().generateImageMarker(marker, _CELLS) == 0)[:, ::-1]
    squares = (black[:, None] + sheet.corners((0, 0, 1, 1))) * sheet.MARKER_MM / _CELLS + sheet.MARKERS[
        marker
    ]
    page.add_patch(PathPatch(Outline.make_compound_path_from_polys(squares), facecolor="black", linewidth=0))


def _draw_check_length(page: Axes) -> None:
    y, ticks = sheet.CHECK_BOX[1] + 5, np.arange(0, sheet.CHECK_MM + 1, 10)
    start = (sheet.WIDTH_MM - sheet.CHECK_MM) / 2
    page.hlines(y, start, start + sheet.CHECK_MM, color="black", linewidth=0.6)
    page.vlines(start + ticks, y - np.where(ticks % 50, 2, 4), y, color="black", linewidth=0.6)
    advice = f"This line must measure {sheet.CHECK_MM} mm. If not, print again at actual size (100 %)."
    _write(page, y + 5, advice, 8)


def _write(page: Axes, baseline_mm: float, text: str, points: int) -> None:
    page.text(
        sheet.WIDTH_MM / 2, baseline_mm, text, ha="center", fontsize=points, color="black", usetex=False
    )
