"""What `leafgauge.diagrams` returns."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from leafgauge.core.words import count_of
from leafgauge.trials.diagrams.pictures import percent_label


@dataclass(frozen=True)
class Diagram:
    """One leaf of a set of standard area diagrams.

    Attributes:
        photo: The name of the photo that it is from.
        leaf: Its number in that photo.
        severity_pct: The severity of the leaf as it is drawn.
        target_pct: The severity that was aimed for.
        picture: The diagram, as an RGB array.

    Example:
        >>> Image.fromarray(diagrams("results").diagrams[0].picture)
    """

    photo: str
    leaf: int
    severity_pct: float
    target_pct: float
    picture: np.ndarray = field(repr=False, compare=False)


@dataclass(frozen=True)
class DiagramSet:
    """The standard area diagrams that `diagrams` returns.

    Attributes:
        diagrams: The diagrams, from the least diseased.
        notes: What a user of the set must know.
        methods: A paragraph for a paper's methods section.

    Example:
        >>> [diagram.severity_pct for diagram in diagrams("results", count=6).diagrams]
    """

    diagrams: tuple[Diagram, ...]
    notes: tuple[str, ...]
    methods: str = field(repr=False)

    def to_pandas(self) -> pd.DataFrame:
        """Tabulate the set.

        Returns:
            A row for each diagram, with its `photo`, `leaf`, `severity_pct` and `target_pct`.

        Example:
            >>> diagrams("results").to_pandas()
        """
        columns = ["photo", "leaf", "severity_pct", "target_pct"]
        return pd.DataFrame({name: [getattr(diagram, name) for diagram in self.diagrams] for name in columns})

    def lines(self) -> list[str]:
        """Return the summary that the command prints, line by line."""
        shown = ", ".join(percent_label(diagram.severity_pct) for diagram in self.diagrams)
        return [f"{count_of(len(self.diagrams), 'diagram')}: {shown}", *self.notes]
