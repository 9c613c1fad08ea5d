"""One home page for each user, so that a second click on the launcher finds the projects that are open."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from leafgauge.core.errors import LeafgaugeError
from leafgauge.review.project.projects import settings_folder


class AlreadyRunning(Exception):
    def __init__(self, address: str) -> None:
        self.address = address


@contextmanager
def sole_home() -> Iterator[Callable[[str], None]]:
    """Yield a function that leaves the address for later starts, or raise AlreadyRunning with it."""
    folder = settings_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock, note = FileLock(folder / "home.lock"), folder / "home-address"
    try:
        lock.acquire(timeout=0)
    except Timeout:
        if note.exists() and (address := note.read_text()):
            raise AlreadyRunning(address) from None
        raise LeafgaugeError("leafgauge is just starting, and will open its page in a moment.") from None

    def leave(address: str) -> None:
        with open(note, "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(address)

    try:
        note.unlink(missing_ok=True)  # A server that was killed may have left its note.
        yield leave
    finally:
        note.unlink(missing_ok=True)
        lock.release()
