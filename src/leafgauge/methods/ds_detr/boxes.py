"""Box arithmetic. Everything broadcasts over the leading axes."""

import torch
from torch import Tensor


def corners(boxes_cxcywh: Tensor) -> Tensor:
    centre, half = boxes_cxcywh[..., :2], boxes_cxcywh[..., 2:] / 2
    return torch.cat([centre - half, centre + half], -1)


def centred(boxes_xyxy: Tensor) -> Tensor:
    low, high = boxes_xyxy[..., :2], boxes_xyxy[..., 2:]
    return torch.cat([(low + high) / 2, high - low], -1)


def giou(a_xyxy: Tensor, b_xyxy: Tensor) -> Tensor:
    """GIoU = IoU - (hull - union) / hull, the hull being the smallest box around both."""
    (a_low, a_high), (b_low, b_high) = a_xyxy.split(2, -1), b_xyxy.split(2, -1)
    overlap = _area((torch.minimum(a_high, b_high) - torch.maximum(a_low, b_low)).clamp(min=0))
    union = _area(a_high - a_low) + _area(b_high - b_low) - overlap
    hull = _area(torch.maximum(a_high, b_high) - torch.minimum(a_low, b_low))
    return overlap / union - (hull - union) / hull


def box_errors(a_cxcywh: Tensor, b_cxcywh: Tensor) -> tuple[Tensor, Tensor]:
    """Return 5 * L1 and 2 * (1 - GIoU), which the matching and the loss share."""
    return 5 * (a_cxcywh - b_cxcywh).abs().sum(-1), 2 * (1 - giou(corners(a_cxcywh), corners(b_cxcywh)))


def _area(size_wh: Tensor) -> Tensor:
    width, height = size_wh.unbind(-1)  # The backward pass of prod() would wait for the GPU.
    return width * height
