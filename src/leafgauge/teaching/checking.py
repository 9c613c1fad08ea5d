"""Which other photos best show whether a lesson holds."""

from collections.abc import Collection

import numpy as np

from leafgauge.measuring.rows import Measurement
from leafgauge.results.stored import StoredRun
from leafgauge.teaching.sources import spread

_CANDIDATES = 60


def photos_to_check(run: StoredRun, taught_on: Collection[str], count: int = 6) -> list[str]:
    """Pick by turns the most doubtful photo, and the one that differs most from all those before it.

    Photos are compared by their results, so that none need be decoded. Reviewed ones are left out.
    """
    rows = [row for row in run.photos() if row.status != "error"]
    others = [row for row in rows if row.photo not in taught_on and not row.review]
    doubtful = [
        row.photo for row in sorted(others, key=lambda row: -(1 if row.doubt is None else row.doubt))[:count]
    ]
    known = [row.photo for row in rows if row.photo in taught_on][:_CANDIDATES]
    names = list(
        dict.fromkeys([*known, *doubtful, *(others[i].photo for i in spread(len(others), _CANDIDATES))])
    )
    if not others:
        return []
    traits = np.array([_traits(run.measurement(name)) for name in names])
    traits /= traits.std(0) + 1e-6
    distances = np.linalg.norm(traits[:, None] - traits, axis=2)
    chosen = list(range(len(known)))
    for turn in range(min(count, len(names) - len(known))):
        left = [index for index in range(len(names)) if index not in chosen]
        chosen.append(max(left, key=lambda index: distances[index, chosen].min()) if turn % 2 else left[0])
    return [names[index] for index in chosen[len(known) :]]


def _traits(measured: Measurement) -> list[float]:
    """How much is diseased, in how many lesions, and of what colour."""
    row, lesions = measured.photo, measured.lesions
    colours = [(lesion.red, lesion.green, lesion.blue) for lesion in lesions] or [(128, 128, 128)]
    colour = np.average(colours, axis=0, weights=[lesion.area_px for lesion in lesions] or None)
    share_pct = row.severity_pct if row.severity_pct is not None else row.cover_pct or 0
    return [share_pct**0.5, np.log1p(len(lesions)), np.log1p(row.leaf_px or 0), *colour]
