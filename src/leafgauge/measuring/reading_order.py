"""Reading order for leaves laid out by hand: of any length, in rows that slope and are not aligned."""

from statistics import median
from typing import NamedTuple


class Box(NamedTuple):
    x: float  # x and y are the centre.
    y: float
    width: float
    height: float


def reading_order(boxes: list[Box]) -> list[int]:
    """Return the boxes' indices row by row, from left to right.

    Rows grow a leaf at a time, so they may slope.
    """
    rows: list[list[int]] = []
    for index in sorted(range(len(boxes)), key=boxes.__getitem__):
        box = boxes[index]
        # A leaf is compared with the last two of each row, so that one long leaf beside two rows can't join
        # them.
        offsets = [
            (abs(box.y - boxes[other].y), number)
            for number, row in enumerate(rows)
            for other in row[-2:]
            if _is_level(box, boxes[other]) and not _is_stacked(box, boxes[row[-1]])
        ]
        if offsets:
            rows[min(offsets)[1]].append(index)
        else:
            rows.append([index])
    rows.sort(key=lambda row: median(boxes[index].y for index in row))
    return [index for row in rows for index in row]


def _is_level(a: Box, b: Box) -> bool:
    """Whether a good part of the shorter box lies at the same height as the other."""
    overlap = (a.height + b.height) / 2 - abs(a.y - b.y)
    return overlap > 0.3 * min(a.height, b.height)


def _is_stacked(a: Box, b: Box) -> bool:
    """Whether one box lies above the other rather than beside it.

    The boxes of long slanting leaves overlap both ways, so the larger offset for their size decides.
    """
    return abs(a.y - b.y) / (a.height + b.height) > abs(a.x - b.x) / (a.width + b.width)
