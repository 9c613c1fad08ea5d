"""What every run has, whatever it trains: a budget, a seed, a folder, hardware and its processes."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import torch

from leafgauge.core.errors import LeafgaugeError
from leafgauge.training.distributed import World
from leafgauge.training.hardware import Hardware
from leafgauge.training.loop.budget import Budget
from leafgauge.training.loop.checkpoint import CHECKPOINT_FILE
from leafgauge.training.workspace import holding


@dataclass(frozen=True)
class Run:
    budget: Budget
    seed: int
    folder: Path
    hardware: Hardware
    say: Callable[[str], None]
    progress: Callable[[float], None] | None = None
    world: World = field(default_factory=World)

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**32:
            raise LeafgaugeError(f"--seed must be from 0 to {2**32 - 1}, not {self.seed}.")

    @property
    def checkpoint(self) -> Path:
        return self.folder / CHECKPOINT_FILE

    def holding_folder(self) -> AbstractContextManager[None]:
        return holding(self.folder) if self.world.is_main else nullcontext()


@contextmanager
def started(
    out: str | Path,
    limits: tuple[float | None, int | None],
    seed: int,
    device: str | None,
    say: Callable[[str], None],
    progress: Callable[[float], None] | None = None,
) -> Iterator[Run]:
    """Start this process's part of a run.

    `limits` is (minutes, steps). All processes leave the block together.
    """
    world = World.launched()
    with world.together():
        if not world.is_main:
            say, progress = (lambda line: None), None
        hardware = Hardware.best(device, world.size)
        try:
            yield Run(Budget(*limits), seed, Path(out).expanduser(), hardware, say, progress, world)
        except torch.OutOfMemoryError:
            raise LeafgaugeError("The GPU ran out of memory. Lower --set batch_size=N.") from None
        world.broadcast(None)  # The others wait here until the main process has finished the folder.
