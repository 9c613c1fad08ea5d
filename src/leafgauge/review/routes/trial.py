"""For the trial page: its tables, its choices, and what comes of them."""

from pathlib import PurePath
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, Body, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, Response

from leafgauge.review.routes.downloads import attachment
from leafgauge.review.routes.measuring import body_of
from leafgauge.review.session import Session
from leafgauge.review.trial.inputs import Inputs

if TYPE_CHECKING:
    from leafgauge.review.trial.part import Part

MAX_TABLE_MB = 50
_TOO_LARGE = "Save only the sheet with the table."

PartName = Literal["trial", "agreement", "diagrams"]


def router(session: Session) -> APIRouter:
    """The analysis is imported on first use, since pandas and Matplotlib would slow every start."""
    routes = APIRouter(prefix="/api/trial/{part}")

    def opened(part: PartName) -> "Part":
        from leafgauge.review.trial.answers import PARTS

        return PARTS[part](session)

    @routes.get("")
    def shown(part: PartName) -> JSONResponse:
        from leafgauge.review.trial.answers import answer

        return JSONResponse(answer(opened(part)))

    @routes.put("/table")
    async def drop(part: Literal["trial", "agreement"], name: str, request: Request) -> None:
        content = await body_of(name, request, MAX_TABLE_MB, _TOO_LARGE)
        await run_in_threadpool(keep_table, part, name, content)

    def keep_table(part: PartName, name: str, content: bytes) -> None:
        with session.tables.updating:
            Inputs(session.out, part).keep_table(name, content)

    @routes.put("/second-table")
    async def drop_second(part: Literal["trial"], name: str, request: Request) -> None:
        content = await body_of(name, request, MAX_TABLE_MB, _TOO_LARGE)
        await run_in_threadpool(keep_second_table, part, name, content)

    def keep_second_table(part: PartName, name: str, content: bytes) -> None:
        with session.tables.updating:
            inputs = Inputs(session.out, part, is_second=True)
            is_new = inputs.table is None
            inputs.keep_table(name, content)
            if is_new:
                opened(part).choose({"source": None})

    @routes.post("/remove-second-table")
    def remove_second(part: Literal["trial"]) -> None:
        with session.tables.updating:
            Inputs(session.out, part, is_second=True).remove_table()
            opened(part).choose({"source": None})

    @routes.post("/choices")
    def choose(part: PartName, changes: Annotated[dict[str, Any], Body()]) -> None:
        with session.tables.updating:
            opened(part).choose(changes)

    @routes.post("/forget")
    def forget(part: PartName) -> None:
        Inputs(session.out, part).forget_choices()

    @routes.get("/{name}")
    def file(part: PartName, name: str) -> Response:
        from leafgauge.review.trial.answers import download

        if PurePath(name).stem != part or (content := download(opened(part), PurePath(name).suffix)) is None:
            raise HTTPException(404)
        return attachment(name, content)

    return routes
