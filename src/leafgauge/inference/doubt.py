"""How far to trust what a model says of a leaf or a stand."""

import cv2
import numpy as np

from leafgauge.inference.evidence import Evidence
from leafgauge.inference.leaves.patches import Patch
from leafgauge.inference.views import View
from leafgauge.model_folder.config import Thresholds

CLEAR_LOGITS = 1.5  # A pixel that is nearer than this to its threshold could have gone either way.
_TRIFLING_SHARE = 0.002  # Doubt about so small a share of a photo hardly matters.


def lesion_doubt(evidence: Evidence) -> float:
    """Return the share of all possible lesion pixels that are too near the threshold to be clear."""
    unclear = np.count_nonzero(np.abs(evidence.lesion) < CLEAR_LOGITS)
    possible = np.count_nonzero(evidence.lesion > -CLEAR_LOGITS)
    return unclear_share(unclear, possible, evidence.lesion.size)


def unclear_share(unclear_px: int | np.integer, possible_px: int | np.integer, all_px: int) -> float:
    return float(unclear_px / (possible_px + _TRIFLING_SHARE * all_px))


def leaf_doubt(leaf: Patch, view: View) -> float:
    """Return the share of the leaf that is near the threshold for lesion, or for background."""
    evidence = view.evidence
    unclear = np.abs(evidence.lesion) < CLEAR_LOGITS
    # A wrong outline moves severity less than as many wrong lesion pixels do.
    doubts = np.maximum(unclear, np.float32(0.5) * (evidence.tissue < CLEAR_LOGITS))
    return cv2.mean(doubts, leaf.over(view.window, doubts.shape[::-1]))[0]


def doubt_flags(doubt: float, strangeness: float | None, thresholds: Thresholds) -> list[str]:
    scores = {"unsure": (doubt, thresholds.unsure), "unfamiliar": (strangeness, thresholds.unfamiliar)}
    return [flag for flag, (score, limit) in scores.items() if score and limit and score > limit]
