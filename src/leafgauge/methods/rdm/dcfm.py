"""DCFM: democratic co-salient feature mining (Yu and colleagues, CVPR 2022)."""

import re

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from leafgauge.methods.checkpoints import Tensors
from leafgauge.methods.rdm.decoder import Decoder, kaiming
from leafgauge.methods.rdm.democratic import FeatureEnhancement, Prototype, PrototypeGeneration
from leafgauge.methods.rdm.encoder import resized
from leafgauge.methods.rdm.losses import self_contrastive_loss, two_sided_iou_loss
from leafgauge.methods.rdm.segmenter import Groups, Segmenter
from leafgauge.methods.rdm.settings import RdmSettings


class Dcfm(Segmenter):
    def __init__(self, settings: RdmSettings, classes: int) -> None:
        super().__init__(settings, classes)
        top, skips = self.encoder.top_channels, self.encoder.skip_channels
        self._positions = settings.positions
        self.generation = PrototypeGeneration(top)
        self.enhancement = FeatureEnhancement(top, renormalise=settings.renormalise)
        self.decoder = Decoder(top, skips, settings.width, batch_norm=settings.batch_norm, aligned=False)
        kaiming(self.generation)
        kaiming(self.enhancement)

    def calm(self) -> None:
        self.enhancement.calm(self._positions)
        self.decoder.calm()

    def outputs(
        self, tiles: Tensor, sizes: list[int] | None = None
    ) -> tuple[list[Tensor], list[Prototype], Tensor]:
        """Return each level's (n, 1, S, S) logits, each group's prototype, and the top features."""
        top, skips = self.encoder(tiles)
        top = top.float()
        # The rank multipliers reach 196³, which needs float32.
        with torch.autocast(top.device.type, enabled=False):
            prototypes = [self.generation(group) for group in (top.split(sizes) if sizes else [top])]
            enhanced = self.enhancement(torch.cat([prototype.fused for prototype in prototypes]))
        return (
            [resized(logits, tiles.shape[1:3]) for logits in self.decoder(enhanced, skips)],
            prototypes,
            top,
        )

    def forward(self, tiles: Tensor) -> tuple[Tensor, Tensor]:
        logits, (prototype,), _ = self.outputs(tiles)
        return logits[-1][:, 0], prototype.response[:, 0]

    @torch.no_grad()
    def boost_activity(self, group: np.ndarray) -> dict[str, float]:
        """Measure the rank boost's effect on a group of (n, S, S, 3) uint8 tiles.

        `attention_moved` is the share of a row's weight that it moves to other links. `attention_size` is the
        norm of the attention's term over that of the features to which it is added.
        """
        top = self.encoder(torch.from_numpy(group).to(self.enhancement.gain.device))[0]
        fused = self.generation(top).fused
        features = self.enhancement.entry(fused).relu()
        plain, boosted = self.enhancement.attention(features)
        moved = (boosted / boosted.sum(-1, keepdim=True) - plain).abs().sum(-1) / 2
        size = (self.enhancement(fused) - features).norm() / features.norm().clamp(min=1e-12)
        return {"attention_moved": moved.mean().item(), "attention_size": size.item()}

    def losses(self, groups: Groups) -> dict[str, Tensor]:
        levels, prototypes, top = self.outputs(groups.tiles, groups.sizes)
        # The masks are averaged, since the original's bilinear reduction reads 4 of a cell's 256 pixels and
        # loses thin stripes.
        shares = functional.avg_pool2d(groups.masks, 16)
        with torch.autocast(top.device.type, enabled=False):
            parts = zip(prototypes, top.split(groups.sizes), shares.split(groups.sizes), strict=True)
            contrasts = [
                self_contrastive_loss(
                    whole.vector, *(self.generation(group * part).vector for part in (y, 1 - y))
                )
                for whole, group, y in parts
            ]
        return {
            "iou": torch.stack(
                [two_sided_iou_loss(logits.sigmoid(), groups.masks) for logits in levels]
            ).sum(),
            "contrast": 0.1 * torch.stack(contrasts).mean(),
        } | self._pixel_term(levels[-1], groups.masks)


_VGG_CONVOLUTIONS = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))
_ORIGINAL_NAMES = {
    r"^(module\.)?(dcfmnet\.)?": "",
    r"^fusion\.conv\.": "generation.residual.",
    r"^fusion\.(\w+)_transform\.": r"generation.\1.",
    r"^aug\.conv\.0\.": "enhancement.entry.",
    r"^aug\.(\w+)_transform\.": r"enhancement.\1.",
    r"^decoder\.toplayer\.": "decoder.top.",
    **{
        rf"^decoder\.{theirs.format(4 - level)}\.": f"decoder.{ours}.{level}."
        for level in range(4)
        for theirs, ours in (
            (r"latlayer{}\.convlayer", "laterals"),
            (r"enlayer{}\.enlayer", "merges"),
            (r"dslayer{}\.enlayer", "sides"),
            (r"dslayer{}\.predlayer\.0", "outputs"),
        )
    },
    **{
        rf"^backbone\.conv{stage}\.conv{stage}_{layer}\.": f"encoder.backbone.features_{index}."
        for stage, indices in enumerate(_VGG_CONVOLUTIONS, 1)
        for layer, index in enumerate(indices, 1)
    },
}


def from_original(tensors: Tensors) -> Tensors:
    """Rename a checkpoint of DCFM's authors to our names, and drop VGG's unused dense layers."""
    renamed = {"enhancement.gain": torch.tensor(1.0)}
    for name, value in tensors.items():
        for pattern, replacement in _ORIGINAL_NAMES.items():
            name = re.sub(pattern, replacement, name)
        if not name.startswith("backbone.classifier."):
            renamed[name] = value
    return renamed
