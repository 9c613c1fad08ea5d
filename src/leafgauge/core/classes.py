"""What the values of a class map mean."""

from dataclasses import dataclass, field

import numpy as np

BACKGROUND = 0
LEAF = 1
UNMARKED = 255  # In labels, this marks a pixel that is neither trained on nor scored.


@dataclass(frozen=True)
class Classes:
    """Class names by index: the background, then `leaf` (healthy tissue) if marked, then the diseases."""

    names: tuple[str, ...]
    # A taught model sets this. Touching spots are then told apart, and the tables count each class's spots.
    are_counted: bool = field(default=False, compare=False)

    @property
    def has_leaf(self) -> bool:
        return self.names[LEAF : LEAF + 1] == ("leaf",)

    @property
    def first_disease(self) -> int:
        """Every index from this one up is a kind of lesion."""
        return 2 if self.has_leaf else 1

    @property
    def diseases(self) -> tuple[str, ...]:
        return self.names[self.first_disease :]

    @property
    def chlorosis(self) -> str | None:
        """The name of the class for yellowed tissue, if there is one."""
        return next((name for name in self.diseases if name.casefold() == "chlorosis"), None)

    @property
    def without_leaf(self) -> "Classes":
        """These classes as a canopy model has them, with leaf and background as one."""
        return Classes(("unlabelled", *self.diseases)) if self.has_leaf else self

    def indices_in(self, coarser: "Classes") -> np.ndarray:
        """Return a lookup table from these indices to those of `coarser`.

        Those classes may lack the leaf, or call every disease `lesion`.
        """
        table = np.zeros(256, np.uint8)
        table[LEAF] = coarser.has_leaf
        for index, name in enumerate(self.diseases, self.first_disease):
            table[index] = coarser.names.index(name) if name in coarser.diseases else coarser.first_disease
        return table

    def as_json(self) -> dict[str, str]:
        return {str(index): name for index, name in enumerate(self.names)}
