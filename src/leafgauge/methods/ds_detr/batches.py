"""Training batches for DS-DETR."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from leafgauge.core.classes import LEAF
from leafgauge.methods.base import Batch
from leafgauge.methods.ds_detr.boxes import centred
from leafgauge.methods.ds_detr.presets import DsDetrSettings
from leafgauge.methods.instance_targets import instance_targets
from leafgauge.methods.instance_views import Views, padded, photo_batch, size_wh


def relative_boxes(boxes_xyxy: np.ndarray, photo_wh: np.ndarray) -> Tensor:
    return centred(torch.from_numpy(boxes_xyxy / np.tile(photo_wh, 2)).float())


@dataclass(frozen=True)
class Batches:
    """Makes batches of photos with their `labels` and `boxes`, and `masks` for the targets in `masked`."""

    views: Views
    settings: DsDetrSettings

    def __call__(self, rng: np.random.Generator) -> Batch:
        views, pasted = self.views.draw(rng)
        batch: Batch = photo_batch(views) | {"pasted": torch.tensor(pasted)}
        targets = [instance_targets(view, self.settings.queries) for view in views]
        batch["labels"] = [torch.from_numpy(each.classes - LEAF) for each in targets]
        batch["boxes"] = [
            relative_boxes(each.boxes_xyxy, size_wh(view)) for each, view in zip(targets, views, strict=True)
        ]
        batch["class_maps"] = padded([view.class_map for view in views])

        places = [(each, index) for each in targets for index in range(len(each))]
        masked = rng.permutation(len(places))[: self.settings.masks_per_step]
        masks = np.zeros((len(masked), *batch["class_maps"].shape[1:]), bool)
        for slot, (each, index) in zip(masks, [places[number] for number in masked], strict=True):
            mask = each.masks(np.array([index]))[0]
            slot[: len(mask), : mask.shape[1]] = mask
        return batch | {"masked": torch.from_numpy(masked), "masks": torch.from_numpy(masks)}
