"""The web application: its pages, its routes, and how it answers an error."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, PackageLoader

from leafgauge.core.errors import LeafgaugeError
from leafgauge.photos.names import as_text
from leafgauge.review.editor import Conflict
from leafgauge.review.guard import Guard
from leafgauge.review.open_run import UnknownPhoto
from leafgauge.review.routes import downloads, photos, work
from leafgauge.review.session import Session

_STATIC = Path(__file__).parent / "static"
_STATUSES = {Conflict: 409, UnknownPhoto: 404, work.TooLarge: 413, RequestValidationError: 422}


def create_app(session: Session) -> FastAPI:
    mimetypes.add_type("text/javascript", ".js")  # Windows may list it as plain text, which no browser runs
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard)
    for routes in (photos, work, downloads):
        app.include_router(routes.router(session))
    app.mount("/static", StaticFiles(directory=_STATIC))
    templates = Environment(loader=PackageLoader("leafgauge.review"), autoescape=True)
    page = templates.get_template("page.html").render()
    app.get("/")(lambda: HTMLResponse(page))
    for kind in (LeafgaugeError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    return app


def _explain(_: Request, error: Exception) -> JSONResponse:
    status = _STATUSES.get(type(error), 500 if isinstance(error, OSError) else 400)
    message = str(error)
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        message = f"{problem['loc'][-1]}: {problem['msg']}."
    return JSONResponse({"message": as_text(message)}, status)
