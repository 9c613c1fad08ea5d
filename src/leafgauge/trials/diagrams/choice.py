"""Which leaves make a standard area diagram set."""

from itertools import pairwise

import numpy as np

# These are percentage points. Raters err most below _LOW, so that range gets two more diagrams.
_LARGEST_STEP, _LOW = 15, 10
_FEWEST, _MOST = 8, 10


def default_targets(severities: np.ndarray, count: int | None) -> list[float]:
    """Choose even steps from the least diseased leaf to the most, and two more at the low end."""
    low, high = float(severities.min()), float(severities.max())
    crowded = low < _LOW / 2 and high > 2 * _LOW
    extra = 2 * crowded
    count = count or int(np.clip(np.ceil((high - low) / _LARGEST_STEP) + 1 + extra, _FEWEST, _MOST))
    if count < 6 or not crowded:
        return np.linspace(low, high, count).tolist()
    even = np.linspace(low, high, count - extra)
    return sorted([*even.tolist(), *np.linspace(low, min(even[1], _LOW), 4)[1:3].tolist()])


def nearest_leaves(severities: np.ndarray, targets: list[float]) -> dict[int, float]:
    """Each target's leaf, by severity. The best fits choose first, and no two show the same figure."""
    labels, free = np.round(severities, 1), np.ones(len(severities), bool)
    chosen = {}
    for target in sorted(targets, key=lambda target: np.abs(severities - target).min()):
        if free.any():
            leaf = int(np.where(free, np.abs(severities - target), np.inf).argmin())
            chosen[leaf] = target
            free &= labels != labels[leaf]
    return dict(sorted(chosen.items(), key=lambda item: severities[item[0]]))


def without_strays(chosen: dict[int, float], severities: np.ndarray) -> dict[int, float]:
    """A target in a gap gets a leaf much like its neighbour's. Down to the usual fewest, such leaves go."""
    targets = np.array(list(chosen.values()))
    excess = {
        leaf: abs(severities[leaf] - target) - np.abs(severities[leaf] - targets).min()
        for leaf, target in chosen.items()
    }
    worst = sorted(excess, key=excess.__getitem__)[_FEWEST:]
    return {leaf: target for leaf, target in chosen.items() if not (leaf in worst and excess[leaf])}


def gap_notes(severities: list[float]) -> list[str]:
    notes = [
        f"The set jumps from {low:.1f} to {high:.1f} %. Steps of at most {_LARGEST_STEP} points serve "
        "raters better."
        for low, high in pairwise(severities)
        if high - low > _LARGEST_STEP
    ]
    return notes + (["A set usually has 6 to 10 diagrams."] if len(severities) < 6 else [])
