"""Shapes that are given by their corners."""

from dataclasses import dataclass

import numpy as np

from leafgauge.labels.shapes import Outlines

_ANGLES = np.linspace(0, 2 * np.pi, 180, endpoint=False)
UNIT_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)


def rotated(offsets: np.ndarray, degrees: float) -> np.ndarray:
    """Rotate (n, 2) offsets clockwise, as they are displayed."""
    turn = np.radians(degrees % 360)
    return offsets @ [(np.cos(turn), np.sin(turn)), (-np.sin(turn), np.cos(turn))]


def fault_of(error: Exception) -> str:
    """Say in one line why a shape can't be read."""
    words = (
        str(error) if type(error) is ValueError else f"a shape is incomplete ({error!r:.60}). Draw it again"
    )
    return " ".join(words.split())


@dataclass(frozen=True, kw_only=True)
class PolygonOutlines(Outlines):
    # There is one for each of `labels`, (n, 2) on a canvas of `stated_wh`.
    polygons: tuple[np.ndarray, ...] = ()
    fault: str = ""  # The reason why the photo's labels can't be used, if there is one.
