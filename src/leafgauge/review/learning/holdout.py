"""Which reviewed photos are kept out of fine-tuning, to judge it by."""

import random
from collections import Counter
from collections.abc import Collection

from leafgauge.core.errors import LeafgaugeError
from leafgauge.results.corrections import State

_SHARE = 0.2


def kept_out(
    states: dict[str, State], diseased: Collection[str], seen: Collection[str], seed: int
) -> list[str]:
    """About a fifth. None was `seen` by the starting model in training, or has a copy among the rest."""
    copies = Counter(state.likeness for state in states.values())
    fresh = [name for name in sorted(states) if name not in seen and copies[states[name].likeness] == 1]
    if not fresh:
        raise LeafgaugeError(
            "No reviewed photo is new to this model, so none could judge it. Review some more."
        )
    random.Random(seed).shuffle(fresh)
    # Evenly through the kinds, starting with the most telling: a corrected photo with lesions.
    fresh.sort(key=lambda name: (states[name].mask != "corrected", name not in diseased))
    if len(diseased) < 3:  # So few diseased photos are all needed for training.
        fresh = [name for name in fresh if name not in diseased] or fresh
    wanted = min(len(fresh), max(1, round(_SHARE * len(states))))
    return [fresh[number * len(fresh) // wanted] for number in range(wanted)]
