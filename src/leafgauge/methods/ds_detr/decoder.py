"""DETR's decoder, with SMCA and multi-scale as switches."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from leafgauge.methods.ds_detr.layers import Attention, FeedForward, plus
from leafgauge.methods.ds_detr.multi_scale import LevelMixer
from leafgauge.methods.ds_detr.position import Grid
from leafgauge.methods.ds_detr.presets import DsDetrSettings
from leafgauge.methods.ds_detr.smca import GaussianPrior, ReferenceHead

Memory = Sequence[tuple[Tensor, Grid]]  # M, (B, L, d), for each level from fine to coarse


class DecoderLayer(nn.Module):
    """t <- LN(t + Attn(t + E, t + E, t)); t <- LN(t + Attn(t + E, M + P, M)); t <- LN(t + FFN(t))."""

    def __init__(self, settings: DsDetrSettings) -> None:
        super().__init__()
        width, heads, neutral = settings.width, settings.heads, settings.neutral_start
        self.attention = Attention(width, heads, settings.dropout)
        self.cross_attention = Attention(width, heads, settings.dropout)
        self.feed_forward = FeedForward(width, settings.hidden, settings.dropout)
        self.summary_norm = nn.LayerNorm(width) if settings.smca or settings.multi_scale else None
        self.smca = GaussianPrior(width, heads, settings.strides, neutral=neutral) if settings.smca else None
        self.multi_scale = LevelMixer(settings) if settings.multi_scale else None

    def summary(self, placed: Tensor) -> Tensor | None:
        """Return u = LN(t + E), from which SMCA and the level mixer predict."""
        return self.summary_norm(placed) if self.summary_norm else None

    def forward(
        self, state: Tensor, queries: Tensor, memory: Memory, reference: Tensor | None, blocks: Tensor | None
    ) -> Tensor:
        placed = state + queries
        summary = self.summary(placed)
        read = self.attention.read(self.attention.queries(placed), placed, state, blocks)
        state = self.attention.update(state, read)

        asking = self.cross_attention.queries(state + queries)
        reads = []
        for tokens, grid in memory:  # Each level has a softmax of its own.
            bias = plus(grid.padding, self.smca(summary, reference, grid) if self.smca else None)
            reads.append(self.cross_attention.read(asking, tokens + grid.position, tokens, bias))
        read = reads[0]
        if self.multi_scale:
            read = (torch.stack(reads, 2) * self.multi_scale(summary)[..., None]).sum(2)
        return self.feed_forward(self.cross_attention.update(state, read))


class Decoder(nn.Module):
    def __init__(self, settings: DsDetrSettings) -> None:
        super().__init__()
        self.layers: Any = nn.ModuleList(DecoderLayer(settings) for _ in range(settings.decoder_layers))
        self.norm = nn.LayerNorm(settings.width)
        self.smca = ReferenceHead(settings) if settings.smca else None

    def forward(self, queries: Tensor, memory: Memory, blocks: Tensor | None) -> tuple[Tensor, Tensor | None]:
        """Map E (B, N, d) to every layer's output (layers, B, N, d) and SMCA's rho (B, N, 2)."""
        state, states = torch.zeros_like(queries), []
        shifts = reference = None
        if self.smca:
            shifts = self.smca(self.layers[0].summary(queries)).float()
            reference = self.smca.anchors + shifts
        for layer in self.layers:
            state = layer(state, queries, memory, reference, blocks)
            states.append(state)
        return self.norm(torch.stack(states)), shifts
