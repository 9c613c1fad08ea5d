"""RDM as the training loop sees it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.sample import Sample
from leafgauge.methods.base import Batch, BatchMaker, Method, Plan
from leafgauge.methods.checkpoints import load_exactly, with_rows_by_name
from leafgauge.methods.rdm.batches import JointBatches
from leafgauge.methods.rdm.settings import RdmSettings
from leafgauge.methods.rdm.stages import ClassifierStage, SegmenterStage, plan_for
from leafgauge.methods.rdm.tiles import TileSet, is_mixed, originals


class Rdm(Method):
    output = "tiles"
    kinds = ("canopy",)
    native_scale = True
    settings_type = RdmSettings
    settings: RdmSettings

    def __init__(self, classes: Classes, settings: RdmSettings) -> None:
        super().__init__(classes, settings)
        seed = torch.initial_seed() % 2**32  # Training has already seeded torch with the run's seed.
        self.classifier = ClassifierStage(classes, settings, seed)
        self.segmenter = SegmenterStage(classes, settings, seed)
        self._indexed: tuple[Sequence[Sample], TileSet] | None = None
        self._steps = 1.0

    @classmethod
    def tells_apart(cls, class_maps: Iterable[np.ndarray], classes: Classes, settings: RdmSettings) -> bool:
        if len(classes.diseases) == 1:
            return True
        return settings.name_diseases and not is_mixed(class_maps, classes, settings.tile)

    def load_published(self, init: Path | None) -> str:
        if init and self.settings.segmenter != "dcfm":
            raise LeafgaugeError(
                "For RDM, --init takes a checkpoint of DCFM. Leave it out, or use --segmenter dcfm."
            )
        classifier, segmenter = self.classifier.load_published(), self.segmenter.load_published(init)
        return f"{classifier} (classifier) and {segmenter} (segmenter)"

    def load_trained(self, tensors: dict[str, Tensor], classes: Classes) -> str:
        # The first row stands for "clear".
        old, new = (("", *each.diseases) for each in (classes, self.classes))
        for layer in ("classifier.network.head", "segmenter.network.namer"):
            tensors = with_rows_by_name(tensors, self, layer, old, new)
        if self.classifier.is_boosted:  # Trees are always grown anew, so the old ones are not loaded.
            tensors = tensors | self.classifier.state_dict(prefix="classifier.")
        # Models of 0.3.0 have no gains, which is the same as gains of 1.
        tensors = {name: torch.tensor(1.0) for name in self.state_dict() if name.endswith(".gain")} | tensors
        self.segmenter.has_trained_encoder = True
        return load_exactly(self, tensors, "the trained model")

    def _tiles(self, samples: Sequence[Sample]) -> TileSet:
        if self._indexed is None or self._indexed[0] is not samples:
            tiles = TileSet(samples, self.classes, self.settings.tile, augment=self.settings.augment)
            tiles.check_learnable()
            self._indexed = samples, tiles
        return self._indexed[1]

    def data_notes(self, samples: Sequence[Sample]) -> list[str]:
        tiles = self._tiles(samples)
        lesion, clear = (len(originals(part)) for part in (tiles.lesion, tiles.clear))
        notes = [
            f"Tiles: {lesion:,} diseased and {clear:,} clear; {len(tiles.lesion):,} diseased in training."
        ]
        if not clear:
            notes.append("No tile is clear, so the classifier can't learn what health looks like.")
        unseen = [name for name, px in zip(self.classes.diseases, tiles.lesion_px, strict=True) if not px]
        if unseen:
            notes.append(f"No tile has enough {' or '.join(unseen)} to count, so the model will find none.")
        if tiles.outvoted_px.any():
            share = tiles.outvoted_px.sum() / tiles.lesion_px.sum()
            notes.append(
                f"{share:.1%} of the lesion pixels lie in a tile of another disease, and are not learned."
            )
        return notes

    def prepare(self, samples: Sequence[Sample]) -> None:
        if self.classifier.is_boosted:
            self.classifier.grow_trees(self._tiles(samples))

    def batch_maker(self, samples: Sequence[Sample]) -> BatchMaker:
        tiles = self._tiles(samples)
        picks, groups = self.classifier.batches(tiles), self.segmenter.batches(tiles)
        batches = JointBatches(
            [(groups, groups.steps), (picks, 0 if self.classifier.is_boosted else picks.steps)]
        )
        self._steps = batches.steps
        return batches

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        terms = self.classifier.losses(batch) if "photos" in batch else {}
        return terms | (self.segmenter.losses(batch) if "group_photos" in batch else {})

    def plan(self) -> Plan:
        return plan_for(
            self.classifier.parameter_groups() + self.segmenter.parameter_groups(),
            self.settings,
            self._steps,
        )

    def graphs(self) -> dict[str, nn.Module]:
        return {"tile_classes": self.classifier, "tile_masks": self.segmenter}
