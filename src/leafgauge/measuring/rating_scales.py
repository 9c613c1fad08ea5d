"""Rating scales: from a percentage of diseased area to a class."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from math import nextafter

from leafgauge.core.errors import LeafgaugeError

_COBB_FULL_PCT = 37  # The modified Cobb scale calls this real percentage 100.
_COBB_STEPS = (0, 1, 5, *range(10, 101, 10))  # 1 stands for a trace.


@dataclass(frozen=True)
class Scale:
    name: str  # `parse_scale` takes this name.
    classes: tuple[int, ...]  # They rise from 0, which is no disease at all.
    upper_pct: tuple[float, ...]  # The largest percentage in each class.

    @property
    def top(self) -> int:
        return self.classes[-1]

    def class_of(self, pct: float) -> int:
        if not 0 <= pct <= 100:
            raise LeafgaugeError(f"{pct} is not a percentage from 0 to 100, so it has no class.")
        return self.classes[bisect_left(self.upper_pct, pct)]


def _numbered(name: str, upper_pct: tuple[float, ...]) -> Scale:
    return Scale(name, tuple(range(len(upper_pct))), upper_pct)


def _cobb() -> Scale:
    """Build the modified Cobb scale. An area takes the nearest step, but any disease is at least a trace."""
    areas = tuple(step * _COBB_FULL_PCT / 100 for step in _COBB_STEPS)
    halfway = ((low + high) / 2 for low, high in pairwise(areas[1:]))
    return Scale("cobb", _COBB_STEPS, (0, *halfway, 100))


HORSFALL_BARRATT = _numbered(
    "horsfall-barratt", (0, 3, 6, 12, 25, 50, 75, 88, 94, 97, nextafter(100, 0), 100)
)
COBB = _cobb()


@lru_cache(maxsize=16)
def parse_scale(text: str) -> Scale:
    """Parse `horsfall-barratt`, `cobb`, or the upper bounds of classes 1, 2, ... in percent: `1,5,25,50`."""
    for scale in (HORSFALL_BARRATT, COBB):
        if "-".join(text.casefold().replace("_", " ").split()) == scale.name:
            return scale
    try:
        given = [float(part.strip().removesuffix("%")) for part in text.split(",")]
    except ValueError:
        given = []
    bounds = [bound for bound in given if 0 < bound < 100]
    if not (bounds and given[0] >= 0 and given[-1] <= 100 and all(a < b for a, b in pairwise(given))):
        raise LeafgaugeError(
            f"--scale is {text!r:.60}. Give horsfall-barratt, cobb, or the classes' upper bounds as rising "
            "percentages with commas between them, such as 0.5,5,25,50."
        )
    return _numbered(",".join(f"{bound:.12g}" for bound in bounds), (0, *bounds, 100))
