"""DCFM's two modules: democratic prototype generation and feature enhancement."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

_FIRST_QUERY_SCALE = 0.3  # With VGG-16, scores then start at about 0.2, where the softmax is not saturated.


def group_affinity(queries: Tensor, keys: Tensor) -> Tensor:
    """Average each position's best match in every tile of the group, from (n, C, h, w) to (n, hw)."""
    channels, positions = queries.shape[1], queries.shape[2] * queries.shape[3]
    rows, columns = (each.permute(0, 2, 3, 1).reshape(-1, channels) for each in (queries, keys))
    similarity = (rows @ columns.T).view(rows.shape[0], -1, positions)  # (n hw, n, hw)
    return similarity.amax(2).mean(1).view(-1, positions) / channels**0.5


def spanning_unit(maps: Tensor) -> Tensor:
    """Stretch each of (n, 1, h, w) maps to run from 0 to 1. A constant one becomes 0."""
    low, high = maps.amin((2, 3), keepdim=True), maps.amax((2, 3), keepdim=True)
    return (maps - low) / (high - low + 1e-12)


class Prototype(NamedTuple):
    vector: Tensor  # (1, C, 1, 1)
    fused: Tensor  # (n, C, h, w)
    response: Tensor  # (n, 1, h, w)
    anchors: Tensor  # (n, C)


class PrototypeGeneration(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.residual, self.query, self.key = (nn.Conv2d(channels, channels, 1) for _ in range(3))

    def forward(self, top: Tensor) -> Prototype:
        """Find the prototype of one group, from its (n, C, h, w) top features."""
        features = top + self.residual(top)
        with torch.no_grad():  # Picking the best position has no gradient.
            scores = group_affinity(self.query(features), self.key(features))
            is_best = (scores == scores.amax(1, keepdim=True)).to(features.dtype)
        units = functional.normalize(features, dim=1)
        anchors = (units.flatten(2) * is_best[:, None]).sum(2)
        agreement = (anchors @ units.flatten(2)).unflatten(2, units.shape[2:])  # (n, anchors, h, w)
        if not self.training:
            agreement = agreement.relu()
        response = spanning_unit(agreement.mean(1, keepdim=True))
        weighted = features * response
        vector = weighted.mean((0, 2, 3), keepdim=True)
        return Prototype(vector, features * vector + weighted, response, anchors)


def rank_multipliers(scores: Tensor) -> Tensor:
    """Return (rank + 1)³ for each score, with rank 0 for a row's highest. A negative score gets 1."""
    cubes = (torch.ones_like(scores).cumsum(-1)) ** 3
    by_rank = torch.zeros_like(scores).scatter(-1, scores.argsort(dim=-1, descending=True), cubes)
    return torch.where(scores >= 0, by_rank, torch.ones_like(scores))


class FeatureEnhancement(nn.Module):
    """Attention within each tile that favours the weaker positive links.

    The original's rows sum to as much as millions, which takes long to train away. `renormalise` keeps
    their proportions and makes them sum to 1.
    """

    gain: Tensor

    def __init__(self, channels: int, *, renormalise: bool) -> None:
        super().__init__()
        self._renormalise = renormalise
        self.entry = nn.Conv2d(channels, channels, 1)
        self.query, self.key, self.value = (
            nn.Sequential(nn.Conv2d(channels, channels, 1), nn.Conv2d(channels, channels, 1))
            for _ in range(3)
        )
        # This factor on the values is kept out of their weights, where Adam's steps would swamp it.
        self.register_buffer("gain", torch.tensor(1.0))

    @torch.no_grad()
    def calm(self, positions: int) -> None:
        """Start with the boost at work, and with rows of `positions` links that sum to about 1."""
        last: Any = self.query[1]
        last.weight.mul_(_FIRST_QUERY_SCALE)
        # Only positive scores are boosted. With keys equal to queries, similar positions have them.
        self.key.load_state_dict(self.query.state_dict())
        if not self._renormalise:
            self.gain.fill_(1 / rank_multipliers(torch.ones(positions)).mean())

    def attention(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Return the plain weights and the boosted ones, each (n, hw, hw)."""
        query, key = (part(features).flatten(2) for part in (self.query, self.key))
        scores = query.transpose(1, 2) @ key / self.entry.out_channels**0.5
        plain = scores.softmax(-1)
        boosted = plain * rank_multipliers(scores.detach())
        return plain, boosted / boosted.sum(-1, keepdim=True) if self._renormalise else boosted

    def forward(self, fused: Tensor) -> Tensor:
        features = self.entry(fused).relu()
        attended = self.value(features).flatten(2) @ self.attention(features)[1].transpose(1, 2)
        return features + self.gain * attended.reshape(features.shape)
