"""Undo and redo for one photo. It lasts as long as the server, so a reload keeps it."""

from collections import deque
from dataclasses import dataclass

from leafgauge.results.corrections import MaskFiles, State

MOST_STEPS = 100


@dataclass(frozen=True)
class Snapshot:
    state: State | None
    masks: MaskFiles | None  # It is None where the model's mask stands.


class History:
    def __init__(self) -> None:
        self.undo: deque[Snapshot] = deque(maxlen=MOST_STEPS)
        self.redo: deque[Snapshot] = deque()

    def record(self, before: Snapshot) -> None:
        self.undo.append(before)
        self.redo.clear()

    def target(self, *, back: bool) -> Snapshot | None:
        stack = self.undo if back else self.redo
        return stack[-1] if stack else None

    def moved(self, left: Snapshot, *, back: bool) -> None:
        (self.undo if back else self.redo).pop()
        (self.redo if back else self.undo).append(left)
