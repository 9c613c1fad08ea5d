"""The tile classifier as a timm network."""

from typing import Any

import timm
import torch
from torch import Tensor, nn

from leafgauge.core.errors import LeafgaugeError
from leafgauge.methods.checkpoints import load_exactly
from leafgauge.methods.published import PAPER_VIT, Pretrained, paper_vit, start_from


class NetworkClassifier(nn.Module):
    def __init__(self, name: str, side: int, classes: int) -> None:
        super().__init__()
        self.name, self._side = name, side
        try:
            self.backbone = self._backbone(pretrained=False)
            with torch.no_grad():
                features = self.backbone.eval()(torch.zeros(1, 3, side, side)).shape[1]
        except (RuntimeError, ValueError, TypeError, AssertionError) as error:
            raise LeafgaugeError(
                f"RDM can't use the classifier '{name}' on {side} px tiles ({str(error).rstrip('.')}). "
                "Give a timm name, such as resnet50, or catboost."
            ) from None
        self.head = nn.Linear(features, classes)
        # The mean and spread come from the network, since a ViT's differ from ImageNet's.
        statistics: Any = self.backbone.pretrained_cfg
        for key in ("mean", "std"):
            self.register_buffer(key, 255 * torch.tensor(statistics[key]).view(3, 1, 1), persistent=False)
        self.train()

    mean: Tensor
    std: Tensor

    def _backbone(self, *, pretrained: bool) -> nn.Module:
        name = "vit_base_patch16_224.orig_in21k_ft_in1k" if self.name == PAPER_VIT else self.name
        published = timm.get_pretrained_cfg(name) if timm.is_model(name) else None
        size: dict[str, Any] = {"img_size": self._side} if published and published.fixed_input_size else {}
        return timm.create_model(name, pretrained=pretrained, num_classes=0, **size)

    def load_published(self, wanted: Pretrained) -> str:
        def load() -> None:
            tensors = paper_vit() if self.name == PAPER_VIT else self._backbone(pretrained=True).state_dict()
            load_exactly(self.backbone, tensors, self.name)

        return start_from(self.name, wanted, load)

    @property
    def usual_rate(self) -> float:
        """Networks without batch normalisation, such as ViT and VGG, need a lower learning rate."""
        return 5e-4 if any(isinstance(module, nn.BatchNorm2d) for module in self.modules()) else 3e-5

    def features(self, tiles: Tensor) -> Tensor:
        """Map (n, S, S, 3) uint8 tiles to the (n, C) vectors that the head sees."""
        return self.backbone((tiles.permute(0, 3, 1, 2).float() - self.mean) / self.std)

    def forward(self, tiles: Tensor) -> Tensor:
        """Map (n, S, S, 3) uint8 tiles to (n, classes) logits."""
        return self.head(self.features(tiles))
