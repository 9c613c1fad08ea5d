"""swift's losses. They are taken at the network's own resolution, against the labelled share of each cell."""

import torch
from torch import Tensor
from torch.nn import functional

from leafgauge.core.classes import Classes
from leafgauge.methods.base import Batch
from leafgauge.methods.dice import dice
from leafgauge.methods.swift.network import SwiftOutputs

_TEACHER_SHARE = 0.5
_CONTACT_WEIGHT = 2.0  # A cell where two leaves meet weighs this many times as much as any other.


def swift_losses(
    found: SwiftOutputs,
    batch: Batch,
    classes: Classes,
    teacher_lesion: Tensor | None = None,
    per_photo: float = 0.0,
) -> dict[str, Tensor]:
    """Return the weighted loss terms for a `batch` from `collating.stacked`."""
    tissue, class_maps = found.tissue.float(), batch["class_maps"]
    leaf_logits, lesion_logits = tissue.unbind(1)
    leaf_weights, weights = batch["weights"].unbind(1)
    on_leaf = class_maps > 0 if classes.has_leaf else torch.ones_like(class_maps, dtype=torch.bool)
    leaf = _shares(on_leaf[:, None], 2)[:, 0]
    disease_ids = torch.arange(classes.first_disease, len(classes.names), device=class_maps.device)
    diseases = _shares(class_maps[:, None] == disease_ids.view(-1, 1, 1), 2)  # (B, diseases, H/2, W/2)
    lesion = diseases.sum(1)

    target = lesion
    # The teacher softens coarse outlines, but never puts a lesion on a healthy leaf.
    if teacher_lesion is not None:
        is_diseased = lesion.amax((1, 2), keepdim=True) > 0
        target = torch.lerp(lesion, teacher_lesion.float().sigmoid() * leaf * is_diseased, _TEACHER_SHARE)
    said, marked = lesion_logits.sigmoid() * weights, lesion * weights
    has_lesions = (marked.amax((1, 2), keepdim=True) > 0).float()
    named = diseases * weights[:, None], leaf * weights if classes.has_leaf else torch.zeros_like(leaf)
    terms = {
        "lesion": 2 * functional.binary_cross_entropy_with_logits(lesion_logits, target, weights),
        # Dice is pooled over the batch, as the reported IoU is pooled over photos.
        "dice": torch.lerp(dice(said[None], marked[None]), dice(said * has_lesions, marked), per_photo),
        "diagnosis": (0.3 if classes.has_leaf else 1.0) * _diagnosis_loss(found.diagnosis.float(), *named),
    }
    if classes.has_leaf:
        terms["leaf"] = 1.5 * functional.binary_cross_entropy_with_logits(leaf_logits, leaf, leaf_weights)
        terms["contact"] = _contact_loss(found.contact.float(), batch["contacts"], _shares(leaf[:, None], 2))
    if twins := int(batch["twins"]):
        terms["steadiness"] = _steadiness_loss(tissue, twins, int(batch["shift_px"]) // 2, leaf)
    return terms


def _contact_loss(logits: Tensor, contacts: Tensor, leaf: Tensor) -> Tensor:
    """Score the contact map on leaves and just beside them, since it is read nowhere else."""
    near = functional.max_pool2d(leaf, 3, 1, 1)[:, 0]
    weights = near * (1 + (_CONTACT_WEIGHT - 1) * contacts)
    crossentropy = functional.binary_cross_entropy_with_logits(logits, contacts, weights)
    return 4 * crossentropy + 0.5 * dice((logits.sigmoid() * near)[None], (contacts * near)[None])


def _steadiness_loss(tissue: Tensor, twins: int, shift: int, leaf: Tensor) -> Tensor:
    """Two views of a photo should agree in each cell, and above all in the share that is diseased."""
    first = tissue[:twins, :, :-shift, :-shift].sigmoid()
    second = tissue[-twins:, :, shift:, shift:].transpose(2, 3).sigmoid()
    leaf = leaf[:twins, :-shift, :-shift]
    severity_gaps = ((first - second)[:, 1] * leaf).sum((1, 2)) / (leaf.sum((1, 2)) + 100)
    return 3 * (first - second).square().mean() + 2.5 * severity_gaps.abs().mean()


def _shares(masks: Tensor, stride: int) -> Tensor:
    return functional.avg_pool2d(masks.float(), stride)


def _diagnosis_loss(logits: Tensor, diseases: Tensor, leaf: Tensor) -> Tensor:
    """Teach lesions to name their disease, and the rest of the leaf to name the photo's, or "healthy".

    Every photo weighs the same, so that one with a few small spots teaches as much as a blighted one.
    """
    diseases, leaf = _shares(diseases, 4), _shares(leaf[:, None], 4)
    areas = diseases.sum((2, 3), keepdim=True)
    total = areas.sum(1, keepdim=True)
    verdict = torch.cat([(total == 0).float(), areas / total.clamp_min(1e-6)], 1)
    on_leaf = verdict * leaf / leaf.sum((2, 3), keepdim=True).clamp_min(1)
    on_lesions = functional.pad(diseases / total.clamp_min(1), (0, 0, 0, 0, 1, 0))
    return -((on_leaf + on_lesions) * logits.log_softmax(1)).sum() / len(logits)
