"""One form for the outputs of pixel and instance models, so that all later steps are written once."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from leafgauge.core.classes import LEAF
from leafgauge.core.logit_bytes import logit, sigmoid
from leafgauge.core.prediction import Instance
from leafgauge.inference.candidates import read_candidates
from leafgauge.inference.windows import Window
from leafgauge.model_folder.config import ModelConfig
from leafgauge.model_folder.runtime import Outputs

NOTHING = -10.0  # This logit fills the places where the model found nothing.
_CROWDED_SHARE = 0.9  # A model that uses this share of its instances has probably run out of them.


@dataclass(frozen=True)
class Evidence:
    """Float planes over one window of the photo, each at a resolution of its own."""

    leaf: np.ndarray  # (h, w), above 0 on a leaf
    lesion: np.ndarray  # (h, w), above 0 on a lesion
    confidence: np.ndarray  # (h, w), 0 to 1 on lesions
    diagnosis: np.ndarray  # (1 + diseases, h, w): support for "healthy", then for each disease
    candidates: list[Instance] = field(default_factory=list)
    crowded: bool = False  # If set, an instance model has probably run out of instances.
    strangeness: float | None = None  # The distance from the training photos, which raises `unfamiliar`.
    contact: np.ndarray | None = None  # (h, w), logits of lying where two leaves meet, if the graph says

    @cached_property
    def tissue(self) -> np.ndarray:
        return np.maximum(self.leaf, self.lesion)


def no_evidence(verdicts: int) -> Evidence:
    nothing, zeros = np.full((1, 1), NOTHING, np.float32), np.zeros((verdicts, 1, 1), np.float32)
    return Evidence(nothing, nothing, zeros[0], zeros)


def read_evidence(outputs: Outputs, config: ModelConfig, frame: Window | None = None) -> Evidence:
    """Convert a graph's outputs to planes whose thresholds lie at 0.

    If `frame`, the window that the graph saw, is given, an instance model's candidates are kept too.
    """
    lesion_cut = logit(config.thresholds.lesion)
    if config.output == "maps":
        leaf, lesion = outputs["tissue"]
        leaf = leaf - logit(config.thresholds.leaf)
        strangeness = float(outputs["strangeness"]) if "strangeness" in outputs else None
        planes = leaf, lesion - lesion_cut, sigmoid(lesion), outputs["diagnosis"]
        return Evidence(*planes, strangeness=strangeness, contact=outputs.get("contact"))

    # DS-DETR's grading takes unions of the kept instances, so no pixel counts twice.
    classes = config.class_table
    size = outputs["masks"].shape[1:]
    leaf, lesion = np.full((2, *size), NOTHING, np.float32)
    confidence = np.zeros(size, np.float32)
    diagnosis = np.zeros((1 + len(classes.diseases), *size), np.float32)
    kept = np.flatnonzero(outputs["scores"] >= config.thresholds.score)
    for index in kept:
        mask, score, class_id = outputs["masks"][index], outputs["scores"][index], outputs["classes"][index]
        if class_id == LEAF:
            np.maximum(leaf, mask, out=leaf)
            continue
        np.maximum(lesion, mask - lesion_cut, out=lesion)
        # The mask is widened, since the final outline is interpolated between this plane's pixels.
        reach = score * cv2.dilate((mask > lesion_cut).astype(np.float32), np.ones((3, 3), np.uint8))
        np.maximum(confidence, reach, out=confidence)
        support = diagnosis[1 + class_id - classes.first_disease]
        np.maximum(support, reach * sigmoid(mask), out=support)
    crowded = config.max_instances is not None and len(kept) >= _CROWDED_SHARE * config.max_instances
    candidates = [] if frame is None else read_candidates(outputs, frame)
    return Evidence(leaf, lesion, confidence, diagnosis, candidates, crowded)
