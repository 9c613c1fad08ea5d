"""The U-Net of NWRD's authors."""

import torch
from torch import Tensor, nn

_LEVELS = 4
_MEAN, _STD = (0.3551, 0.4698, 0.2261), (0.1966, 0.1988, 0.1761)  # These are the NWRD data set's statistics.


def _block(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        *(
            layer
            for channels in (inputs, outputs)
            for layer in (
                nn.Conv2d(channels, outputs, 3, padding=1, bias=False),
                nn.BatchNorm2d(outputs),
                nn.ReLU(True),
            )
        )
    )


class ApfNetwork(nn.Module):
    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        widths = [width << level for level in range(_LEVELS)]
        self.first = _block(3, width)
        self.pool = nn.MaxPool2d(8, 2, 3)
        self.downs = nn.ModuleList(_block(each, 2 * each) for each in widths)
        self.enlargers = nn.ModuleList(nn.ConvTranspose2d(2 * each, each, 2, 2) for each in reversed(widths))
        self.ups = nn.ModuleList(_block(2 * each, each) for each in reversed(widths))
        self.head = nn.Conv2d(width, classes, 1)

    def forward(self, photos: Tensor) -> Tensor:
        """Map (B, H, W, 3) uint8 photos to (B, classes, H, W) logits."""
        mean, std = (
            255 * torch.tensor(values, device=photos.device).view(3, 1, 1) for values in (_MEAN, _STD)
        )
        features, skips = self.first((photos.permute(0, 3, 1, 2).float() - mean) / std), []
        for down in self.downs:
            skips.append(features)
            features = down(self.pool(features))
        for enlarger, up in zip(self.enlargers, self.ups, strict=True):
            features = up(torch.cat([skips.pop(), enlarger(features)], 1))
        return self.head(features)
