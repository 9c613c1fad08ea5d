"""The tables, the workbook and the report, brought up to date before they are sent."""

import io
import mimetypes
import zipfile

from fastapi import APIRouter, HTTPException
from fastapi.responses import Response

from leafgauge.results.folder import REPORT_FILE, RUN_FILE
from leafgauge.results.tables import ROW_TYPES
from leafgauge.review.downloads.one_file import results_report
from leafgauge.review.session import Session

_TABLES = [*(f"{table}.csv" for table in ROW_TYPES), RUN_FILE]
# The report is one file, with its script and styles inside. It may show pictures, and call nothing.
_REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


def attachment(name: str, content: bytes) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type=mimetypes.guess_type(name)[0], headers=headers)


def router(session: Session) -> APIRouter:
    routes = APIRouter(prefix="/results")

    def current(*names: str) -> dict[str, bytes]:
        with session.tables.updating:
            session.run()
            session.tables.catch_up()
            paths = {name: (session.out / name).resolve() for name in names}
            if not all(
                path.is_file() and path.is_relative_to(session.out.resolve()) for path in paths.values()
            ):
                raise HTTPException(404)
            return {name: path.read_bytes() for name, path in paths.items()}

    @routes.get("/tables.zip")
    def all_tables() -> Response:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, content in current(*_TABLES).items():
                archive.writestr(name, content)
        return attachment("tables.zip", buffer.getvalue())

    @routes.get("/results.xlsx")
    def workbook() -> Response:
        from leafgauge.review.downloads.results_workbook import results_workbook  # Loading pandas is slow.

        return attachment("results.xlsx", results_workbook(session))

    @routes.get(f"/{REPORT_FILE}")
    def report() -> Response:
        headers = {"Content-Security-Policy": _REPORT_POLICY}
        return Response(results_report(session), media_type="text/html", headers=headers)

    @routes.get("/{name}")
    def table(name: str) -> Response:
        if name not in _TABLES:
            raise HTTPException(404)
        return attachment(name, current(name)[name])

    return routes
