"""swift as the training loop sees it."""

from collections.abc import Sequence
from itertools import chain, count, islice
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.sample import Sample
from leafgauge.methods.base import Batch, BatchMaker, Method, Plan
from leafgauge.methods.checkpoints import load_exactly, with_rows_by_name
from leafgauge.methods.schedule import warm_up_and_decay
from leafgauge.methods.swift.canopy_batches import CanopyBatches, find_false_alarms
from leafgauge.methods.swift.familiarity import Familiarity, leaf_summary, middle
from leafgauge.methods.swift.leaf_batches import SwiftBatches
from leafgauge.methods.swift.losses import swift_losses
from leafgauge.methods.swift.network import SwiftNetwork, make_encoder
from leafgauge.methods.swift.settings import SwiftSettings
from leafgauge.model_folder.catalog import bundled_models
from leafgauge.model_folder.config import WEIGHTS_FILE, read_config

_SEARCHES_AT = (0.2, 0.4, 0.6, 0.8)  # False alarms are searched for at these shares of the budget.
_FAMILIAR_PHOTOS = 300
_INT8_CROPS, _FEWEST_FOR_INT8 = 96, 40  # Fewer photos than this don't show how large the activations can get.
_BUNDLED_START = "tomato"  # This model has seen the most kinds of lesion.


class Swift(Method):
    output = "maps"
    kinds = ("leaf", "canopy")
    skips_unmarked = True
    settings_type = SwiftSettings
    settings: SwiftSettings

    def __init__(self, classes: Classes, settings: SwiftSettings) -> None:
        super().__init__(classes, settings)
        try:
            self.network = SwiftNetwork(settings.encoder, settings.width, len(classes.diseases))
        except (RuntimeError, ValueError) as error:
            raise LeafgaugeError(f"swift can't use the encoder '{settings.encoder}': {error}.") from None
        self.familiarity = Familiarity(self.network.diagnosis32.in_channels)
        # A list keeps torch from registering the teacher's weights as ours.
        self._teachers: list[SwiftNetwork] = []
        self._int8_photos: list[np.ndarray] = []

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        # Only the batch norms depend on the mode, so evaluation mode freezes just their statistics.
        self.network.train(mode and not self.settings.frozen_norms)
        return self

    def load_published(self, init: Path | None) -> str:
        settings = self.settings
        if init is None and not settings.pretrained:
            return "random weights"
        if init is None and settings.start == "bundled":
            folder = bundled_models()[_BUNDLED_START]
            config = read_config(folder)
            if all(config.settings[name] == getattr(settings, name) for name in settings.network_fields):
                account = self.load_trained(load_file(folder / WEIGHTS_FILE), config.class_table)
                return f"the bundled '{_BUNDLED_START}': {account}"
        published = make_encoder(settings.encoder, pretrained=True, file=init)
        self.network.encoder.load_state_dict(published.state_dict())
        return f"the encoder in {init.name}" if init else f"timm's ImageNet encoder {settings.encoder}"

    def load_trained(self, tensors: dict[str, Tensor], classes: Classes) -> str:
        # The first row stands for "healthy".
        old, new = (("", *each.diseases) for each in (classes, self.classes))
        for layer in ("network.diagnosis32", "network.diagnosis8"):
            tensors = with_rows_by_name(tensors, self, layer, old, new)
        unknown = ", ".join(name for name in new if name not in old)
        account = load_exactly(self, tensors, "the trained model", optional=["contact"])
        return account + (f"; new: {unknown}" if unknown else "")

    def learn_from(self, teacher: Method) -> None:
        """Blend a larger network's lesion probabilities into the labels."""
        if isinstance(teacher, Swift):
            self._teachers = [teacher.network.eval()]
        else:
            super().learn_from(teacher)

    def batch_maker(self, samples: Sequence[Sample]) -> BatchMaker:
        if self.kind == "canopy":
            return CanopyBatches(samples, self.settings)
        return SwiftBatches(samples, self.classes, self.settings)

    def feedback_due(self, rounds: int, step: int, progress: float) -> bool:
        return self.kind == "canopy" and rounds < sum(progress >= share for share in _SEARCHES_AT)

    def false_alarms(self, samples: Sequence[Sample], rounds: int) -> np.ndarray:
        def lesions(photos: np.ndarray) -> np.ndarray:
            tissue = self.network(torch.from_numpy(photos).to(self.familiarity.usual.device))[0]
            return (tissue[:, 1] > 0).cpu().numpy()

        return find_false_alarms(samples, lesions, self.settings, np.random.default_rng(rounds))

    def batch_maker_after(self, samples: Sequence[Sample], false_alarms: np.ndarray) -> BatchMaker:
        return CanopyBatches(samples, self.settings, false_alarms)

    @torch.no_grad()
    def finish(self, samples: Sequence[Sample]) -> None:
        shown = [one for one in range(len(samples)) if self.kind == "canopy" or samples[one].class_map.any()]
        summaries = []
        for index in np.random.default_rng(0).permutation(shown)[:_FAMILIAR_PHOTOS]:
            photo = torch.tensor(middle(samples[index].photo), device=self.familiarity.usual.device)
            tissue, _, deepest, _ = self.network(photo[None])
            summaries.append(leaf_summary(deepest, tissue[:, :1] if self.classes.has_leaf else None))
        self.familiarity.fit(torch.cat(summaries))
        suits_int8 = (
            self.settings.encoder.startswith("mobilenetv4_conv_small") and len(shown) >= _FEWEST_FOR_INT8
        )
        if self.settings.int8 and suits_int8:
            batches = map(self.batch_maker(samples), map(np.random.default_rng, count()))
            photos = chain.from_iterable(batch["photos"].numpy() for batch in batches)
            self._int8_photos = list(islice(photos, _INT8_CROPS))

    def int8_part(self) -> tuple[str, list[np.ndarray]] | None:
        """Quantise the encoder's blocks only.

        The first layer gains nothing, and the decoder needs its precision.
        """
        return ("/network/encoder/blocks", self._int8_photos) if self._int8_photos else None

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        with torch.no_grad():
            taught = self._teachers[0](batch["photos"])[0][:, 1] if self._teachers else None
        return swift_losses(
            self.network(batch["photos"]), batch, self.classes, taught, self.settings.per_photo
        )

    def plan(self) -> Plan:
        settings = self.settings
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, parameter in self.network.named_parameters():
            share = settings.encoder_rate_share if name.startswith("encoder.") else 1.0
            decay = settings.weight_decay if parameter.ndim > 1 else 0.0
            groups.setdefault((share * settings.learning_rate, decay), []).append(parameter)
        optimizer = torch.optim.AdamW(
            [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()],
            fused=True,
        )
        return Plan(optimizer, warm_up_and_decay, epochs=60, clip_norm=5.0, average_weights=True)

    def graph(self) -> nn.Module:
        return _SwiftGraph(self)


class _SwiftGraph(nn.Module):
    def __init__(self, method: Swift) -> None:
        super().__init__()
        self.network, self.familiarity, self._has_leaf = (
            method.network,
            method.familiarity,
            method.classes.has_leaf,
        )

    def forward(self, photo: Tensor) -> tuple[Tensor, ...]:
        tissue, diagnosis, deepest, contact = self.network(photo)
        summary = leaf_summary(deepest, tissue[:, :1] if self._has_leaf else None)
        outputs = tissue[0], diagnosis[0].softmax(0), self.familiarity(summary)[0]
        return (*outputs, contact[0]) if self._has_leaf else outputs
