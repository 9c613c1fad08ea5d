"""U-Net with adaptive patching and feedback (Anwar and colleagues, Sensors 2023, doi:10.3390/s23156942)."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.inference.stands.tile_grid import grid_shape, paste
from leafgauge.labels.sample import Sample
from leafgauge.methods.base import Batch, BatchMaker, Plan, Settings
from leafgauge.methods.baselines.apf_network import ApfNetwork
from leafgauge.methods.baselines.apf_patches import PatchBatches, patch_list, selected_windows, window
from leafgauge.methods.baselines.pixel_method import PixelMethod
from leafgauge.methods.published import RANDOM
from leafgauge.methods.rdm.losses import focal_loss
from leafgauge.methods.schedule import warm_up_and_decay

_FEEDBACK_EPOCHS = 5
_PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "width": 64,
        "batch_size": 64,
        "learning_rate": 1e-6,
        "epochs": 500,
        "least_feedbacks": 0,
        "searched_mp": None,
    },
    "tiny": {"width": 4, "patch": 64, "batch_size": 4},
}


class ApfSettings(Settings):
    network_fields = ("preset", "width")
    presets = _PRESETS

    preset: Literal["laptop", "paper", "tiny"] = "laptop"
    width: int = Field(default=16, ge=2)
    patch: int = Field(default=128, ge=32, multiple_of=32)
    learning_rate: float = Field(default=5e-4, gt=0)
    epochs: float = Field(default=5, gt=0)
    # Feedback runs at least this often, even if the budget is too short for five epochs.
    least_feedbacks: int = Field(default=3, ge=0)
    # Each feedback searches about this many megapixels. None searches every photo.
    searched_mp: float | None = Field(default=6, gt=0)


class UnetApf(PixelMethod):
    kinds = ("canopy",)  # It trains only near lesions, so it would not learn leaves.
    settings_type = ApfSettings
    head = "network.head"
    settings: ApfSettings

    def __init__(self, classes: Classes, settings: ApfSettings) -> None:
        super().__init__(classes, settings)
        self.network = ApfNetwork(settings.width, len(classes.names))
        self._steps_an_epoch = self._steps = 1.0

    def load_published(self, init: Path | None) -> str:
        return self.load_file(init) if init else RANDOM

    def batch_maker(self, samples: Sequence[Sample]) -> BatchMaker:
        settings = self.settings
        patches = patch_list(samples, settings.patch)
        if not len(patches):
            raise LeafgaugeError(
                f"No {settings.patch} px patch of the training photos has more than 1 % lesion, so "
                "unet-apf has nothing to learn. Label more lesions, or use --method swift."
            )
        self._steps_an_epoch = math.ceil(len(patches) / settings.batch_size)
        self._steps = settings.epochs * self._steps_an_epoch
        return self.batch_maker_after(samples, patches)

    def batch_maker_after(self, samples: Sequence[Sample], false_alarms: np.ndarray) -> BatchMaker:
        return PatchBatches(samples, false_alarms, self.settings.patch, self.settings.batch_size)

    def feedback_due(self, rounds: int, step: int, progress: float) -> bool:
        by_epochs = step // (_FEEDBACK_EPOCHS * self._steps_an_epoch)
        return rounds < max(by_epochs, int(progress * (self.settings.least_feedbacks + 1)))

    def false_alarms(self, samples: Sequence[Sample], rounds: int) -> np.ndarray:
        """Rebuild the whole list of patches, from the labels together with the latest predictions."""
        left_px, searched = 1e6 * (self.settings.searched_mp or math.inf), {}
        for index in np.random.default_rng(rounds).permutation(len(samples)).tolist():
            sample = samples[index]
            searched[index] = selected_windows(
                self.predicted(sample.photo) | sample.class_map, self.settings.patch
            )
            if (left_px := left_px - sample.class_map.size) <= 0:
                break
        return patch_list(samples, self.settings.patch, searched)

    def predicted(self, photo: np.ndarray) -> np.ndarray:
        """Predict a class map from patches that don't overlap."""
        side, at_once = self.settings.patch, self.settings.batch_size
        class_map, device = np.zeros(photo.shape[:2], np.uint8), next(self.parameters()).device
        places = list(np.ndindex(grid_shape(photo.shape, side)))
        for first in range(0, len(places), at_once):
            some = places[first : first + at_once]
            patches = np.stack([window(photo, row * side, column * side, side, side) for row, column in some])
            found = self.network(torch.from_numpy(patches).to(device)).max(1).indices.cpu().numpy()
            for (row, column), patch in zip(some, found, strict=True):
                paste(class_map, row, column, patch)
        return class_map

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        logits = self.network(batch["photos"]).float()
        return {
            "focal": 0.5
            * focal_loss(functional.cross_entropy(logits, batch["class_maps"].long(), reduction="none"))
        }

    def plan(self) -> Plan:
        optimizer = torch.optim.RMSprop(self.parameters(), self.settings.learning_rate)
        if self.settings.preset == "paper":
            return Plan(
                optimizer, lambda progress: 0.998 ** (self.settings.epochs * progress), steps=self._steps
            )
        return Plan(optimizer, warm_up_and_decay, steps=self._steps)
