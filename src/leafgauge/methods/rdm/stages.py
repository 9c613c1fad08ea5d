"""RDM's two networks, each a task that can be trained by itself."""

from abc import abstractmethod
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from leafgauge.core.classes import Classes
from leafgauge.methods.base import Batch, Plan, Task
from leafgauge.methods.checkpoints import load_exactly, read_tensors
from leafgauge.methods.published import RANDOM, start_from
from leafgauge.methods.rdm.batches import ClassifierBatches, GroupBatches
from leafgauge.methods.rdm.boosted import BoostedClassifier, colour_features
from leafgauge.methods.rdm.classifier import NetworkClassifier
from leafgauge.methods.rdm.dcfm import Dcfm, from_original
from leafgauge.methods.rdm.gconet import GcoNet, GcoNetPlus
from leafgauge.methods.rdm.segmenter import Groups, Segmenter
from leafgauge.methods.rdm.settings import CATBOOST, RdmSettings
from leafgauge.methods.rdm.tiles import TileSet
from leafgauge.methods.schedule import warm_up_and_decay

_SEGMENTERS: dict[str, Any] = {"dcfm": Dcfm, "gconet": GcoNet, "gconet-plus": GcoNetPlus}
_FEATURES_AT_ONCE = 16
_COLD_STEPS, _COLD_CROSSENTROPY = 500, 20.0


def plan_for(groups: list[dict[str, Any]], settings: RdmSettings, steps: float | None = None) -> Plan:
    optimizer = torch.optim.Adam(groups, fused=True)
    if settings.schedule == "constant":
        return Plan(optimizer, lambda _: 1.0, steps=steps)
    return Plan(optimizer, warm_up_and_decay, average_weights=True, steps=steps)


class Stage(Task):
    def __init__(self, classes: Classes, settings: RdmSettings, seed: int) -> None:
        super().__init__()
        self.settings, self.seed = settings, seed

    @classmethod
    def seeded(cls, classes: Classes, settings: RdmSettings, seed: int) -> Self:
        torch.manual_seed(seed)
        return cls(classes, settings, seed)

    @abstractmethod
    def parameter_groups(self) -> list[dict[str, Any]]: ...

    def plan(self) -> Plan:
        return plan_for(self.parameter_groups(), self.settings)


class ClassifierStage(Stage):
    def __init__(self, classes: Classes, settings: RdmSettings, seed: int) -> None:
        super().__init__(classes, settings, seed)
        count = 1 + len(classes.diseases)
        self.is_boosted = settings.classifier.lower() == CATBOOST
        self.network = (
            BoostedClassifier(count)
            if self.is_boosted
            else NetworkClassifier(settings.classifier, settings.tile, count)
        )

    def load_published(self) -> str:
        if isinstance(self.network, BoostedClassifier):
            return "no weights"
        return self.network.load_published(self.settings.pretrained)

    def batches(self, tiles: TileSet) -> ClassifierBatches:
        return ClassifierBatches(tiles, self.settings, self.seed)

    def grow_trees(self, tiles: TileSet) -> int:
        """Train CatBoost in one go, and return the number of trees."""
        assert isinstance(self.network, BoostedClassifier)
        pool, device = self.batches(tiles).pool, self.network.leaves.device
        distinct, places = np.unique(pool, return_inverse=True)  # Balancing may repeat tiles.
        features = []
        for first in range(0, len(distinct), _FEATURES_AT_ONCE):
            pixels = np.stack([tiles.pixels(tile) for tile in distinct[first : first + _FEATURES_AT_ONCE]])
            features.append(colour_features(torch.from_numpy(pixels).to(device)).cpu().numpy())
        return int(self.network.fit(np.concatenate(features)[places], pool["label"], self.seed).tree_count_)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        return {"classifier": functional.cross_entropy(self.network(batch["photos"]), batch["labels"])}

    def parameter_groups(self) -> list[dict[str, Any]]:
        if isinstance(self.network, BoostedClassifier):
            return []
        rate = self.settings.classifier_rate or self.network.usual_rate
        return [
            {
                "params": list(self.parameters()),
                "lr": rate,
                "weight_decay": 1e-3,
                "decoupled_weight_decay": True,
            }
        ]

    def forward(self, tiles: Tensor) -> Tensor:
        """Return each tile's class probabilities. This is exported as the graph `tile_classes`."""
        return self.network(tiles).softmax(1)


class SegmenterStage(Stage):
    cold_steps: Tensor

    def __init__(self, classes: Classes, settings: RdmSettings, seed: int) -> None:
        super().__init__(classes, settings, seed)
        self.network: Segmenter = _SEGMENTERS[settings.segmenter](settings, 1 + len(classes.diseases))
        self.has_trained_encoder = False  # An encoder with random weights is never frozen.
        # This counts the steps left with a heavier cross-entropy. As a buffer, it survives a resume.
        self.register_buffer("cold_steps", torch.tensor(0))

    def load_published(self, init: Path | None = None) -> str:
        if init:
            account = load_exactly(self.network, from_original(read_tensors(init)), init.name)
        else:
            account = start_from(
                self.settings.encoder, self.settings.pretrained, self.network.encoder.load_published
            )
            # The paper starts from COCO. From Kaiming's weights, DCFM's logits are about 100,000, where an
            # IoU loss has no gradient, and its network settles on marking nothing.
            if not self.settings.batch_norm:
                self.network.calm()
                self.cold_steps.fill_(_COLD_STEPS)
        self.has_trained_encoder = not account.startswith(RANDOM)
        return account

    def batches(self, tiles: TileSet) -> GroupBatches:
        return GroupBatches(tiles, self.settings, self.seed, paired=self.network.needs_pairs)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        self.network.crossentropy = _COLD_CROSSENTROPY if self.cold_steps else self.settings.crossentropy
        self.cold_steps.sub_(1).clamp_(min=0)
        masks = batch["group_masks"][:, None].float()
        groups = Groups(
            batch["group_photos"], masks, batch["group_labels"], batch["group_sizes"], batch["paired"]
        )
        return self.network.losses(groups)

    def parameter_groups(self) -> list[dict[str, Any]]:
        settings, encoder = self.settings, self.network.encoder
        published: nn.Module = encoder.backbone
        rate = settings.encoder_rate if self.has_trained_encoder else settings.segmenter_rate
        if settings.frozen and self.has_trained_encoder:
            encoder.backbone.requires_grad_(False)
            published = encoder.last_convolution()
        published.requires_grad_(rate > 0)
        new = [
            value
            for name, value in self.network.named_parameters()
            if not name.startswith("encoder.backbone.")
        ]
        return [
            {"params": parameters, "lr": lr, "betas": (0.9, 0.99), "weight_decay": 1e-4}
            for parameters, lr in ((new, settings.segmenter_rate), (list(published.parameters()), rate))
        ]

    def forward(self, tiles: Tensor) -> tuple[Tensor, Tensor]:
        """Return one group's mask logits and responses. This is exported as the graph `tile_masks`."""
        return self.network(tiles)
