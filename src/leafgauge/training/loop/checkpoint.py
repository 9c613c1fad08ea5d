"""All that a run needs to carry on after a kill, in one file that is replaced whole."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from leafgauge.core.errors import LeafgaugeError
from leafgauge.methods.checkpoints import Tensors
from leafgauge.training.loop.budget import Budget
from leafgauge.training.weight_files import load_tensors, save_tensors

CHECKPOINT_FILE = "checkpoint.safetensors"


@dataclass
class Record:
    """What has happened in a run so far."""

    step: int = 0
    # The number of validations planned. A resume must not change it, since the last one ends the run.
    checks: int = 8
    validations: int = 0
    searches: int = 0  # The number of searches for false alarms so far.
    history: list[dict[str, Any]] = field(default_factory=list)
    best: dict[str, Any] | None = None  # The report of the best validation.


@dataclass
class RunState:
    weights: Tensors  # These are the network's own tensors, not copies.
    optimizer: torch.optim.Optimizer
    budget: Budget
    average: Tensors = field(default_factory=dict)
    best: Tensors = field(default_factory=dict)
    feedback: Tensors = field(default_factory=dict)
    record: Record = field(default_factory=Record)

    def save(self, path: Path) -> None:
        moments = {
            f"{index}.{name}": value
            for index, entry in self.optimizer.state_dict()["state"].items()
            for name, value in entry.items()
            if value is not None
        }
        parts = {"weights": self.weights, "average": self.average, "best": self.best, "optimizer": moments}
        parts["feedback"] = self.feedback
        tensors = {
            f"{part}/{name}": tensor for part, named in parts.items() for name, tensor in named.items()
        }
        save_tensors(path, tensors, {"record": asdict(self.record), "budget": self.budget.state()})

    def load(self, path: Path) -> None:
        try:
            self._restore(*load_tensors(path))
        except (LeafgaugeError, LookupError, RuntimeError, TypeError, ValueError):
            raise LeafgaugeError(
                f"{path} is damaged, or from another version of leafgauge. Delete it to start afresh."
            ) from None

    def _restore(self, tensors: Tensors, notes: Any) -> None:
        def part(prefix: str) -> Tensors:
            return {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}

        copy_into(self.weights, part("weights/"))
        copy_into(self.average, part("average/"))
        self.best, self.feedback = part("best/"), part("feedback/")
        moments: dict[int, Tensors] = {}
        parameters = [parameter for group in self.optimizer.param_groups for parameter in group["params"]]
        for key, value in part("optimizer/").items():
            index, name = key.split(".", 1)
            parameter = parameters[int(index)]
            # Fused optimisers walk memory in order, so a moment must be laid out as its parameter is.
            laid_out = torch.empty_like(parameter).copy_(value) if value.shape == parameter.shape else value
            moments.setdefault(int(index), {})[name] = laid_out
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})
        self.record = Record(**notes["record"])
        self.budget.resume(notes["budget"])


def copy_into(targets: Tensors, sources: Tensors) -> None:
    for name, target in targets.items():
        target.copy_(sources[name])


def cloned(tensors: Tensors) -> Tensors:
    return {name: tensor.clone() for name, tensor in tensors.items()}
