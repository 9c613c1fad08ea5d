"""For the start page and the page that improves the model."""

from collections import Counter
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

from leafgauge.core.errors import LeafgaugeError
from leafgauge.photos.names import as_text
from leafgauge.review.improve import PICTURES, improved_models, teaching_states
from leafgauge.review.jobs import JobStatus
from leafgauge.review.outcome import read_outcome
from leafgauge.review.session import Session
from leafgauge.review.uploads import MAX_UPLOAD_MB, upload_path


class TooLarge(LeafgaugeError):
    pass


class MeasureRequest(BaseModel):
    model: str
    dpi: float | None = None


class ImproveRequest(BaseModel):
    minutes: Annotated[float, Field(gt=0, le=24 * 60)]


def router(session: Session) -> APIRouter:
    routes = APIRouter(prefix="/api")
    routes.get("/status")(session.status)

    @routes.get("/run")
    def run() -> dict[str, Any]:
        results, stored, uploads = session.run_if_any(), session.stored(), session.uploads
        folder = as_text(session.out.resolve().name)
        return {
            "folder": folder,
            "results": results and results.described(),
            "resume": stored is not None and results is None and not session.jobs.is_running(),
            "model": stored and stored.record["model"]["name"],
            "dpi": stored and stored.record["options"].get("dpi"),
            "models": session.models.described(),
            "uploads": uploads
            and {
                "count": uploads.count,
                "max_mb": MAX_UPLOAD_MB,
                "folder": f"{folder}/{uploads.folder.name}",
            },
        }

    @routes.put("/upload")
    async def upload(name: str, request: Request) -> dict[str, Any]:
        if (uploads := session.uploads) is None:
            raise LeafgaugeError("These results are of photos elsewhere. Add yours there, and measure again.")
        upload_path(name)
        kept = await run_in_threadpool(uploads.add, name, await _body(name, request))
        return {"name": kept, "count": uploads.count}

    @routes.post("/measure")
    def measure(asked: MeasureRequest) -> JobStatus:
        session.start_measuring(asked.model, asked.dpi)
        return JobStatus("measure")

    @routes.post("/improve")
    def improve(asked: ImproveRequest) -> JobStatus:
        session.start_improving(asked.minutes)
        return JobStatus("improve")

    @routes.post("/cancel")
    def cancel() -> None:
        session.jobs.cancel()

    @routes.get("/improve")
    def improvement() -> dict[str, Any]:
        reviews = Counter(state.review for state in teaching_states(session.out).values())
        return {
            "corrected": reviews["corrected"],
            "accepted": reviews["accepted"],
            "obstacle": _obstacle(session),
            "latest": _latest_outcome(session),
        }

    @routes.get("/improve/{model}/{number}/{kind}")
    def comparison(model: str, number: int, kind: Literal["yours", "before", "after"]) -> FileResponse:
        path = session.models.folder(model) / PICTURES / f"{number}-{kind}.jpg"
        if not (path.is_relative_to(session.out) and path.is_file()):
            raise HTTPException(404)
        return FileResponse(path)

    return routes


async def _body(name: str, request: Request) -> bytes:
    too_large = TooLarge(f"{name} is over the limit of {MAX_UPLOAD_MB} MB. Use leafgauge measure for it.")
    if int(request.headers.get("content-length", 0)) > MAX_UPLOAD_MB * 10**6:
        raise too_large
    content = bytearray()
    try:
        async for chunk in request.stream():
            content += chunk
            if len(content) > MAX_UPLOAD_MB * 10**6:
                raise too_large
    except ClientDisconnect:
        raise LeafgaugeError(f"{name} arrived only in part.") from None
    return bytes(content)


def _obstacle(session: Session) -> str | None:
    try:
        session.model_to_improve()
    except LeafgaugeError as error:
        return str(error)
    return None


def _latest_outcome(session: Session) -> dict[str, Any] | None:
    models = improved_models(session.out)
    if not models or (outcome := read_outcome(models[-1])) is None:
        return None
    return outcome.model_dump(exclude={"seen"}) | {
        "name": models[-1].name,
        "folder": as_text(str(models[-1].relative_to(session.out.parent))),
        "in_use": session.run().stored.record["model"]["name"] == models[-1].name,
    }
