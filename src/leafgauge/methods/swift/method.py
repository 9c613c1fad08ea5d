"""swift as the training loop sees it."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.sample import Sample
from leafgauge.methods.base import Batch, BatchMaker, Method, Plan
from leafgauge.methods.swift.batches import SwiftBatches
from leafgauge.methods.swift.losses import swift_losses
from leafgauge.methods.swift.network import SwiftNetwork, make_encoder
from leafgauge.methods.swift.settings import SwiftSettings

_WARM_UP = 0.04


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
        name = self.settings.encoder
        if init is None and not self.settings.pretrained:
            return "random weights"
        published = make_encoder(name, pretrained=True, file=init)
        self.network.encoder.load_state_dict(published.state_dict())
        return f"the encoder in {init.name}" if init else f"timm's ImageNet encoder {name}"

    def load_trained(self, tensors: dict[str, Tensor], classes: Classes | None) -> str:
        if classes is None:
            raise LeafgaugeError("Pre-trained folders are for --method ds-detr.")
        own, tensors = self.state_dict(), dict(tensors)
        known = [name for name in self.classes.diseases if name in classes.diseases]
        new_rows = [0] + [1 + self.classes.diseases.index(name) for name in known]
        old_rows = [0] + [1 + classes.diseases.index(name) for name in known]
        try:
            for key in (key for key in own if key.startswith("network.diagnosis")):
                rows = own[key].clone()
                rows[new_rows] = tensors[key][old_rows].to(rows)
                tensors[key] = rows
            self.load_state_dict(tensors)
        except (KeyError, RuntimeError):
            raise LeafgaugeError("The model to start from has another encoder or width.") from None
        new = [name for name in self.classes.diseases if name not in known]
        return f"all {len(own)} tensors" + (f", with new outputs for {', '.join(new)}" if new else "")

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
