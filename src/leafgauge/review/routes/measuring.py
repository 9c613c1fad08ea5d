"""For the Measure page: a project's photos, and the choices with which they are measured."""

import io
import tempfile
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, Response
from PIL import Image
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.photos.names import as_text
from leafgauge.review.project.choices import Choices
from leafgauge.review.project.jobs import JobStatus
from leafgauge.review.project.uploads import IN_PLACE, MAX_UPLOAD_MB, upload_path
from leafgauge.review.serving.page_words import explained, in_page_words
from leafgauge.review.session import Session

_PREVIEW_PX = 4096


class TooLarge(LeafgaugeError):
    pass


class MeasureRequest(BaseModel):
    model: str
    choices: Choices | None = None  # The default is the last run's choices.


class Names(BaseModel):
    names: list[str]


def router(session: Session) -> APIRouter:
    routes = APIRouter(prefix="/api")

    @routes.get("/files")
    def files() -> JSONResponse:
        try:
            places, problem = [as_text(str(path)) for path in session.photos.inputs()], None
        except PhotoError as error:
            places, problem = [], explained(error)
        photos = [
            {
                "name": photo.name,
                "state": photo.state,
                "message": photo.message and in_page_words(photo.message),
            }
            for photo in session.photos.listed()
        ]
        can_drop = session.photos.uploads() is not None
        return JSONResponse(
            {
                "photos": photos,
                "places": places,
                "problem": problem,
                "can_drop": can_drop,
                "max_mb": MAX_UPLOAD_MB,
            }
        )

    @routes.put("/upload")
    async def upload(name: str, request: Request) -> dict[str, Any]:
        upload_path(name)
        kept, is_new = await run_in_threadpool(
            session.add_photo, name, await body_of(name, request, MAX_UPLOAD_MB, IN_PLACE)
        )
        return {"name": kept, "is_new": is_new}

    @routes.post("/remove")
    def remove(asked: Names) -> None:
        session.remove_photos(asked.names)

    @routes.post("/put-back")
    def put_back(asked: Names) -> None:
        session.put_back_photos(asked.names)

    @routes.get("/preview")
    def preview(name: str) -> Response:
        """A photo that may not be measured yet, to draw a ruler's line on."""
        image, jpeg = Image.fromarray(session.photos.source(name).read()), io.BytesIO()
        size = {"Photo-Width": str(image.width), "Photo-Height": str(image.height)}
        image.thumbnail((_PREVIEW_PX, _PREVIEW_PX))
        image.save(jpeg, "JPEG", quality=88)
        return Response(jpeg.getvalue(), media_type="image/jpeg", headers=size)

    @routes.get("/marker-sheet-{paper}.pdf")
    def marker_sheet(paper: Literal["a4", "letter"]) -> Response:
        # Matplotlib would slow the start.
        from leafgauge.measuring.calibration.sheet_pdf import write_marker_sheet

        with tempfile.TemporaryDirectory() as folder:
            sheet = write_marker_sheet(Path(folder, "sheet.pdf"), paper=paper)
            return Response(sheet.read_bytes(), media_type="application/pdf")

    @routes.post("/measure")
    def measure(asked: MeasureRequest) -> JobStatus:
        session.start_measuring(asked.model, asked.choices)
        return JobStatus("measure")

    return routes


async def body_of(name: str, request: Request, max_mb: int, way_on: str) -> bytes:
    too_large = TooLarge(f"{name} is over the limit of {max_mb} MB. {way_on}")
    if int(request.headers.get("content-length", 0)) > max_mb * 10**6:
        raise too_large
    content = bytearray()
    try:
        async for chunk in request.stream():
            content += chunk
            if len(content) > max_mb * 10**6:
                raise too_large
    except ClientDisconnect:
        raise LeafgaugeError(f"{name} arrived only in part.") from None
    return bytes(content)
