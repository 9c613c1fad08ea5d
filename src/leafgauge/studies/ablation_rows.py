"""The rows of the ablation, in the paper's order."""

from dataclasses import dataclass
from typing import Any

from leafgauge.methods.registry import method_type

SWITCHES = ("copy_paste", "smca", "irpe", "multi_scale")
PRETRAINING = "pretraining"  # This names the pre-training's folder.
# The priors find masks and diseases without the transformer, and so would hide what a row adds to it.
_NO_PRIORS = dict.fromkeys(("box_prior", "pixel_prior", "disease_prior"), False)
_SHARED_WITH_SWIFT = ("batch_size", "pretrained", "size")


@dataclass(frozen=True)
class Row:
    label: str
    folder: str
    method: str = "ds-detr"
    switches_on: int = 0  # The row turns on this many of SWITCHES, from the first.
    pretrained: bool = False
    seed_offset: int = 0

    def switches(self) -> dict[str, bool]:
        return {name: index < self.switches_on for index, name in enumerate(SWITCHES)}

    def settings(self, given: dict[str, Any]) -> dict[str, Any]:
        if self.method == "ds-detr":
            return _NO_PRIORS | given | self.switches()
        # A baseline takes only the settings that mean the same to it.
        own = method_type(self.method).settings_type.model_fields
        shared = _SHARED_WITH_SWIFT if self.method == "swift" else own.keys() - {"width"}
        taken = {name: value for name, value in given.items() if name in shared}
        # swift starts from ImageNet, since the bundled model has already seen lesions and would be ahead.
        return taken | ({"start": "imagenet", "augmentation": 1.0} if self.method == "swift" else {})


ROWS = (
    Row("DETR", "detr"),
    Row("+ copy-paste", "copy-paste", switches_on=1),
    Row("+ pre-training", "pretrained", switches_on=1, pretrained=True),
    Row("+ SMCA", "smca", switches_on=2, pretrained=True),
    Row("+ iRPE (DS-DETR)", "irpe", switches_on=3, pretrained=True),
    Row("+ multi-scale", "multi-scale", switches_on=4, pretrained=True),
    Row("Mask R-CNN", "mask-rcnn", "mask-rcnn"),
    Row("swift", "swift", "swift"),
)

FROZEN_ROWS = (ROWS[0], Row("DETR, second seed", "detr-second-seed", seed_offset=1), *ROWS[1:5])
FROZEN_PRETRAININGS = {PRETRAINING: "own patch", "pretraining-any-patch": "any patch, as in the paper"}
