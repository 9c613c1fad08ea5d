"""The projects, each a results folder, that one server has open or that the user opened before."""

import hashlib
import json
import os
import re
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import typer

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_bytes
from leafgauge.photos.find import find_photos
from leafgauge.review.session import Session

_MOST_RECENT = 30
# Such a name is meant to suit a folder on any operating system.
_PLAIN_NAME = re.compile(r'(?![.])[^\x00-\x1f\ud800-\udfff/\\:*?"<>|]{1,60}(?<![.])')


def settings_folder() -> Path:
    """Where this user's list of recent projects is kept."""
    return Path(typer.get_app_dir("leafgauge"))


def project_id(folder: Path) -> str:
    """Part of every address of a project, so that a tab can't reach another project than it shows."""
    return hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:12]


class Projects:
    def __init__(self) -> None:
        self._sessions: dict[str, Session] = {}
        self._lock = threading.RLock()
        self._recent_file = settings_folder() / "recent.json"

    def open(self, folder: Path, *, photos: Path | None = None, model: str | None = None) -> str:
        """Open a project, or start one in a new folder, and return its id."""
        with self._lock:
            if (key := project_id(folder)) not in self._sessions:
                self._sessions[key] = Session(folder, photos=photos, model=model)
            self._write_recent([folder.resolve(), *self._recent_without(key)])
            return key

    def create(self, name: str, inside: Path | None = None, photos: Path | None = None) -> str:
        """Start a project in a new folder, for dropped photos or those in `photos`, and return its id."""
        if not _PLAIN_NAME.fullmatch(name := name.strip()):
            raise LeafgaugeError(
                'Give a name of up to 60 letters, without / \\ : * ? " < > | or a dot at an end.'
            )
        folder = (inside or self.usual_place()) / name
        if photos:
            find_photos(photos)  # A folder without photos is refused before anything is made.
        with self._lock:
            if folder.exists():
                raise LeafgaugeError(f"{folder} exists already. Give another name.")
            self._close(project_id(folder))  # A project of this name may have been deleted while it was open.
            key = self.open(folder)
            if photos:
                self._sessions[key].choose_photos(photos)
            return key

    @staticmethod
    def usual_place() -> Path:
        return Path.home() / "leafgauge projects"

    def open_ids(self) -> list[str]:
        return list(self._sessions)

    def is_busy(self, key: str) -> bool:
        return bool((session := self._sessions.get(key)) and session.jobs.is_running())

    def session(self, key: str) -> Session:
        if session := self._sessions.get(key):
            return session
        raise LeafgaugeError("This project is no longer open. Open it again from the home page.")

    def recent(self) -> list[Path]:
        """The latest first."""
        with suppress(OSError, ValueError, TypeError):
            return [Path(folder) for folder in json.loads(self._recent_file.read_bytes())]
        return []

    def forget(self, key: str) -> None:
        """Close a project, and take it off the list. Its folder stays as it is."""
        with self._lock:
            if self.is_busy(key):
                raise LeafgaugeError("Work is running in this project. Wait for it, or cancel it.")
            self._write_recent(self._recent_without(key))
            self._close(key)

    def close(self) -> None:
        # A project that fails must not keep the others' tables from being written.
        with ExitStack() as closing:
            for session in self._sessions.values():
                closing.callback(session.close)

    def _close(self, key: str) -> None:
        if session := self._sessions.pop(key, None):
            with suppress(LeafgaugeError):  # The tables catch up when the project is next opened.
                session.close()

    def _recent_without(self, key: str) -> list[Path]:
        return [folder for folder in self.recent() if project_id(folder) != key]

    def _write_recent(self, folders: list[Path]) -> None:
        with suppress(OSError):  # A read-only home folder must not keep anyone from their results.
            self._recent_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_bytes(self._recent_file, json.dumps(list(map(str, folders[:_MOST_RECENT]))).encode())
