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

# A batch holds tensors, or lists and dicts of them, which the loop moves to the device.
# Its "photos" are (B, H, W, 3) uint8 RGB.
Batch = dict[str, Any]
# A batch depends on the generator alone, so that a run can be repeated and resumed.
# The maker runs in worker processes too, so it must pickle and must not hold the network.
BatchMaker = Callable[[np.random.Generator], Batch]


class Settings(BaseModel):
    """A method's options. They are stored with the model, and `train --set NAME=VALUE` changes them."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    # These settings carry over from the `--from` folder: the network's sizes, and its optional parts.
    network_fields: ClassVar[tuple[str, ...]] = ()
    switch_fields: ClassVar[tuple[str, ...]] = ()
    # For each value of the field `preset`, this lists the defaults that it changes.
    presets: ClassVar[dict[str, dict[str, Any]]] = {}

    batch_size: int = Field(8, ge=1)
    # Photos are shown to the network with this long side. None chooses it from the leaves' width.
    size: int | None = Field(None, ge=32, le=4096)
    # Leaves are also learned, and then measured, at up to this width where their photos have the detail.
    fine_width: int | None = Field(None, ge=32, le=1024)

    @classmethod
    def resolve(cls, given: dict[str, Any]) -> Self:
        """Build settings in which the user's choices override the preset, and the preset the defaults."""
        return cls(**cls.presets.get(str(given.get("preset")), {}) | given)


@dataclass(frozen=True)
class Plan:
    """A task's optimiser and schedule. The loop keeps track of how much of the budget is spent."""

    optimizer: torch.optim.Optimizer
    # This maps the share of the budget spent to a factor on every learning rate.
    rate_factor: Callable[[float], float]
    epochs: float = 1.0  # A run lasts this long if it is given neither minutes nor steps.
    clip_norm: float | None = None
    average_weights: bool = False  # If set, a moving average of the weights is validated and saved.
    steps: float | None = None  # A method that counts its own steps gives these in place of epochs.


class Task(nn.Module, ABC):
    """Anything that the loop can optimise: a method, or a pretext task."""

    @abstractmethod
    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """Return weighted scalar terms, which the loop adds up and plots. It runs under autocast."""

    @abstractmethod
    def plan(self) -> Plan: ...


class Method(Task):
    """A task whose trained network is saved as a model folder."""

    output: ClassVar[Output]
    kinds: ClassVar[tuple[Kind, ...]] = ("leaf",)  # The method can be trained for these kinds of photo.
    native_scale: ClassVar[bool] = False  # If set, canopy photos are seen at their own resolution.
    skips_unmarked: ClassVar[bool] = False  # If set, the losses leave out `Sample.unmarked`.
    settings_type: ClassVar[type[Settings]]

    def __init__(self, classes: Classes, settings: Any) -> None:
        """Build the network with random weights, reading and downloading nothing."""
        super().__init__()
        self.classes = classes
        self.settings = settings
        self.kind: Kind = self.kinds[0]  # Training sets this before it asks for batches.

    @classmethod
    def tells_apart(cls, class_maps: Iterable[np.ndarray], classes: Classes, settings: Any) -> bool:
        """Say whether the method can tell these labels' diseases apart. If not, all are called `lesion`."""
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
        """Start from the weights that `pretrain` wrote, and say what was loaded."""
        raise LeafgaugeError("Only ds-detr can start from a pre-training. Use --method ds-detr.")

    def learn_from(self, teacher: "Method") -> None:
        """Take the trained network that `--teacher` names, which is already on the device."""
        raise LeafgaugeError("--teacher takes a swift model, and teaches only swift.")

    @abstractmethod
    def batch_maker(self, samples: Sequence[Sample]) -> BatchMaker:
        """Return the function that draws training batches from `samples`.

        The samples are at the working scale, with `instance_ids` if the output is instances.
        They lie on disk: index them each time, keep none, and read only the part needed.
        """

    def prepare(self, samples: Sequence[Sample]) -> None:
        """Fit, into buffers, whatever isn't learned by gradient. It runs before the first step."""

    def finish(self, samples: Sequence[Sample]) -> None:
        """Fit whatever depends on the trained weights. It runs after the last step."""

    def int8_part(self) -> tuple[str, list[np.ndarray]] | None:
        """Return the name prefix of the nodes that may run in int8, and photos to calibrate them on."""
        return None

    def feedback_due(self, rounds: int, step: int, progress: float) -> bool:
        """Say whether to look for false alarms now, after `rounds` earlier searches."""
        return False

    def false_alarms(self, samples: Sequence[Sample], rounds: int) -> np.ndarray:
        """Locate false alarms, as rows of integers for the checkpoint and for `batch_maker_after`."""
        raise NotImplementedError

    def batch_maker_after(self, samples: Sequence[Sample], false_alarms: np.ndarray) -> BatchMaker:
        """Return a batch maker that also shows the places which the latest search found."""
        raise NotImplementedError

    def data_notes(self, samples: Sequence[Sample]) -> list[str]:
        """Return notes on how these labels are used, which are printed and put on the model card."""
        return []

    def graph(self) -> nn.Module:
        """Return the module to export, which shares these weights. docs/formats.md gives its contract."""
        raise NotImplementedError

    def graphs(self) -> dict[str, nn.Module]:
        """Return the modules to export, by the name of their contract.

        A method with several graphs overrides this in place of `graph`.
        """
        return {self.output: self.graph()}


def normalised(photos: Tensor) -> Tensor:
    """Convert (B, H, W, 3) uint8 RGB to the (B, 3, H, W) floats that ImageNet backbones expect."""
    mean = torch.tensor([123.675, 116.28, 103.53], device=photos.device).view(3, 1, 1)
    inverse_std = 1 / torch.tensor([58.395, 57.12, 57.375], device=photos.device).view(3, 1, 1)
    return (photos.permute(0, 3, 1, 2).float() - mean) * inverse_std
