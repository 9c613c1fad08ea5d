"""All that a server answers, and at which address.

    /                  a page that says to use the whole address
    /static/           the scripts and styles, which hold nothing of the user's
    /SECRET/           the home page
    /SECRET/PROJECT/   a project's page, with its routes below it

The secret is in the path, since a browser would send a cookie to every other port of this computer too.
"""

import mimetypes
from functools import cache
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from leafgauge.review.app import create_app, new_app, render
from leafgauge.review.guard import Guard
from leafgauge.review.projects import Projects


def create_site(projects: Projects, secret: str, *, unguarded: str | None = None) -> FastAPI:
    """`unguarded` is the id of a project that is also served at `/`, with no secret."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may list it as plain text, which no browser runs
    app_of = cache(lambda key: create_app(projects.session(key)))

    async def project(scope: Scope, receive: Receive, send: Send) -> None:
        await app_of(scope["path_params"].pop("project"))(scope, receive, send)

    site = new_app()
    site.add_middleware(Guard, secret=None if unguarded else secret)
    site.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    site.mount(f"/{secret}/{{project}}", project)
    if unguarded:
        site.mount("/", app_of(unguarded))
    else:
        site.get("/")(lambda: HTMLResponse(render("locked.html")))
    return site
