"""A project's web application: its page, its routes, and how it answers an error."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from jinja2 import Environment, PackageLoader

from leafgauge.core.errors import LeafgaugeError
from leafgauge.photos.names import as_text
from leafgauge.review.routes import downloads, measuring, photos, teaching, trial, work
from leafgauge.review.serving.page_words import explained
from leafgauge.review.session import Session
from leafgauge.review.viewer.editor import Conflict
from leafgauge.review.viewer.open_run import UnknownPhoto

_TEMPLATES = Environment(loader=PackageLoader("leafgauge.review"), autoescape=True)
_STATUSES = {Conflict: 409, UnknownPhoto: 404, measuring.TooLarge: 413, RequestValidationError: 422}


def create_app(session: Session) -> FastAPI:
    """Build one project's app. It is served below the project's address, so its links are relative."""
    app = new_app()
    for routes in (photos, teaching, measuring, work, trial, downloads):
        app.include_router(routes.router(session))
    app.get("/")(lambda: HTMLResponse(render("page.html")))
    return app


def new_app() -> FastAPI:
    app = FastAPI(openapi_url=None)
    for kind in (LeafgaugeError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    return app


def render(template: str) -> str:
    return _TEMPLATES.get_template(template).render()


def _explain(_: Request, error: Exception) -> JSONResponse:
    status = _STATUSES.get(type(error), 500 if isinstance(error, OSError) else 400)
    message = explained(error)
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        message = f"{problem['loc'][-1]}: {problem['msg']}."
    return JSONResponse({"message": as_text(message)}, status)
