"""The processes that torchrun starts for one run.

Without torchrun, the world is this process alone. Accelerate would replace only the rank and the broadcast
here. Most of this file turns a failure in any process into one message, and keeps long waits off the GPUs'
backend, and Accelerate does neither.
"""

import atexit
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

import torch
from torch import distributed

from leafgauge.core.errors import LeafgaugeError, first_line

T = TypeVar("T")

# The other processes wait this long while the main one reads the photos, validates or exports.
_PATIENCE = timedelta(hours=24)
_SILENCE_S = 20  # The process that failed gets this long to say why, after which torchrun ends the rest.


@dataclass(frozen=True)
class World:
    rank: int = 0
    size: int = 1

    @classmethod
    def launched(cls) -> "World":
        if not distributed.is_available() or not distributed.is_torchelastic_launched():
            return cls()
        return cls(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))

    @property
    def is_main(self) -> bool:
        """Whether this is the process that keeps the clock, decides, writes files and prints."""
        return self.rank == 0

    def broadcast(self, value: Any) -> Any:
        """Return the main process's `value` in every process. The others wait for it."""
        sent = [value]
        if self.size > 1:
            distributed.broadcast_object_list(sent, 0, _messages())
        return value if self.is_main else sent[0]

    def from_main(self, decide: Callable[[], T]) -> T:
        """Call `decide` in the main process alone, and return its result in every process."""
        return self.broadcast(decide() if self.is_main else None)

    @contextmanager
    def together(self) -> Iterator[None]:
        """End all processes if the block fails in one, and report only the earliest failure."""
        if self.size == 1:
            yield
            return
        board = distributed.TCPStore(os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"]))
        try:
            _messages()
            yield
        except Exception as error:
            # It could hang, waiting for the other processes.
            atexit.unregister(distributed.destroy_process_group)
            raise self._earliest(board, error) from None

    def _earliest(self, board: distributed.Store, error: Exception) -> LeafgaugeError:
        line = first_line(error)
        if isinstance(error, RuntimeError) and "gloo/transport" in line:
            line = "Training stopped, since one of its processes was lost. Repeat the command to resume it."
        elif not isinstance(error, LeafgaugeError):
            line = (
                f"Training stopped in process {self.rank + 1} of {self.size}; the same command carries on "
                f"({type(error).__name__}: {line})."
            )
        key = f"leafgauge/failure/{os.environ.get('TORCHELASTIC_RESTART_COUNT')}"
        try:
            rank = int(board.compare_set(key, "", str(self.rank)))
        except RuntimeError:  # torchrun itself is gone.
            return LeafgaugeError(line)
        if rank == self.rank:
            return LeafgaugeError(line)
        time.sleep(_SILENCE_S)
        return LeafgaugeError(f"Training stopped, since process {rank + 1} of {self.size} failed.")


@cache
def _messages() -> Any:
    """Return the group for small messages.

    It uses Gloo on the CPU, whichever backend carries the gradients.
    """
    if not distributed.is_initialized():
        distributed.init_process_group("gloo", timeout=_PATIENCE)
        atexit.register(distributed.destroy_process_group)
    return distributed.new_group(backend="gloo", timeout=_PATIENCE)


@cache
def gradient_group(device: torch.device) -> Any:
    has_nccl = device.type == "cuda" and distributed.is_nccl_available()
    return distributed.new_group(backend="nccl" if has_nccl else "gloo", timeout=_PATIENCE)
