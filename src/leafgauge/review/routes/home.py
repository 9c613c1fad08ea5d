"""For the home page, and all else that reaches a folder outside a project."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from leafgauge.core.errors import LeafgaugeError
from leafgauge.results.folder import RUN_FILE, ResultsFolder
from leafgauge.review.project import folders
from leafgauge.review.project.projects import Projects, project_id


class Folder(BaseModel):
    folder: str


class NewProject(BaseModel):
    name: str
    inside: str | None = None  # The default is the user's folder of projects.
    photos: str | None = None


def router(projects: Projects, stop: Callable[[], None]) -> APIRouter:
    routes = APIRouter(prefix="/api")

    @routes.get("/projects")
    def recent() -> dict[str, Any]:
        return {
            "recent": [_summary(folder, projects) for folder in projects.recent()],
            "inside": folders.for_page(projects.usual_place()),
            "is_busy": any(map(projects.is_busy, projects.open_ids())),
        }

    @routes.post("/projects")
    def new(asked: NewProject) -> str:
        inside, photos = (folders.from_page(one) if one else None for one in (asked.inside, asked.photos))
        return projects.create(asked.name, inside, photos)

    @routes.post("/projects/open")
    def open_project(asked: Folder) -> str:
        return projects.open(folders.from_page(asked.folder))

    @routes.post("/projects/{key}/forget")
    def forget(key: str) -> None:
        projects.forget(key)

    @routes.post("/projects/{key}/photos")
    def choose_photos(key: str, asked: Folder) -> None:
        projects.session(key).choose_photos(folders.from_page(asked.folder))

    @routes.post("/projects/{key}/model")
    def choose_model(key: str, asked: Folder) -> str:
        return projects.session(key).choose_model(folders.from_page(asked.folder))

    @routes.get("/folder")
    def folder(folder: str = "~") -> dict[str, Any]:
        return folders.described(folders.from_page(folder))

    routes.post("/quit")(stop)
    return routes


def _summary(folder: Path, projects: Projects) -> dict[str, Any]:
    key = project_id(folder)
    summary: dict[str, Any] = {"key": key, "is_busy": projects.is_busy(key), "is_there": False}
    with suppress(OSError, LeafgaugeError):  # Opening the project says what is wrong.
        summary["is_there"] = folder.is_dir()
        if (record := ResultsFolder(folder).read_run()) and record.get("finished"):
            changed = datetime.fromtimestamp((folder / RUN_FILE).stat().st_mtime)
            summary |= {"model": record["model"]["name"], "changed": changed.isoformat()}
    return folders.for_page(folder) | summary
