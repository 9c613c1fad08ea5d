"""The methods that `train --method` knows. A new one is a folder and a line here."""

from pkgutil import resolve_name

from leafgauge.core.errors import LeafgaugeError
from leafgauge.methods.base import Method

METHODS = {
    "swift": "swift.method:Swift",
    "ds-detr": "ds_detr.method:DsDetr",
    "mask-rcnn": "baselines.mask_rcnn:MaskRcnn",
    "rdm": "rdm.method:Rdm",
    "unet-apf": "baselines.unet_apf:UnetApf",
    "unet": "baselines.library_networks:Unet",
    "deeplabv3plus": "baselines.library_networks:DeepLabV3Plus",
    "segformer": "baselines.library_networks:Segformer",
}


def method_type(name: str) -> type[Method]:
    if name not in METHODS:
        raise LeafgaugeError(f"Unknown method '{name}'. The methods are {', '.join(METHODS)}.")
    return resolve_name(f"leafgauge.methods.{METHODS[name]}")
