"""The small parts that DETR is built from."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def xavier_linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def start_at(layer: nn.Linear | nn.Conv2d, value: float) -> None:
    """Make the layer give `value` whatever comes in."""
    assert layer.bias is not None
    nn.init.zeros_(layer.weight)
    nn.init.constant_(layer.bias, value)


def plus(first: Tensor | None, second: Tensor | None) -> Tensor | None:
    if first is None or second is None:
        return second if first is None else first
    return first + second


class Mlp(nn.Module):
    def __init__(self, *widths: int) -> None:
        super().__init__()
        self.hidden = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths[:-1]))
        self.last = nn.Linear(widths[-2], widths[-1])

    def forward(self, values: Tensor) -> Tensor:
        for layer in self.hidden:
            values = layer(values).relu()
        return self.last(values)


class Attention(nn.Module):
    """Multi-head attention in steps, since iRPE reads the queries and multi-scale mixes the results."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.query, self.key, self.value, self.out = (xavier_linear(width, width) for _ in range(4))
        self.norm = nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)
        self.head_shape = (heads, width // heads)

    def queries(self, tokens: Tensor) -> Tensor:
        return self._split(self.query(tokens))

    def read(self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None) -> Tensor:
        """Return softmax(q . k / sqrt(32) + bias) v as (B, N, d), with the heads side by side again."""
        heads = F.scaled_dot_product_attention(
            queries,
            self._split(self.key(keys)),
            self._split(self.value(values)),
            attn_mask=None if bias is None else bias.to(queries.dtype),
            dropout_p=self.dropout.p if self.training else 0.0,
        )
        return heads.transpose(1, 2).flatten(2)

    def update(self, state: Tensor, read: Tensor) -> Tensor:
        """Return LN(state + attention), which is the post-norm order."""
        return self.norm(state + self.dropout(self.out(read)))

    def _split(self, tokens: Tensor) -> Tensor:
        return tokens.reshape(tokens.shape[0], -1, *self.head_shape).transpose(1, 2)


class FeedForward(nn.Module):
    """LN(z + FFN(z))."""

    def __init__(self, width: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.widen, self.narrow = xavier_linear(width, hidden), xavier_linear(hidden, width)
        self.norm = nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, state: Tensor) -> Tensor:
        return self.norm(state + self.dropout(self.narrow(self.dropout(self.widen(state).relu()))))


class Standardiser(nn.Module):
    """Scales each channel of the last axis to a mean of 0 and a spread of about 1 on the fitted rows."""

    mean: Tensor
    spread: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("spread", torch.ones(channels))

    def fit(self, rows: Tensor) -> None:
        spread = rows.std(0, correction=0)
        self.mean.copy_(rows.mean(0))
        # The added floor keeps a channel that was constant here from blowing up on other photos.
        self.spread.copy_(spread + 0.1 * spread.mean() + 1e-6)

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.spread
