"""The rows of the comparison: the RDM paper's two tables, and a test of its grouping."""

from dataclasses import dataclass, field
from typing import Any, Literal

from leafgauge.methods.published import IF_POSSIBLE, PAPER_VIT
from leafgauge.methods.rdm.settings import CATBOOST, SMALL_NETWORK
from leafgauge.methods.registry import method_type

Table = Literal["classifiers", "segmenters", "groups"]

GROUP_SIZES = (12, 1)
_SHARED_WITH_BASELINES = ("preset", "pretrained", "encoder")


@dataclass(frozen=True)
class Row:
    table: Table
    label: str
    name: str  # This also names the row's folder.
    method: str = "rdm"
    fixed: dict[str, Any] = field(default_factory=dict)

    def settings(self, given: dict[str, Any]) -> dict[str, Any]:
        """`given` is for RDM. A baseline takes only the settings that mean the same to it."""
        chosen = {"pretrained": False if given.get("preset") == "tiny" else IF_POSSIBLE} | given
        if self.method != "rdm":
            own = method_type(self.method).settings_type.model_fields
            chosen = {name: chosen[name] for name in _SHARED_WITH_BASELINES if name in chosen and name in own}
        # swift doesn't know "if-possible", so the comparison tries the download for it.
        if self.method == "swift":
            chosen["pretrained"] = bool(chosen["pretrained"])
        return chosen | self.fixed


_CLASSIFIERS = (
    ("CatBoost", "catboost", CATBOOST),
    ("EfficientNet-B6", "efficientnet-b6", "tf_efficientnet_b6.aa_in1k"),
    ("EfficientNet-B0", "efficientnet-b0", "efficientnet_b0.ra_in1k"),
    ("Xception", "xception", "legacy_xception.tf_in1k"),
    ("ResNet-50", "resnet50", "resnet50.a1_in1k"),
    ("VGG16", "vgg16", "vgg16.tv_in1k"),
    ("ViT-B", "vit-b", PAPER_VIT),
    ("MobileNetV4 small", "mobilenet", SMALL_NETWORK),
)

ROWS = (
    *(
        # Relighting is off, so that the two rows differ by the paper's six augmentations alone.
        Row(
            "classifiers",
            label + words,
            name + suffix,
            fixed={"classifier": network, "augment": on, "relight": 0},
        )
        for label, name, network in _CLASSIFIERS
        for on, words, suffix in ((True, "", ""), (False, ", not augmented", "-plain"))
    ),
    Row("segmenters", "SegFormer", "segformer", "segformer"),
    Row("segmenters", "U-Net with APF", "unet-apf", "unet-apf"),
    Row("segmenters", "U-Net", "unet", "unet"),
    Row("segmenters", "DeepLabV3+", "deeplabv3plus", "deeplabv3plus"),
    Row("segmenters", "classifier + GCoNet", "gconet", fixed={"segmenter": "gconet"}),
    Row("segmenters", "classifier + GCoNet+", "gconet-plus", fixed={"segmenter": "gconet-plus"}),
    Row("segmenters", "RDM: classifier + DCFM", "rdm", fixed={"segmenter": "dcfm"}),
    # swift starts from ImageNet, since the bundled model has already seen lesions and would be ahead.
    Row("segmenters", "swift", "swift", "swift", {"start": "imagenet"}),
    *(
        Row(
            "groups",
            f"DCFM trained in groups of {size}",
            f"groups-of-{size}",
            fixed={
                "segmenter": "dcfm",
                "across_photos": True,
                "group_size": size,
                "drawn_tiles": size,
                # Both rows then see equally many tiles in a step.
                "groups_per_step": max(GROUP_SIZES) // size,
            },
        )
        for size in GROUP_SIZES
    ),
)
