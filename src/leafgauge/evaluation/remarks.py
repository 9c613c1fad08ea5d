"""What is known of a scored photo beside its overlap: its flags, its tiles, and whether it leaked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from leafgauge.scoring.scorecard import Scorecard
from leafgauge.scoring.subsets import flag_scores, subset_scores
from leafgauge.scoring.tiles import Confusion, classifier_scores


@dataclass(frozen=True)
class Remarks:
    flags: tuple[str, ...] = ()
    leaked: bool = False  # The photo, or a copy of it, is among the training photos.
    tiles: Confusion | None = None


def remarked_metrics(card: Scorecard, remarks: Sequence[Remarks]) -> dict[str, Any]:
    """Score the tile classifier, the photos without leaks, and the flags.

    Each is None if it doesn't apply.
    """
    by_severity, pairs = card.match.leaf_gap is None, list(zip(card.photos, remarks, strict=True))
    leaked = [photo.name for photo, remark in pairs if remark.leaked]
    unseen = [(photo, remark) for photo, remark in pairs if not remark.leaked]
    flags = [remark.flags for remark in remarks]
    without_leaks = subset_scores([photo for photo, _ in unseen], by_severity) | {
        "classifier": _classifier([remark for _, remark in unseen])
    }
    parts = {
        "classifier": (_classifier(remarks), "nothing classified tiles"),
        "without_leaks": (without_leaks if leaked else None, "no photo is known to be a training photo"),
        "flags": (flag_scores(card.photos, flags, by_severity) if any(flags) else None, "no flag was raised"),
    }
    return {key: value for key, (value, _) in parts.items()} | {
        "leaked_photos": leaked,
        "missing": {key: reason for key, (value, reason) in parts.items() if value is None},
    }


def _classifier(remarks: Sequence[Remarks]) -> dict[str, Any] | None:
    confusions = [remark.tiles for remark in remarks if remark.tiles]
    return classifier_scores(confusions) if confusions else None
