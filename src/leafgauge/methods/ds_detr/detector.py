"""The detector: backbone, encoder, decoder, and the heads for classes and boxes."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from leafgauge.methods.base import normalised
from leafgauge.methods.ds_detr.decoder import Decoder, Memory
from leafgauge.methods.ds_detr.encoder import EncoderLayer
from leafgauge.methods.ds_detr.irpe import buckets
from leafgauge.methods.ds_detr.layers import Mlp, start_at
from leafgauge.methods.ds_detr.multi_scale import FINEST_ENCODED, Levels
from leafgauge.methods.ds_detr.position import Grid, grid_of, maps_of, tokens_of
from leafgauge.methods.ds_detr.presets import DsDetrSettings
from leafgauge.methods.resnet import ResNet

# Most queries find nothing, so starting with that answer avoids large first gradients.
_NO_OBJECT_START = 3.0


@dataclass(frozen=True)
class Detections:
    logits: Tensor  # (layers, B, N, classes + 1), the last meaning "no object"
    boxes: Tensor  # (layers, B, N, 4) cx, cy, w, h, as shares of the unpadded photo
    states: Tensor  # (layers, B, N, d)
    stages: list[Tensor]  # C2 to C5
    projected: Tensor  # (B, d, h, w) X
    memory: Tensor  # (B, L, d) M, at stride 32
    grid: Grid


class Detector(nn.Module):
    def __init__(
        self, class_count: int, settings: DsDetrSettings, cached_channels: int | None = None
    ) -> None:
        """With `cached_channels` it has no backbone, and `detect` is given feature maps of that depth."""
        super().__init__()
        self.settings, width = settings, settings.width
        if cached_channels is None:
            self.backbone = ResNet(settings.backbone, settings.frozen_stages, settings.backbone_width)
        self.channels = self.backbone.channels if cached_channels is None else [cached_channels]
        self.projection = nn.Conv2d(self.channels[-1], width, 1)
        self.multi_scale = Levels(settings, self.channels) if settings.multi_scale else None
        self.encoder = nn.ModuleList(
            EncoderLayer(settings, irpe=settings.irpe) for _ in range(settings.encoder_layers)
        )
        self.queries = nn.Parameter(torch.randn(settings.queries, width))  # E
        self.decoder = Decoder(settings)
        self.box_head = Mlp(width, width, width, 4)
        self.class_head = nn.Linear(width, class_count + 1)
        if settings.neutral_start:
            start_at(self.class_head, 0)
            self.class_head.bias.data[-1] = _NO_OBJECT_START

    def forward(self, photos: Tensor, sizes_wh: Tensor | None = None) -> Detections:
        return self.detect(self.backbone(normalised(photos)), sizes_wh)

    def detect(
        self,
        stages: list[Tensor],
        sizes_wh: Tensor | None = None,
        queries: Tensor | None = None,
        blocks: Tensor | None = None,
    ) -> Detections:
        """`sizes_wh` (B, 2) comes with padded photos. Pre-training brings its own `queries` and `blocks`."""
        projected = self.projection(stages[-1])
        memory = self._encode(stages, projected, sizes_wh)
        if queries is None:
            queries = self.queries.expand(projected.shape[0], -1, -1)
        states, shifts = self.decoder(queries, memory, blocks)
        # bfloat16 would round a box's edge by a pixel or two, which is much of a small spot.
        with torch.autocast(projected.device.type, enabled=False):
            states = states.float()
            logits, boxes = self.class_head(states), self.box_head(states)
        if shifts is not None:
            boxes = boxes + torch.cat([shifts, torch.zeros_like(shifts)], -1)
        tokens, grid = memory[self.settings.strides.index(32)]
        return Detections(logits, boxes.sigmoid(), states, stages, projected, tokens, grid)

    def _encode(self, stages: list[Tensor], projected: Tensor, sizes_wh: Tensor | None) -> Memory:
        """The encoder's layers work within a level, with the same weights for every level."""
        extra, padded = self.multi_scale, sizes_wh is not None
        if sizes_wh is None:  # The size is counted in tensors, so that an exported graph takes any size.
            row = torch.ones_like(projected[:1, 0], dtype=torch.float32)
            sizes_wh = 32 * torch.stack([row[:, 0].sum(1), row[:, :, 0].sum(1)], -1)

        def grid_at(stride: int, maps: Tensor) -> Grid:
            grid = grid_of(maps, stride, sizes_wh, padded=padded)
            return extra.marked(grid) if extra else grid

        maps = {
            stride: extra.maps(stride, stages, projected) if extra and stride != 32 else projected
            for stride in self.settings.strides
            if stride >= FINEST_ENCODED
        }
        grids = [grid_at(*level) for level in maps.items()]
        indices = [buckets(grid.cells_xy) if self.settings.irpe else None for grid in grids]
        levels = [tokens_of(each) for each in maps.values()]
        for depth, layer in enumerate(self.encoder):
            if extra and depth == len(self.encoder) // 2:
                levels = extra.exchange(levels, grids)
            levels = [
                layer(tokens, grid.position, grid.padding, bucket)
                for tokens, grid, bucket in zip(levels, grids, indices, strict=True)
            ]
        memory = list(zip(levels, grids, strict=True))
        if extra and 8 in extra.strides:
            finest = extra.maps(8, stages, maps_of(levels[0], maps[16]))
            memory.insert(0, (tokens_of(finest), grid_at(8, finest)))
        return memory
