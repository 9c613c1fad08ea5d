"""The main figures again, for a part of the photos: those without a leak, those with a flag."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from leafgauge.measuring.flags import doubts
from leafgauge.scoring.overlap import mean_of, pooled_and_mean
from leafgauge.scoring.scorecard import PhotoScore


def subset_scores(photos: Sequence[PhotoScore], by_severity: bool) -> dict[str, Any]:
    """Score some photos.

    `mae` is in points of severity or of cover, over the photos that have both values.
    """
    lesion = pooled_and_mean([photo.lesion for photo in photos])
    amounts = [
        (photo.truth.amount_pct(by_severity), photo.predicted.amount_pct(by_severity)) for photo in photos
    ]
    return {
        "photos": len(photos),
        **{f"lesion_{key}": lesion["pooled"][key] for key in ("iou", "f1")},
        **{f"lesion_{key}_per_photo": lesion["mean"][key] for key in ("iou", "f1")},
        "mae": mean_of([abs(a - b) for a, b in amounts if a is not None and b is not None]),
    }


def flag_scores(
    photos: Sequence[PhotoScore], flags: Sequence[Sequence[str]], by_severity: bool
) -> dict[str, Any]:
    pairs = list(zip(photos, flags, strict=True))
    names = [name for name, _ in Counter(name for raised in flags for name in raised).most_common()]
    return {
        "flagged": subset_scores([photo for photo, raised in pairs if doubts(raised)], by_severity),
        "unflagged": subset_scores([photo for photo, raised in pairs if not doubts(raised)], by_severity),
        "by_flag": {
            name: subset_scores([photo for photo, raised in pairs if name in raised], by_severity)
            for name in names
        },
    }
