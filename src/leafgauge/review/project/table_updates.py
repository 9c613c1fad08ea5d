"""Keeping the tables on disk in step with the corrections."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from leafgauge.core.errors import LeafgaugeError
from leafgauge.review.serving.page_words import explained

QUIET_S = 2.0  # Rewriting the tables between two strokes would slow the second.


class TableUpdater:
    def __init__(self, update: Callable[[], None]) -> None:
        self.problem: str | None = None  # This says why the last attempt failed.
        self.is_behind = True  # An earlier server may have been killed.
        self.updating = threading.RLock()
        self._update = update
        self._changes = 0
        self._timer: threading.Timer | None = None

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Around a change of the corrections. The tables follow once no other has come for a while."""
        self.stop()
        try:
            yield
        finally:
            self._changes += 1
            self.is_behind = True
            self._timer = threading.Timer(QUIET_S, self.try_to_catch_up)
            self._timer.daemon = True
            self._timer.start()

    def catch_up(self) -> None:
        """Return once the tables hold every correction made before the call, or raise."""
        with self.updating:
            changes = self._changes
            if self.is_behind:
                self._update()
            self.is_behind, self.problem = changes != self._changes, None

    def try_to_catch_up(self) -> None:
        try:
            self.catch_up()
        except (LeafgaugeError, OSError) as error:
            self.problem = (
                f"The corrections are saved, but the tables don't hold them yet. {explained(error)}"
            )

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
