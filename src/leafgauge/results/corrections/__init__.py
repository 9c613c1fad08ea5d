"""`corrections/` in a results folder: what a person accepted, corrected or excluded."""

from leafgauge.results.corrections.record import State
from leafgauge.results.corrections.store import CORRECTIONS, Corrections, MaskFiles

__all__ = ["CORRECTIONS", "Corrections", "MaskFiles", "State"]
