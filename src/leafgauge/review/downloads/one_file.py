"""A report as one file with its pictures, small enough to send by e-mail."""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PIL import Image

from leafgauge.core.errors import PhotoError
from leafgauge.measuring.flags import doubts
from leafgauge.measuring.rows import PhotoRow
from leafgauge.reports.figures import data_url
from leafgauge.reports.overview import Overview
from leafgauge.reports.pages import Report
from leafgauge.reports.run_report import run_report
from leafgauge.results.folder import HEAT_MAPS, OVERLAYS
from leafgauge.results.tables import Table
from leafgauge.review.serving.page_words import in_page_words
from leafgauge.review.session import Session
from leafgauge.review.viewer.open_run import OpenRun

MAX_PICTURE_BYTES = 10_000_000  # The pictures count at their encoded size in the file.

_FEW_PHOTOS = 100  # Up to this many are shown large.
_LARGE_PX, _SMALL_PX = 800, 320
_QUALITY = 70


def results_report(session: Session) -> bytes:
    """The run's own report. Where not all pictures fit, it has those that it shows first."""
    with session.tables.updating:
        session.run()
        session.tables.catch_up()
        stored = session.stored()
        assert stored
        rows, overview = stored.photos(), Overview(stored.classes)
        leaves: dict[str, list[tuple[float, str, str]]] = {}
        for leaf in Table("leaves", stored.classes).read(stored.files.table_path("leaves")):
            leaves.setdefault(leaf.photo, []).append((leaf.severity_pct, leaf.disease or "", leaf.grade))
    for row in rows:
        overview.add(row, leaves.get(row.photo, ()))
    names = [row.photo for row in sorted(rows, key=_flagged_then_worst) if row.status != "error"]
    rows = [replace(row, message=in_page_words(row.message)) if row.message else row for row in rows]
    report = run_report(stored.record, stored.classes, rows, overview)
    return one_file(report, names, session, with_heat_maps=not stored.classes.has_leaf)


def one_file(
    report: Report, names: Sequence[str], session: Session, *, with_heat_maps: bool = False
) -> bytes:
    """Return a report with the photos `names` embedded, in order, up to `MAX_PICTURE_BYTES`."""
    pictures: dict[str, str] = {}
    size, side = 0, _LARGE_PX if len(names) <= _FEW_PHOTOS else _SMALL_PX
    for name in dict.fromkeys(names):
        run, urls = session.run(), {}
        with suppress(PhotoError, OSError):  # The report says that it has no picture.
            urls[name] = data_url(_reduced(run, name, side), "jpeg")
            if with_heat_maps:
                heat_map = Path(run.stored.files.picture_path(HEAT_MAPS, name)).read_bytes()
                urls[f"/{HEAT_MAPS}/{name}"] = data_url(heat_map, "png")
        if (size := size + sum(map(len, urls.values()))) > MAX_PICTURE_BYTES:
            break
        pictures |= urls
    return report.as_one_file(pictures).encode(errors="replace")


def _reduced(run: OpenRun, name: str, side: int) -> bytes:
    run.check_measured(name)
    overlay, jpeg = Path(run.stored.files.picture_path(OVERLAYS, name)), io.BytesIO()
    with Image.open(
        overlay if overlay.exists() else io.BytesIO(run.thumbnail(name, tables_behind=False))
    ) as image:
        image.thumbnail((side, side), reducing_gap=1)
        image.save(jpeg, "JPEG", quality=_QUALITY, optimize=True)
    return jpeg.getvalue()


def _flagged_then_worst(row: PhotoRow) -> tuple[bool, bool, float]:
    is_urgent = not row.review and bool(doubts(row.flags) or row.message)
    return row.review == "excluded", not is_urgent, -(row.severity_pct or row.plant_cover_pct or 0)
