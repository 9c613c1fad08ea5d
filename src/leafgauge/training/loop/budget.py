"""How long a run may take, and how much of that is spent."""

import math
import time
from dataclasses import dataclass, field

from leafgauge.core.errors import LeafgaugeError

# At least this share of the time goes to steps, even if starting and finishing would use all of it.
_MIN_TRAINING_SHARE = 0.25


@dataclass
class Budget:
    """A limit in wall-clock minutes, in steps, or both. A resumed run carries on with what was left."""

    minutes: float | None = None
    steps: int | None = None
    reserve_seconds: float = 0.0  # This time is kept for validation and export after the last step.
    _started: float = field(default_factory=time.monotonic)
    _first_step_at: float = 0.0

    def __post_init__(self) -> None:
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise LeafgaugeError(f"--minutes must be a number above 0, not {self.minutes:g}.")
        if self.steps is not None and self.steps < 1:
            raise LeafgaugeError(f"--steps must be at least 1, not {self.steps}.")

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def begin_steps(self) -> None:
        self._first_step_at = self.seconds

    def progress(self, step: int) -> float:
        """Return the share of the budget that is spent: 0 at the first step, and 1 at the end."""
        shares = [] if self.steps is None else [step / self.steps]
        if self.minutes is not None and step:
            total = 60 * self.minutes
            span = max(total - self.reserve_seconds - self._first_step_at, _MIN_TRAINING_SHARE * total)
            shares.append((self.seconds - self._first_step_at) / span)
        return min(1.0, max(shares, default=0.0))

    def state(self) -> dict[str, float]:
        return {"seconds": self.seconds, "first_step_at": self._first_step_at}

    def resume(self, state: dict[str, float]) -> None:
        self._started = time.monotonic() - state["seconds"]
        self._first_step_at = state["first_step_at"]
