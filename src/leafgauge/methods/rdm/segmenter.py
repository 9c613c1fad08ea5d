"""What the three co-saliency networks have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from torch import Tensor, nn
from torch.nn import functional

from leafgauge.methods.rdm.encoder import Encoder
from leafgauge.methods.rdm.settings import RdmSettings


@dataclass(frozen=True)
class Groups:
    """The groups of one step, joined along the first axis."""

    tiles: Tensor  # (n, S, S, 3) uint8
    masks: Tensor  # (n, 1, S, S), 0 or 1
    labels: Tensor  # (n,)
    sizes: list[int]
    paired: bool  # If set, the second half are clear groups, of the same sizes as the first.


class Segmenter(nn.Module, ABC):
    needs_pairs: ClassVar[bool] = False

    def __init__(self, settings: RdmSettings, classes: int) -> None:
        super().__init__()
        self.encoder = Encoder(settings.encoder, settings.top_channels)
        self.crossentropy = settings.crossentropy

    @abstractmethod
    def forward(self, tiles: Tensor) -> tuple[Tensor, Tensor]:
        """Map one group, (n, S, S, 3) uint8, to mask logits (n, S, S) and responses (n, S/16, S/16)."""

    @abstractmethod
    def losses(self, groups: Groups) -> dict[str, Tensor]: ...

    def calm(self) -> None:
        """Change the random start into one from which small lesions can be learned without COCO."""

    def _pixel_term(self, logits: Tensor, masks: Tensor) -> dict[str, Tensor]:
        """Return a cross-entropy term, which the original networks lack.

        An IoU loss alone is slow to move a network that hasn't been trained on COCO.
        """
        if not self.crossentropy:
            return {}
        return {"pixels": self.crossentropy * functional.binary_cross_entropy_with_logits(logits, masks)}
