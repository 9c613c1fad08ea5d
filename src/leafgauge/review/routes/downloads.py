"""The tables and the report, brought up to date before they are sent."""

import io
import zipfile
from pathlib import Path

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse, Response

from leafgauge.results.folder import PICTURES, REPORT_FILE, RUN_FILE, checked_name
from leafgauge.results.tables import ROW_TYPES
from leafgauge.review.session import Session

_TABLES = [*(f"{table}.csv" for table in ROW_TYPES), RUN_FILE]
# The report is one file, with its script and styles inside. It may show pictures, and call nothing.
_REPORT_POLICY = (
    "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
)


def router(session: Session) -> APIRouter:
    routes = APIRouter(prefix="/results")

    def own(path: Path) -> Path:
        if not (path.is_file() and path.resolve().is_relative_to(session.out.resolve())):
            raise HTTPException(404)
        return path

    def current(*names: str) -> dict[str, bytes]:
        with session.tables.updating:
            session.run()
            session.tables.catch_up()
            return {name: own(session.out / name).read_bytes() for name in names}

    @routes.get("/tables.zip")
    def all_tables() -> Response:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, content in current(*_TABLES).items():
                archive.writestr(name, content)
        return Response(buffer.getvalue(), media_type="application/zip")

    @routes.get(f"/{REPORT_FILE}")
    def report() -> Response:
        headers = {"Content-Security-Policy": _REPORT_POLICY}
        return Response(current(REPORT_FILE)[REPORT_FILE], media_type="text/html", headers=headers)

    @routes.get("/{name}")
    def table(name: str) -> Response:
        if name not in _TABLES:
            raise HTTPException(404)
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        media_type = "application/json" if name == RUN_FILE else "text/csv"
        return Response(current(name)[name], media_type=media_type, headers=headers)

    @routes.get("/{kind}/{file:path}")
    def picture(kind: str, file: str) -> FileResponse:
        if kind not in PICTURES:
            raise HTTPException(404)
        run = session.run()
        name = checked_name(run.row(file.removesuffix(PICTURES[kind])).photo)
        return FileResponse(own(Path(run.stored.files.picture_path(kind, name))))

    return routes
