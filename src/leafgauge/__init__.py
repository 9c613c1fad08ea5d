"""Measure plant disease from photos: leaves, lesions, severity, grade."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.version import __version__

if TYPE_CHECKING:
    from leafgauge.batch.measure import measure
    from leafgauge.evaluation.evaluate import evaluate
    from leafgauge.inference.model import load_model
    from leafgauge.labels.convert import convert
    from leafgauge.measuring.calibration.sheet_pdf import write_marker_sheet
    from leafgauge.teaching.teach import teach
    from leafgauge.training.pretrain import pretrain
    from leafgauge.training.train import train
    from leafgauge.trials.agreement.agree import agree
    from leafgauge.trials.analysis.trial import trial
    from leafgauge.trials.diagrams.diagrams import diagrams

__all__ = [
    "LeafgaugeError",
    "__version__",
    "agree",
    "convert",
    "diagrams",
    "evaluate",
    "load_model",
    "measure",
    "pretrain",
    "teach",
    "train",
    "trial",
    "write_marker_sheet",
]

# ONNX Runtime reports home unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Imported on first use, so that the command's help starts at once and measuring never loads torch.
_HOMES = {
    "agree": "trials.agreement.agree",
    "convert": "labels.convert",
    "diagrams": "trials.diagrams.diagrams",
    "evaluate": "evaluation.evaluate",
    "load_model": "inference.model",
    "measure": "batch.measure",
    "pretrain": "training.pretrain",
    "teach": "teaching.teach",
    "train": "training.train",
    "trial": "trials.analysis.trial",
    "write_marker_sheet": "measuring.calibration.sheet_pdf",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'leafgauge' has no attribute {name!r}")
    return getattr(import_module(f"leafgauge.{_HOMES[name]}"), name)
