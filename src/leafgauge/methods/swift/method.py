"""swift as the training loop sees it."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.inference.catalog import bundled_models
from leafgauge.inference.config import WEIGHTS_FILE, read_config
from leafgauge.labels.sample import Sample
from leafgauge.methods.base import Batch, BatchMaker, Method, Plan
from leafgauge.methods.checkpoints import load_exactly, with_rows_by_name
from leafgauge.methods.swift.batches import SwiftBatches
from leafgauge.methods.swift.losses import swift_losses
from leafgauge.methods.swift.network import SwiftNetwork, make_encoder
from leafgauge.methods.swift.settings import SwiftSettings

_WARM_UP = 0.04
_BUNDLED_START = "tomato"  # it has seen the most kinds of lesion


class Swift(Method):
    output = "maps"
    settings_type = SwiftSettings
    settings: SwiftSettings

    def __init__(self, classes: Classes, settings: SwiftSettings) -> None:
        super().__init__(classes, settings)
        try:
            self.network = SwiftNetwork(settings.encoder, settings.width, len(classes.diseases))
        except (RuntimeError, ValueError) as error:
            raise LeafgaugeError(f"swift can't use the encoder '{settings.encoder}': {error}.") from None
        self._teachers: list[SwiftNetwork] = []  # in a list, so that its weights aren't taken for ours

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

    def load_trained(self, tensors: dict[str, Tensor], classes: Classes | None) -> str:
        if classes is None:
            raise LeafgaugeError("Only ds-detr can start from a pre-training. Use --method ds-detr.")
        old, new = (("", *each.diseases) for each in (classes, self.classes))  # the first row is "healthy"
        for layer in ("network.diagnosis32", "network.diagnosis8"):
            tensors = with_rows_by_name(tensors, self, layer, old, new)
        unknown = ", ".join(name for name in new if name not in old)
        return load_exactly(self, tensors, "the trained model") + (f"; new: {unknown}" if unknown else "")

    def learn_from(self, teacher: "Swift") -> None:
        """Blend a larger network's lesion probabilities into the labels."""
        self._teachers = [teacher.network.eval()]

    def batch_maker(self, samples: Sequence[Sample]) -> BatchMaker:
        return SwiftBatches(samples, self.classes, self.settings)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        with torch.no_grad():
            taught = self._teachers[0](batch["photos"])[0][:, 1] if self._teachers else None
        tissue, diagnosis = self.network(batch["photos"])
        return swift_losses(tissue, diagnosis, batch["class_maps"], batch["detailed"], self.classes, taught)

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
        return Plan(optimizer, _rate_factor, epochs=60, clip_norm=5.0, average_weights=True)

    def graph(self) -> nn.Module:
        return _SwiftGraph(self.network)


def _rate_factor(progress: float) -> float:
    return max(0.01, min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP)))


class _SwiftGraph(nn.Module):
    def __init__(self, network: SwiftNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, photo: Tensor) -> tuple[Tensor, Tensor]:
        tissue, diagnosis = self.network(photo)
        return tissue[0], diagnosis[0].softmax(0)
