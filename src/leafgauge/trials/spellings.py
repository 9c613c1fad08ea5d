"""Names that differ only in letter case: slips of typing, or genotypes such as Rr and rr."""

from collections import Counter
from statistics import median

import numpy as np

from leafgauge.core.errors import LeafgaugeError
from leafgauge.trials.tables.cells import mapped


def one_spelling(names: np.ndarray) -> np.ndarray:
    """Each name in its commonest spelling."""
    usual = {key: next(iter(counts)) for key, counts in _spellings(names).items()}
    return mapped(names, lambda name: usual[name.casefold()])


def merged_spellings(where: str, of_plots: np.ndarray) -> list[str]:
    """A note of the spellings that count as one. Refuses two that are each replicated like a treatment."""
    spellings = _spellings(of_plots[of_plots != ""])
    mixed = [counts for counts in spellings.values() if len(counts) > 1]
    if not mixed:
        return []
    others = [counts for counts in spellings.values() if len(counts) == 1] or mixed
    replicates = median(count for counts in others for count in counts.values())
    for counts in mixed:
        first, second, *_ = counts
        if counts[second] >= replicates:
            raise LeafgaugeError(
                f"{where}: '{first}' and '{second}' could be one treatment or two. Spell them alike, or "
                "keep them apart with --match-case."
            )
    shown = "; ".join(" = ".join(counts) for counts in mixed[:10])
    return [f"Names that differ only in letter case count as one: {shown}. --match-case keeps them apart."]


def _spellings(names: np.ndarray) -> dict[str, dict[str, int]]:
    """The counts of each name's spellings, from the commonest."""
    spellings: dict[str, dict[str, int]] = {}
    for name, count in Counter(names.tolist()).most_common():
        spellings.setdefault(name.casefold(), {})[name] = count
    return spellings
