"""Undo and redo for one photo. It lasts as long as the server, so a reload keeps it."""

from collections import deque
from dataclasses import dataclass

from leafgauge.results.corrections import MaskFiles, State

MOST_STEPS = 100


@dataclass(frozen=True)
class Snapshot:
    state: State | None
    masks: MaskFiles | None  # None where the model's mask stands


class History:
    def __init__(self) -> None:
        self.undo: deque[Snapshot] = deque(maxlen=MOST_STEPS)
        self.redo: deque[Snapshot] = deque()
        self._stroke: str | None = None

    def continues(self, stroke: str | None) -> bool:
        """A stroke is saved in parts, but undone as one."""
        return stroke is not None and stroke == self._stroke

    def record(self, before: Snapshot, stroke: str | None = None) -> None:
        self.undo.append(before)
        self.redo.clear()
        self._stroke = stroke

    def target(self, *, back: bool) -> Snapshot | None:
        stack = self.undo if back else self.redo
        return stack[-1] if stack else None

    def moved(self, left: Snapshot, *, back: bool) -> None:
        (self.undo if back else self.redo).pop()
        (self.redo if back else self.undo).append(left)
        self._stroke = None
