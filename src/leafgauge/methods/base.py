"""What the training loop needs from a method."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.sample import Sample
from leafgauge.model_folder.config import Kind, Output

# Tensors, or lists and dicts of them. "photos" is (B, H, W, 3) uint8 RGB. The loop moves all to the device.
Batch = dict[str, Any]
# Makes one batch from random numbers alone, which is what makes a run seeded and resumable.
# It runs in worker processes too, so it must pickle and must not hold the network.
BatchMaker = Callable[[np.random.Generator], Batch]


class Settings(BaseModel):
    """A method's options. They are stored with the model, and `train --set NAME=VALUE` changes them."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    # What carries over from the folder that `--from` names: the network's sizes, and its optional parts.
    network_fields: ClassVar[tuple[str, ...]] = ()
    switch_fields: ClassVar[tuple[str, ...]] = ()
    presets: ClassVar[dict[str, dict[str, Any]]] = {}  # what each value of a field `preset` changes

    batch_size: int = Field(8, ge=1)
    # Long side at which photos are shown to the network. None chooses it from the leaves' width.
    size: int | None = Field(None, ge=32, le=4096)
    # Leaves are also learned, and then measured, at up to this width where their photos have the detail.
    fine_width: int | None = Field(None, ge=32, le=1024)

    @classmethod
    def resolve(cls, given: dict[str, Any]) -> Self:
        """The user's choices, over their preset, over the defaults."""
        return cls(**cls.presets.get(str(given.get("preset")), {}) | given)


@dataclass(frozen=True)
class Plan:
    """How to optimise. The loop supplies the clock."""

    optimizer: torch.optim.Optimizer
    rate_factor: Callable[[float], float]  # share of the budget spent -> factor on every learning rate
    epochs: float = 1.0  # length of a run that is given neither minutes nor steps
    clip_norm: float | None = None
    average_weights: bool = False  # validate and ship a moving average of the weights
    steps: float | None = None  # in place of epochs, from a method that counts its own


class Task(nn.Module, ABC):
    """Anything that the loop can optimise: a method, or a pretext task."""

    @abstractmethod
    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """Weighted scalar terms, which the loop adds up and plots. Called under autocast."""

    @abstractmethod
    def plan(self) -> Plan: ...


class Method(Task):
    """A network that ends as a model folder."""

    output: ClassVar[Output]
    kinds: ClassVar[tuple[Kind, ...]] = ("leaf",)  # the photos that it can be trained for
    native_scale: ClassVar[bool] = False  # whether it sees canopy photos at their own resolution
    skips_unmarked: ClassVar[bool] = False  # whether its losses leave out `Sample.unmarked`
    settings_type: ClassVar[type[Settings]]

    def __init__(self, classes: Classes, settings: Any) -> None:
        """Build the network with random weights, reading and downloading nothing."""
        super().__init__()
        self.classes = classes
        self.settings = settings
        self.kind: Kind = self.kinds[0]  # training sets it before it asks for batches

    @classmethod
    def tells_apart(cls, class_maps: Iterable[np.ndarray], classes: Classes, settings: Any) -> bool:
        """Whether it can name the diseases of these labels rightly. If not, they are all called `lesion`."""
        return True

    @property
    def max_instances(self) -> int | None:
        return None

    @abstractmethod
    def load_published(self, init: Path | None) -> str:
        """Load the public starting weights, or the user's `--init` file instead. Says what was loaded."""

    @abstractmethod
    def load_trained(self, tensors: dict[str, Tensor], classes: Classes) -> str:
        """Continue from a model of this method with `classes`.

        Says what was loaded, and raises LeafgaugeError rather than load less than it should.
        """

    def load_pretrained(self, tensors: dict[str, Tensor]) -> str:
        """The same, from a folder that `pretrain` wrote."""
        raise LeafgaugeError("Only ds-detr can start from a pre-training. Use --method ds-detr.")

    def learn_from(self, teacher: "Method") -> None:
        """Take the trained network that `--teacher` names, which is already on the device."""
        raise LeafgaugeError("--teacher takes a swift model, and teaches only swift.")

    @abstractmethod
    def batch_maker(self, samples: Sequence[Sample]) -> BatchMaker:
        """`samples` are at the working scale, with `instance_ids` if the output is instances.

        They lie on disk: index them each time, keep none, and read only the part needed.
        """

    def prepare(self, samples: Sequence[Sample]) -> None:
        """Fit, into buffers, whatever isn't learned by gradient. It runs before the first step."""

    def finish(self, samples: Sequence[Sample]) -> None:
        """The same, after the last step."""

    def int8_part(self) -> tuple[str, list[np.ndarray]] | None:
        """How the names start of the nodes that may run in int8, and photos to set their ranges by."""
        return None

    def feedback_due(self, rounds: int, step: int, progress: float) -> bool:
        """Whether to look for false alarms now, after `rounds` earlier searches."""
        return False

    def false_alarms(self, samples: Sequence[Sample], rounds: int) -> np.ndarray:
        """Rows of integers that say where. They go into the checkpoint, and to `batch_maker_after`."""
        raise NotImplementedError

    def batch_maker_after(self, samples: Sequence[Sample], false_alarms: np.ndarray) -> BatchMaker:
        """Batches that also show the places which the latest search found."""
        raise NotImplementedError

    def data_notes(self, samples: Sequence[Sample]) -> list[str]:
        """What the user should know about how these labels are used; printed, and put on the card."""
        return []

    def graph(self) -> nn.Module:
        """The module to export, sharing this one's weights. docs/formats.md gives its inputs and outputs."""
        raise NotImplementedError

    def graphs(self) -> dict[str, nn.Module]:
        """By contract. A method with several graphs overrides this in place of `graph`."""
        return {self.output: self.graph()}


def normalised(photos: Tensor) -> Tensor:
    """(B, H, W, 3) uint8 RGB to the (B, 3, H, W) floats that ImageNet backbones expect."""
    mean = torch.tensor([123.675, 116.28, 103.53], device=photos.device).view(3, 1, 1)
    inverse_std = 1 / torch.tensor([58.395, 57.12, 57.375], device=photos.device).view(3, 1, 1)
    return (photos.permute(0, 3, 1, 2).float() - mean) * inverse_std
