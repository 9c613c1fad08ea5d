"""How much SMCA and iRPE do in a trained detector, to tell a part that doesn't help from one that is idle."""

from collections.abc import Callable
from contextlib import ExitStack

import torch
from torch import Tensor, nn

from leafgauge.methods.ds_detr.detector import Detections, Detector
from leafgauge.methods.ds_detr.smca import BETA


@torch.no_grad()
def activity(detector: Detector, detect: Callable[[], Detections]) -> dict[str, float]:
    """Watch a single-scale `detector` while `detect` runs it once, on unpadded photos.

    Gives, for the parts that it has:
        smca_width_cells: the median standard deviation of the last layer's Gaussians.
        smca_distance_cells: the median distance from their centres to their queries' boxes' centres.
        irpe_spread: the standard deviation of iRPE's term over a query's keys, averaged over the encoder.
            Like any attention score it is a logarithm, so 1 changes attention by a factor of e.
    """
    gaussians, spreads = [], []

    def note_gaussians(prior: nn.Module, inputs: tuple, _: Tensor) -> None:
        gaussians.append(smca.centres_and_scales(*inputs))

    with ExitStack() as hooks:
        if smca := detector.decoder.layers[-1].smca:
            hooks.enter_context(smca.register_forward_hook(note_gaussians))
        for name, part in detector.encoder.named_modules():
            if name.endswith("irpe"):
                hook = part.register_forward_hook(lambda *call: spreads.append(call[-1].std(-1).mean()))
                hooks.enter_context(hook)
        found = detect()

    figures = {}
    if gaussians:
        centres_xy, scales_xy = gaussians[0]
        # Cell 0 lies half a cell from the photo's edge.
        boxes_xy = found.boxes[-1, :, None, :, :2] * found.grid.extent_wh[:, None, None] - 0.5
        figures["smca_width_cells"] = ((BETA / 2) ** 0.5 / scales_xy.abs()).median().item()
        figures["smca_distance_cells"] = (centres_xy - boxes_xy).norm(dim=-1).median().item()
    if spreads:
        figures["irpe_spread"] = torch.stack(spreads).mean().item()
    return figures
