"""For teaching, and for the slider, both of which need the run's model."""

import threading
from functools import lru_cache
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from fastapi.responses import Response
from pydantic import BaseModel, Field

from leafgauge.core.errors import LeafgaugeError
from leafgauge.inference.model import Model, load_model
from leafgauge.review.learning.improve import next_folder, teaching_states
from leafgauge.review.learning.open_lesson import OpenLesson
from leafgauge.review.learning.taught_models import earlier_model, note_earlier_model
from leafgauge.review.project.jobs import JobStatus
from leafgauge.review.routes.photos import Change, EditRequest, Index, Level
from leafgauge.review.session import Session
from leafgauge.review.viewer.open_run import OpenRun
from leafgauge.review.viewer.tiles import mask_tile
from leafgauge.teaching.examples import SeenPhoto
from leafgauge.teaching.sources import seen_by
from leafgauge.teaching.strokes import read_strokes

_MANY_CORRECTED = 20


class ClassRequest(BaseModel):
    name: str
    class_name: str


class StrokeRequest(EditRequest):
    class_name: str


class StrokesRequest(Change):
    action: Literal["undo", "redo", "reset"]


class AmountRequest(Change):
    amount: Annotated[float, Field(ge=-1, le=1)]


def router(session: Session) -> APIRouter:
    routes, opening = APIRouter(prefix="/api"), threading.Lock()

    @lru_cache(1)
    def model_of(run: OpenRun) -> Model:
        return load_model(session.models.of_run(run.stored.record))

    @lru_cache(1)
    def lesson_of(run: OpenRun) -> OpenLesson:
        return OpenLesson(run, model_of(run))

    @lru_cache(1)
    def seen(run: OpenRun, name: str) -> SeenPhoto:
        if model_of(run).classes.names != run.classes.names:
            raise LeafgaugeError(
                "The model has changed since these photos were measured. Measure them again."
            )
        return seen_by(model_of(run), run.editor.photos.get(name).pixels, run.editor.options.zoom)

    def lesson(name: str | None = None) -> OpenLesson:
        run = session.run()
        if name is not None:
            run.check_measured(name)
        with opening:
            return lesson_of(run)

    @routes.post("/amount")
    def amount(asked: AmountRequest) -> dict[str, Any]:
        run = session.run()
        run.check_measured(asked.name)
        photo = seen(run, asked.name)
        with run.editor.lock, session.tables.changing():
            run.editor.slide(asked.name, asked.version, asked.amount, photo)
            return run.photo(asked.name, changed=True)

    @routes.get("/teach")
    def overview() -> dict[str, Any]:
        run = session.run()
        corrected = sum(state.review == "corrected" for state in teaching_states(session.out).values())
        strokes = read_strokes(session.out)
        return {
            "advice": _advice(corrected, is_taught=bool(run.stored.record["model"].get("taught"))),
            "has_strokes": bool(strokes),
            "first_photo": run.photo_to_teach_on(strokes[-1].photo if strokes else None),
        }

    @routes.get("/teach/photo")
    def photo(name: str) -> dict[str, Any]:
        return lesson(name).photo(name)

    @routes.get("/teach/tile/mask/{level}/{column}/{row}")
    def tile(level: Level, column: Index, row: Index, name: str) -> Response:
        masks, classes = lesson(name).masks(name)
        png = mask_tile(masks, classes, level, column, row, lesson().colours(classes))
        return Response(png, media_type="image/png")

    @routes.post("/teach/class")
    def add_class(asked: ClassRequest) -> dict[str, Any]:
        added = lesson(asked.name).add_class(asked.class_name)
        return photo(asked.name) | {"added_class": added}

    @routes.post("/teach/edit")
    def edit(asked: StrokeRequest) -> dict[str, Any]:
        lesson(asked.name).edit(asked.name, asked.version, asked.edit, asked.class_name)
        return photo(asked.name)

    @routes.post("/teach/review")
    def review(asked: StrokesRequest) -> dict[str, Any]:
        lesson(asked.name).review(asked.name, asked.version, asked.action)
        return photo(asked.name)

    @routes.get("/teach/strip")
    def strip() -> list[str]:
        return lesson().strip()

    @routes.get("/teach/thumbnail")
    def thumbnail(name: str) -> Response:
        return Response(lesson(name).thumbnail(name), media_type="image/jpeg")

    @routes.post("/teach/apply")
    def apply() -> JobStatus:
        folder, earlier = next_folder(session.out, "taught"), model_of(session.run()).folder.resolve()
        lesson().write_model(folder)
        # These keep their ids when the results folder or leafgauge itself is moved.
        known = session.models.folders().get(earlier.name)
        note_earlier_model(folder, earlier.name if known and known.samefile(earlier) else earlier)
        session.start_measuring(folder.name)
        return JobStatus("measure")

    @routes.post("/teach/back")
    def back() -> JobStatus:
        earlier = earlier_model(session.out, session.run().stored.record["model"]["name"])
        if earlier is None:
            raise LeafgaugeError("This model was not taught here. Choose another on the Measure page.")
        session.start_measuring(session.models.offer(earlier) if earlier.is_absolute() else earlier.name)
        return JobStatus("measure")

    return routes


def _advice(corrected: int, *, is_taught: bool) -> str:
    if corrected < _MANY_CORRECTED:
        return (
            f"Teach with a few strokes. Improving the model pays from about {_MANY_CORRECTED} corrected "
            f"photos, and you have {corrected}."
        )
    advice = (
        f"With {corrected} corrected photos you can improve the model, which learns shape and texture too. "
        "Where colour tells the lesions from healthy tissue, teaching is quicker."
    )
    return f"{advice} An improved model does not keep what strokes taught." if is_taught else advice
