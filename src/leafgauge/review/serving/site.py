"""All that a server answers, and at which address.

    /                  a page that says to use the whole address
    /static/           the scripts and styles, which hold nothing of the user's
    /SECRET/           the home page
    /SECRET/PROJECT/   a project's page, with its routes below it

The secret is in the path, since a browser would send a cookie to every other port of this computer too.
"""

import mimetypes
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from leafgauge.review.app import create_app, new_app, render
from leafgauge.review.project.projects import Projects
from leafgauge.review.routes import home
from leafgauge.review.serving.guard import Guard

_APPS_KEPT = 32


def create_site(projects: Projects, secret: str, *, stop: Callable[[], None]) -> FastAPI:
    # Windows may list JavaScript as plain text, which no browser runs.
    mimetypes.add_type("text/javascript", ".js")
    app_of = lru_cache(_APPS_KEPT)(create_app)

    async def project(scope: Scope, receive: Receive, send: Send) -> None:
        await app_of(projects.session(scope["path_params"].pop("project")))(scope, receive, send)

    site = new_app()
    site.add_middleware(Guard, secret=secret)
    site.mount("/static/report", StaticFiles(packages=[("leafgauge.reports", "templates/static")]))
    site.mount("/static", StaticFiles(directory=Path(__file__).parents[1] / "static"))
    site.get(f"/{secret}/")(lambda: HTMLResponse(render("home.html")))
    site.include_router(home.router(projects, stop), prefix=f"/{secret}")
    site.mount(f"/{secret}/{{project}}", project)
    site.get("/")(lambda: HTMLResponse(render("locked.html")))
    return site
