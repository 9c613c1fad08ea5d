"""Bounding the memory that photos take at one time."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class PixelBudget:
    """Makes large photos wait their turn, so that many cores don't mean many scans in memory at once."""

    def __init__(self, pixels: int = 160_000_000) -> None:
        self._limit = pixels
        self._in_use = 0
        self._changed = threading.Condition()

    @contextmanager
    def share(self, *, alone: bool = False) -> Iterator[Callable[[int], None]]:
        """Yield a function that waits for a photo's room, and frees the last one's. A huge one runs alone."""
        held = 0

        def release() -> None:
            nonlocal held
            with self._changed:
                self._in_use -= held
                held = 0
                self._changed.notify_all()

        def reserve(pixels: int) -> None:
            nonlocal held
            release()
            pixels = self._limit if alone else pixels
            with self._changed:
                self._changed.wait_for(lambda: not self._in_use or self._in_use + pixels <= self._limit)
                self._in_use += pixels
                held = pixels

        try:
            yield reserve
        finally:
            release()
