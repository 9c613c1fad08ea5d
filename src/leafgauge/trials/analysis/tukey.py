"""Letter groups by Tukey's test, with Kramer's allowance for pairs of unequal precision."""

import math
from functools import lru_cache
from string import ascii_letters

import numpy as np

from leafgauge.trials.analysis.least_squares import CONFIDENCE


@lru_cache(64)
def critical_ratio(count: int, df: int) -> float:
    """How many standard errors of their difference two of `count` means must be apart."""
    from scipy.stats import studentized_range  # scipy.stats is slow to load.

    return float(studentized_range.ppf(CONFIDENCE, count, df)) / math.sqrt(2)


def letter_groups(means: np.ndarray, least_difference: np.ndarray) -> list[str]:
    """Two means share a letter exactly if they are no further apart than their `least_difference`."""
    order = np.argsort(means, kind="stable")
    alike = (np.abs(means[:, None] - means) <= least_difference)[np.ix_(order, order)]
    np.fill_diagonal(alike, True)
    unshown = alike.copy()
    groups = []
    for first in range(len(means)):
        while unshown[first].any():
            # The furthest mean first, which gives the usual runs of letters in a balanced trial.
            members = {first, int(np.flatnonzero(unshown[first])[-1])}
            fitting = alike[list(members)].all(axis=0)
            for other in np.flatnonzero(fitting).tolist():
                if fitting[other]:
                    members.add(other)
                    fitting &= alike[other]
            groups.append(group := sorted(members))
            unshown[np.ix_(group, group)] = False
    letters = [""] * len(means)
    for number, group in enumerate(sorted(groups)):
        lap, letter = divmod(number, len(ascii_letters))
        for member in order[group]:
            letters[member] += f"{ascii_letters[letter]}{lap or ''}"
    return letters
