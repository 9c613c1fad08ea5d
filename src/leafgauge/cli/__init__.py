"""The command line: a short file for each command, over the Python interface."""

import gc
import sys
import warnings

from leafgauge.core.errors import LeafgaugeError, missing_extra

_GC_EVERY = 20_000  # objects. At Python's default, collecting takes a tenth of the start.
_TRAIN_EXTRA = {
    "huggingface_hub",
    "onnx",
    "safetensors",
    "segmentation_models_pytorch",
    "timm",
    "torch",
    "torchvision",
}


def main() -> None:
    gc.set_threshold(_GC_EVERY)
    from leafgauge.cli.app import app
    from leafgauge.cli.terminal import say

    # Pillow warns of odd metadata and of large photos; what matters of that is in the photo's row.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    try:
        app(prog_name="leafgauge")
    except LeafgaugeError as error:
        problem = str(error)
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in _TRAIN_EXTRA:
            raise
        problem = missing_extra("train")
    else:
        return
    say(f"Error: {problem}", error=True)
    sys.exit(2)
