"""The projects, each a results folder, that one server has open or that the user opened before."""

import hashlib
import json
import os
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import typer

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_bytes
from leafgauge.review.session import Session

_MOST_RECENT = 30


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
        self._closing = ExitStack()
        self._recent_file = settings_folder() / "recent.json"

    def open(self, folder: Path, *, photos: Path | None = None, model: str | None = None) -> str:
        """Open a project, or start one in a new folder, and return its id."""
        with self._lock:
            if (key := project_id(folder)) not in self._sessions:
                self._sessions[key] = Session(folder, photos=photos, model=model)
                self._closing.callback(self._sessions[key].close)
            self._write_recent([folder.resolve(), *self._recent_without(key)])
            return key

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
        """Take a project off the list. Its folder stays as it is."""
        with self._lock:
            self._write_recent(self._recent_without(key))

    def close(self) -> None:
        self._closing.close()

    def _recent_without(self, key: str) -> list[Path]:
        return [folder for folder in self.recent() if project_id(folder) != key]

    def _write_recent(self, folders: list[Path]) -> None:
        with suppress(OSError):  # a read-only home folder must not keep anyone from their results
            self._recent_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_bytes(self._recent_file, json.dumps(list(map(str, folders[:_MOST_RECENT]))).encode())
