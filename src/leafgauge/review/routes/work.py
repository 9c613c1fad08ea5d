"""For the frame of every page, and the page that improves the model."""

from collections import Counter
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from leafgauge.core.errors import LeafgaugeError
from leafgauge.photos.names import as_text
from leafgauge.review.learning.improve import PICTURES, improved_models, teaching_states
from leafgauge.review.learning.outcome import read_outcome
from leafgauge.review.project.choices import Choices
from leafgauge.review.project.jobs import JobStatus
from leafgauge.review.serving.page_words import explained
from leafgauge.review.session import Session


class ImproveRequest(BaseModel):
    minutes: Annotated[float, Field(gt=0, le=24 * 60)]


def router(session: Session) -> APIRouter:
    routes = APIRouter(prefix="/api")
    routes.get("/status")(session.status)

    @routes.get("/run")
    def run() -> dict[str, Any]:
        results, stored = session.run_if_any(), session.stored()
        folder = as_text(session.out.resolve().name)
        return {
            "folder": folder,
            "results": results and results.described(),
            "resume": stored is not None and results is None and not session.jobs.is_running(),
            "model": stored and stored.record["model"]["name"],
            "choices": Choices.of(stored.record["options"] if stored else {}),
            "models": session.models.described(),
        }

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


def _obstacle(session: Session) -> str | None:
    try:
        session.model_to_improve()
    except LeafgaugeError as error:
        return explained(error)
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
