"""Whether pre-training finds patches in photos that it has not seen, beside a predictor that sees nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import box_iou

from leafgauge.methods.base import Batch
from leafgauge.methods.ds_detr.batches import relative_boxes
from leafgauge.methods.ds_detr.boxes import corners
from leafgauge.methods.ds_detr.losses import reconstruction
from leafgauge.methods.ds_detr.matching import least_in_blocks
from leafgauge.methods.ds_detr.patches import patch_boxes
from leafgauge.methods.ds_detr.pretext import UpDetr

_BLIND_STEPS, _BLIND_PHOTOS, _BLIND_RATE = 200, 8, 0.1
_BLIND_PHOTO_WH = np.array([256, 256])


class PatchValidation:
    """Scores `task` on `batches` of held-out photos, which are on its device.

    The metrics are `loss_held_out` and `patch_iou`; `loss_blind` and `blind_iou`, of the best constant
    answers; and `wrong_photo_iou`, with each patch sought in another photo of its batch. That last is what
    a patch gives away by itself, such as a leaf's left edge.
    """

    def __init__(self, task: UpDetr, batches: Sequence[Batch]) -> None:
        self._task, self._batches = task, batches
        self._blind = blind_answers(task)

    @torch.no_grad()
    def __call__(self) -> dict[str, Any]:
        figures = [self._figures(batch) for batch in self._batches]
        metrics = {name: float(np.mean([each[name].item() for each in figures])) for name in figures[0]}
        return {"score": metrics["patch_iou"], "metrics": metrics}

    def _figures(self, batch: Batch) -> dict[str, Tensor]:
        task, true_boxes = self._task, batch["boxes"]
        stages, features = task.stages(batch), task.patch_features(batch)
        found = task(batch, stages, features)
        blind = [each.expand(len(found.boxes), len(true_boxes), -1, -1) for each in self._blind]
        directions = F.normalize(features.flatten(0, 1), dim=1)
        blind_reconstruction = len(found.boxes) * reconstruction(directions.mean(0), directions).mean()
        figures = {
            "loss_held_out": _total(task.losses_of(found, features, true_boxes)),
            "loss_blind": _total(task.box_losses(blind[0], blind[1], true_boxes)[0]) + blind_reconstruction,
            "patch_iou": patch_iou(found.logits, found.boxes, true_boxes, task.patch_of_query),
            "blind_iou": patch_iou(blind[0], blind[1], true_boxes, task.patch_of_query),
        }
        if len(true_boxes) > 1:
            misled = task(batch, stages, features.roll(1, 0))
            figures["wrong_photo_iou"] = patch_iou(
                misled.logits, misled.boxes, true_boxes.roll(1, 0), task.patch_of_query
            )
        return figures


def patch_iou(logits: Tensor, boxes: Tensor, true_boxes: Tensor, patch_of_query: Tensor) -> Tensor:
    """Return the mean IoU of each patch's box with that of its most confident query, in the last layer.

    The true box takes no part in the choice: among enough boxes, one always fits by chance.
    """
    surest = least_in_blocks(-logits[-1].softmax(-1)[..., 0], patch_of_query, true_boxes.shape[1])
    answers = boxes[-1].take_along_dim(surest[..., None], 1)
    return box_iou(corners(answers), corners(true_boxes)).diagonal(dim1=-2, dim2=-1).mean()


def blind_answers(task: UpDetr) -> tuple[Tensor, Tensor]:
    """Fit constant (N, 2) logits and (N, 4) boxes to the task's loss on random boxes."""
    settings, device, rng = task.settings, task.blocks.device, np.random.default_rng(0)

    def random_boxes(count: int) -> Tensor:
        return relative_boxes(patch_boxes(_BLIND_PHOTO_WH, count, rng), _BLIND_PHOTO_WH).to(device)

    logits = torch.zeros(settings.queries, 2, device=device, requires_grad=True)
    box_logits = random_boxes(settings.queries).logit().requires_grad_()
    optimizer = torch.optim.Adam([logits, box_logits])
    for step in range(_BLIND_STEPS):
        optimizer.param_groups[0]["lr"] = _BLIND_RATE * (1 - step / _BLIND_STEPS)
        answers = [each.expand(1, _BLIND_PHOTOS, -1, -1) for each in (logits, box_logits.sigmoid())]
        true_boxes = random_boxes(_BLIND_PHOTOS * settings.patches).view(_BLIND_PHOTOS, -1, 4)
        optimizer.zero_grad()
        _total(task.box_losses(answers[0], answers[1], true_boxes)[0]).backward()
        optimizer.step()
    return logits.detach(), box_logits.detach().sigmoid()


def _total(terms: dict[str, Tensor]) -> Tensor:
    return torch.stack(list(terms.values())).sum()
