"""GCoNet and GCoNet+ (Fan and colleagues, CVPR 2021; Zheng and colleagues, TPAMI 2023).

They train on two groups of different classes. One disease gives only one class, so the second is a group of
clear tiles: with two diseased groups, the networks would learn to tell photos apart.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from leafgauge.methods.base import normalised
from leafgauge.methods.rdm.decoder import ConfidenceEnhancement, Decoder, PlusDecoder, kaiming
from leafgauge.methods.rdm.democratic import group_affinity, spanning_unit
from leafgauge.methods.rdm.encoder import resized
from leafgauge.methods.rdm.losses import focal_loss, iou_losses, symmetric_triplet_loss
from leafgauge.methods.rdm.segmenter import Groups, Segmenter
from leafgauge.methods.rdm.settings import RdmSettings


class GroupAffinity(nn.Module):
    gain: Tensor

    def __init__(self, channels: int, positions: int) -> None:
        super().__init__()
        self.query, self.key, self.output = (nn.Conv2d(channels, channels, 1) for _ in range(3))
        kaiming(self, fan_out=True)
        # The attention sums to 1 and is then averaged over the positions. Without this constant factor, the
        # consensus is so small that it is slow to tell one group from another.
        self.register_buffer("gain", torch.tensor(float(positions)))

    def forward(self, top: Tensor) -> tuple[Tensor, Tensor]:
        """Return one group's consensus (1, C, 1, 1), and its attention (n, 1, h, w)."""
        attention = group_affinity(self.query(top), self.key(top)).float().softmax(1).view_as(top[:, :1])
        return self.output(self.gain * top * attention).mean((0, 2, 3), keepdim=True), attention


class _Collaborating(Segmenter):
    needs_pairs = True

    def __init__(self, settings: RdmSettings, classes: int) -> None:
        super().__init__(settings, classes)
        top, self._auxiliary = self.encoder.top_channels, settings.auxiliary
        self.affinity = GroupAffinity(top, settings.positions)
        self.collaborator = nn.Sequential(
            nn.Conv2d(top, top // 4, 3, padding=1), nn.ReLU(), nn.Conv2d(top // 4, 1, 1)
        )
        self.namer = nn.Linear(top, classes)
        kaiming(self.namer, fan_out=True)

    def _encoded(self, groups: Groups) -> tuple[Tensor, list[Tensor], Tensor]:
        """Return the top features, the skips, and for each tile its group's consensus."""
        top, skips = self.encoder(groups.tiles)
        each = [self.affinity(group)[0].expand(len(group), -1, -1, -1) for group in top.split(groups.sizes)]
        return top, skips, torch.cat(each)

    def collaboration(self, top: Tensor, consensus: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Return logits and targets: the masks under a group's own consensus, zeros under its partner's."""
        crossed = consensus.roll(len(top) // 2, 0)
        logits = self.collaborator(torch.cat([top * consensus, top * crossed])).float()
        return resized(logits, masks.shape[2:], True), torch.cat([masks, torch.zeros_like(masks)])

    def _naming_loss(self, top: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(self.namer(top.mean((2, 3))), labels)

    def _pair_terms(self, top: Tensor, consensus: Tensor, groups: Groups) -> dict[str, Tensor]:
        logits, targets = self.collaboration(top, consensus, groups.masks)
        crossentropy = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
        return {
            "collaboration": self._auxiliary * 250 * focal_loss(crossentropy),
            "naming": self._auxiliary * 3 * self._naming_loss(top, groups.labels),
        }


class GcoNet(_Collaborating):
    def __init__(self, settings: RdmSettings, classes: int) -> None:
        super().__init__(settings, classes)
        top, skips = self.encoder.top_channels, self.encoder.skip_channels
        self.decoder = Decoder(top, skips, settings.width, batch_norm=settings.batch_norm, aligned=True)

    def calm(self) -> None:
        self.decoder.calm()

    def forward(self, tiles: Tensor) -> tuple[Tensor, Tensor]:
        top, skips = self.encoder(tiles)
        consensus, attention = self.affinity(top)
        probabilities = resized(self.decoder(top * consensus, skips)[-1].sigmoid(), tiles.shape[1:3], True)
        return probabilities[:, 0].logit(1e-6), spanning_unit(attention)[:, 0]

    def losses(self, groups: Groups) -> dict[str, Tensor]:
        top, skips, consensus = self._encoded(groups)
        levels, size = self.decoder(top * consensus, skips), groups.masks.shape[2:]
        overlaps = [iou_losses(resized(logits.sigmoid(), size, True), groups.masks) for logits in levels]
        terms = {"iou": torch.cat(overlaps).sum()}
        # The pixel term is summed over tiles, to keep its weight beside the summed IoU.
        for name, value in self._pixel_term(resized(levels[-1], size, True), groups.masks).items():
            terms[name] = len(top) * value
        return terms | (self._pair_terms(top, consensus, groups) if groups.paired else {})


class GcoNetPlus(_Collaborating):
    def __init__(self, settings: RdmSettings, classes: int) -> None:
        super().__init__(settings, classes)
        self.decoder = PlusDecoder(self.encoder.top_channels, self.encoder.skip_channels, settings.width)
        self.confidence = ConfidenceEnhancement(self.decoder.channels)
        self.gate = nn.Conv2d(self.decoder.channels, 1, 1)

    def forward(self, tiles: Tensor) -> tuple[Tensor, Tensor]:
        top, skips = self.encoder(tiles)
        consensus, attention = self.affinity(top)
        logits = resized(self.confidence(self.decoder(top * consensus, skips)), tiles.shape[1:3], True)
        return logits[:, 0], spanning_unit(attention)[:, 0]

    def losses(self, groups: Groups) -> dict[str, Tensor]:
        top, skips, consensus = self._encoded(groups)
        decoded, size = self.decoder(top * consensus, skips), groups.masks.shape[2:]
        logits = resized(self.confidence(decoded), size, True)
        terms = {
            "pixels": 120 * functional.binary_cross_entropy_with_logits(logits, groups.masks),
            "iou": 2 * iou_losses(logits.sigmoid(), groups.masks).sum(),
        }
        if not groups.paired:
            return terms
        gated = normalised(groups.tiles) * resized(self.gate(decoded).float().sigmoid(), size, True)
        vectors = top.float().mean((2, 3)).split(groups.sizes)
        pairs = zip(vectors[: len(vectors) // 2], vectors[len(vectors) // 2 :], strict=True)
        triplets = torch.stack([symmetric_triplet_loss(*pair) for pair in pairs])
        return (
            terms
            | self._pair_terms(top, consensus, groups)
            | {
                "renaming": self._auxiliary * 10 * self._naming_loss(self._top_of(gated), groups.labels),
                "triplet": self._auxiliary * 12 * triplets.mean(),
            }
        )

    def _top_of(self, gated: Tensor) -> Tensor:
        """Gated tiles are fainter than real ones, so they must not enter the running statistics."""
        top = self.encoder.eval().features(gated)[0]
        self.encoder.train(self.training)
        return top
