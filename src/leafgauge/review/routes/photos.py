"""For the gallery and the viewer."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel

from leafgauge.review.session import Session
from leafgauge.review.viewer.editor import Action
from leafgauge.review.viewer.edits import Edit
from leafgauge.review.viewer.open_run import OpenRun
from leafgauge.review.viewer.tiles import LEVELS, mask_tile, photo_tile

Index = Annotated[int, Path(ge=0, le=1_000_000)]
Level = Annotated[int, Path(ge=LEVELS[0], le=LEVELS[1])]


class View(BaseModel):
    name: str
    next: str | None = None


class Change(BaseModel):
    name: str
    version: str  # This is the version that the page showed.


class EditRequest(Change):
    edit: Edit


class ReviewRequest(Change):
    action: Action


class Exclusion(BaseModel):
    name: str
    is_excluded: bool


def router(session: Session) -> APIRouter:
    routes = APIRouter(prefix="/api")

    def run_with(name: str) -> OpenRun:
        run = session.run()
        run.check_measured(name)
        return run

    @routes.get("/photos")
    def photos() -> JSONResponse:
        return JSONResponse(session.run().listing())

    @routes.get("/thumbnail")
    def thumbnail(name: str) -> Response:
        jpeg = run_with(name).thumbnail(name, tables_behind=session.tables.is_behind)
        return Response(jpeg, media_type="image/jpeg")

    @routes.get("/photo")
    def photo(name: str) -> dict[str, Any]:
        return run_with(name).photo(name)

    @routes.post("/prepare")
    def prepare(view: View) -> None:
        run = run_with(view.name)
        run.editor.photos.prepare(view.name, view.next and run.row(view.next).photo)

    @routes.get("/details")
    def details(name: str) -> dict[str, Any]:
        return run_with(name).details(name)

    @routes.get("/tile/{kind}/{level}/{column}/{row}")
    def tile(
        kind: Literal["photo", "mask"],
        level: Level,
        column: Index,
        row: Index,
        name: str,
    ) -> Response:
        editor = run_with(name).editor
        if kind == "photo":
            return Response(
                photo_tile(editor.photos.get(name).pyramid, level, column, row), media_type="image/jpeg"
            )
        return Response(
            mask_tile(editor.masks(name), editor.classes, level, column, row), media_type="image/png"
        )

    @routes.post("/edit")
    def edit(asked: EditRequest) -> dict[str, Any]:
        run = run_with(asked.name)
        with run.editor.lock, session.tables.changing():
            run.editor.edit(asked.name, asked.version, asked.edit)
            return run.photo(asked.name, changed=True)

    @routes.post("/review")
    def review(asked: ReviewRequest) -> dict[str, Any]:
        run = run_with(asked.name)
        with run.editor.lock, session.tables.changing():
            run.editor.review(asked.name, asked.version, asked.action)
            return run.photo(asked.name, changed=True)

    @routes.post("/exclude-unseen")
    def exclude_unseen(asked: Exclusion) -> str:
        """Exclude or include a photo that can't be opened, and so has no version. Return its review."""
        run = session.run()
        with run.editor.lock, session.tables.changing():
            return run.exclude_unseen(asked.name, asked.is_excluded)

    return routes
