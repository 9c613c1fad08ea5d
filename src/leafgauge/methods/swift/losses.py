"""swift's losses. They are taken at the network's own resolution, against the labelled share of each cell."""

import torch
from torch import Tensor
from torch.nn import functional

from leafgauge.core.classes import Classes
from leafgauge.methods.dice import dice

_TEACHER_SHARE = 0.5
_SEAM_WEIGHT = 12


def swift_losses(
    tissue: Tensor,
    diagnosis: Tensor,
    class_maps: Tensor,
    detailed: Tensor,
    classes: Classes,
    teacher_lesion: Tensor | None = None,
    per_photo: float = 0.0,
) -> dict[str, Tensor]:
    """Logits as the network gives them; `class_maps` is (B, H, W) and `detailed` (B,) boolean."""
    leaf_logits, lesion_logits = tissue.float().unbind(1)
    on_leaf = class_maps > 0 if classes.has_leaf else torch.ones_like(class_maps, dtype=torch.bool)
    leaf = _shares(on_leaf[:, None], 2)[:, 0]
    disease_ids = torch.arange(classes.first_disease, len(classes.names), device=class_maps.device)
    diseases = _shares(class_maps[:, None] == disease_ids.view(-1, 1, 1), 2)  # (B, diseases, H/2, W/2)
    lesion = diseases.sum(1)
    counts = detailed.float().view(-1, 1, 1)

    target = lesion
    if teacher_lesion is not None:  # it softens coarse outlines, but never makes a healthy leaf ill
        is_diseased = lesion.amax((1, 2), keepdim=True) > 0
        target = torch.lerp(lesion, teacher_lesion.float().sigmoid() * leaf * is_diseased, _TEACHER_SHARE)
    crossentropy = functional.binary_cross_entropy_with_logits(lesion_logits, target, reduction="none")
    found, marked = lesion_logits.sigmoid() * counts, lesion * counts
    has_lesions = (marked.amax((1, 2), keepdim=True) > 0).float()
    terms = {
        "lesion": 2 * (crossentropy * counts).mean(),
        # Pooled over the batch, as the reported IoU is pooled over photos.
        "dice": torch.lerp(dice(found[None], marked[None]), dice(found * has_lesions, marked), per_photo),
        "diagnosis": (0.3 if classes.has_leaf else 1.0)
        * _diagnosis_loss(diagnosis.float(), diseases * counts[:, None], leaf * counts * classes.has_leaf),
    }
    if classes.has_leaf:
        weights = 1 + _SEAM_WEIGHT * _seams(leaf)
        terms["leaf"] = functional.binary_cross_entropy_with_logits(leaf_logits, leaf, weights)
    return terms


def _seams(leaf: Tensor) -> Tensor:
    """The narrow gaps between leaves: few pixels, but on them hangs whether two leaves are taken for one."""
    return -functional.max_pool2d(-functional.max_pool2d(leaf, 5, 1, 2), 5, 1, 2) - leaf


def _shares(masks: Tensor, stride: int) -> Tensor:
    return functional.avg_pool2d(masks.float(), stride)


def _diagnosis_loss(logits: Tensor, diseases: Tensor, leaf: Tensor) -> Tensor:
    """Lesions name their disease, and the rest of the leaf names the photo's, or "healthy".

    Every photo weighs the same, so that one with a few small spots teaches as much as a blighted one.
    """
    diseases, leaf = _shares(diseases, 4), _shares(leaf[:, None], 4)
    areas = diseases.sum((2, 3), keepdim=True)
    total = areas.sum(1, keepdim=True)
    verdict = torch.cat([(total == 0).float(), areas / total.clamp_min(1e-6)], 1)
    on_leaf = verdict * leaf / leaf.sum((2, 3), keepdim=True).clamp_min(1)
    on_lesions = functional.pad(diseases / total.clamp_min(1), (0, 0, 0, 0, 1, 0))
    return -((on_leaf + on_lesions) * logits.log_softmax(1)).sum() / len(logits)
