"""DETR's encoder layer, with iRPE as a switch."""

from torch import Tensor, nn

from leafgauge.methods.ds_detr.irpe import RelativePosition
from leafgauge.methods.ds_detr.layers import Attention, FeedForward, plus
from leafgauge.methods.ds_detr.presets import DsDetrSettings


class EncoderLayer(nn.Module):
    """z <- LN(z + Attn(q = z + P, k = z + P, v = z)); z <- LN(z + FFN(z))."""

    def __init__(self, settings: DsDetrSettings, *, irpe: bool) -> None:
        super().__init__()
        self.attention = Attention(settings.width, settings.heads, settings.dropout)
        self.feed_forward = FeedForward(settings.width, settings.hidden, settings.dropout)
        self.irpe = RelativePosition(settings.width // settings.heads) if irpe else None

    def forward(
        self, tokens: Tensor, position: Tensor, padding: Tensor | None, bucket: Tensor | None = None
    ) -> Tensor:
        placed = tokens + position
        queries = self.attention.queries(placed)
        bias = plus(padding, self.irpe(queries, bucket) if self.irpe else None)
        tokens = self.attention.update(tokens, self.attention.read(queries, placed, tokens, bias))
        return self.feed_forward(tokens)
