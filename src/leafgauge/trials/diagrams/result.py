"""What `leafgauge.diagrams` returns."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from leafgauge.core.words import count_of
from leafgauge.trials.diagrams.pictures import percent_label


@dataclass(frozen=True)
class Diagram:
    photo: str
    leaf: int
    severity_pct: float  # of the leaf as it is drawn
    target_pct: float
    picture: np.ndarray = field(repr=False, compare=False)  # RGB


@dataclass(frozen=True)
class DiagramSet:
    diagrams: tuple[Diagram, ...]  # from the least diseased
    notes: tuple[str, ...]
    methods: str = field(repr=False)  # a paragraph for a paper

    def to_pandas(self) -> pd.DataFrame:
        columns = ["photo", "leaf", "severity_pct", "target_pct"]
        return pd.DataFrame({name: [getattr(diagram, name) for diagram in self.diagrams] for name in columns})

    def lines(self) -> list[str]:
        """A summary for the terminal."""
        shown = ", ".join(percent_label(diagram.severity_pct) for diagram in self.diagrams)
        return [f"{count_of(len(self.diagrams), 'diagram')}: {shown}", *self.notes]
