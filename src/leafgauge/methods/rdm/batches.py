"""Training batches for the two stages."""

from dataclasses import dataclass

import numpy as np
import torch

from leafgauge.methods.augment import relit
from leafgauge.methods.base import Batch, BatchMaker
from leafgauge.methods.rdm.augmentations import shaken
from leafgauge.methods.rdm.settings import RdmSettings
from leafgauge.methods.rdm.tiles import TileSet, by_original, groups_of, originals


def _lit(photo: np.ndarray, rng: np.random.Generator, settings: RdmSettings) -> np.ndarray:
    return relit(photo, rng, settings.relight) if settings.relight and settings.augment else photo


class ClassifierBatches:
    def __init__(self, tiles: TileSet, settings: RdmSettings, seed: int) -> None:
        self._tiles, self._settings = tiles, settings
        self.pool = tiles.for_classifier(np.random.default_rng(seed), balance=settings.balance)
        self.steps = settings.classifier_epochs * len(self.pool) / settings.batch_size

    def __call__(self, rng: np.random.Generator) -> Batch:
        drawn = rng.choice(self.pool, self._settings.batch_size)
        photos = [_lit(self._tiles.pixels(tile), rng, self._settings) for tile in drawn]
        return {"photos": torch.from_numpy(np.stack(photos)), "labels": torch.tensor(drawn["label"].tolist())}


class GroupBatches:
    """Groups of distinct tiles, as the network meets them in use, each tile in one of its variants."""

    def __init__(self, tiles: TileSet, settings: RdmSettings, seed: int, *, paired: bool) -> None:
        self._tiles, self._settings, self._paired = tiles, settings, paired and len(tiles.clear) > 0
        shuffle = np.random.default_rng(seed) if settings.across_photos else None
        self.groups = groups_of(originals(tiles.lesion), settings.group_size, shuffle)
        self._variants = {variants[0].item(): variants for variants in by_original(tiles.lesion)}
        # Only part of a large group is drawn, so it is drawn more often, and every tile is seen as often.
        weights = np.array([max(1, len(group) / settings.drawn_tiles) for group in self.groups])
        self._chances = weights / weights.sum()
        self._tiles_a_step = settings.groups_per_step * min(settings.drawn_tiles, settings.group_size)
        groups_an_epoch = len(tiles.lesion) / settings.group_size
        self.steps = settings.segmenter_epochs * groups_an_epoch / settings.groups_per_step

    def draw(self, rng: np.random.Generator) -> list[np.ndarray]:
        """Draw one step's diseased groups. Where groups are small, more of them are drawn."""
        settings, groups, count = self._settings, [], 0
        while count < self._tiles_a_step:
            room = min(settings.drawn_tiles, settings.groups_per_step * settings.drawn_tiles - count)
            drawn = rng.permutation(self.groups[rng.choice(len(self.groups), p=self._chances)])[:room]
            groups.append(np.array([rng.choice(self._variants[tile.item()]) for tile in drawn]))
            count += len(drawn)
        return groups

    def __call__(self, rng: np.random.Generator) -> Batch:
        settings, groups = self._settings, self.draw(rng)
        if self._paired:
            groups += [rng.choice(self._tiles.clear, len(group)) for group in groups]
        drawn = np.concatenate(groups)
        views = [self._tiles.load(tile) for tile in drawn]
        if settings.augment:
            views = [shaken(view, rng, settings.segmenter) for view in views]
        return {
            "group_photos": torch.from_numpy(np.stack([_lit(view.photo, rng, settings) for view in views])),
            "group_masks": torch.from_numpy(np.stack([view.class_map for view in views])),
            "group_labels": torch.tensor(drawn["label"].tolist()),
            "group_sizes": [len(group) for group in groups],
            "paired": self._paired,
        }


@dataclass(frozen=True)
class JointBatches:
    """Makes batches for both stages at once. The stage that needs fewer steps skips some at random."""

    stages: list[tuple[BatchMaker, float]]  # Each maker comes with its number of steps.

    @property
    def steps(self) -> float:
        return max(steps for _, steps in self.stages)

    def __call__(self, rng: np.random.Generator) -> Batch:
        batch: Batch = {}
        for make, steps in self.stages:
            if rng.random() * self.steps < steps:
                batch |= make(rng)
        return batch
