"""Outlines of single leaves and lesions, whatever format they come in."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import cv2
import numpy as np
from PIL import Image

from leafgauge.core.class_names import class_key
from leafgauge.core.classes import BACKGROUND, UNMARKED, Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.classes.renames import BACKGROUNDS, IGNORE

# Reading a file of the wrong structure ends in one of these errors.
MALFORMED = (
    AttributeError,
    LookupError,
    OSError,
    OverflowError,
    SyntaxError,
    TypeError,
    ValueError,
    Image.DecompressionBombError,
)
_MAX_LAYERS = 16  # A photo's shapes together may cover at most this many times its area.
_ALWAYS_ALLOWED_PX = 500_000_000


@dataclass(frozen=True)
class Shape:
    label: str
    mask: np.ndarray  # It is boolean, and cropped to the shape.
    window: tuple[slice, slice]  # The rows and columns of the photo that `mask` covers.
    is_instance: bool = True  # It is False for a COCO crowd, a line or a point.


def cropped_shape(label: str, plane: np.ndarray, origin_xy: tuple[int, int] = (0, 0)) -> Shape:
    """Crop `plane`, a part of the photo that starts at `origin_xy`, to the shape in it."""
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(plane, np.uint8))
    left, top = origin_xy[0] + x, origin_xy[1] + y
    mask = plane[y : y + height, x : x + width].astype(bool)
    return Shape(label, mask, np.s_[top : top + height, left : left + width])


def number_text(value: Any) -> str:
    """Give one form to an id or a size, which tools write as 7, 7.0 or "7"."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def check_canvas(path: Path, stated_wh: tuple[Any, Any], name: str, photo_wh: tuple[int, int]) -> None:
    """Refuse outlines that were drawn on another size of the photo, since they would be misplaced."""
    if all(stated_wh) and tuple(map(number_text, stated_wh)) != tuple(map(str, photo_wh)):
        raise LeafgaugeError(
            f"{path} outlines {name} at {stated_wh[0]} x {stated_wh[1]} px, but the photo is "
            f"{photo_wh[0]} x {photo_wh[1]} px. Export the outlines at the photo's size."
        )


def checked_points(points: Any, photo_wh: tuple[int, int]) -> np.ndarray:
    """Return points as (n, 2) floats.

    Points far outside the photo are refused, since they are slow to draw.
    """
    points = np.array(points, float).reshape(-1, 2)
    if not (np.abs(points) <= 4 * max(photo_wh)).all():
        raise ValueError("a point is no number, or lies far outside the photo")
    return points


@dataclass(frozen=True, kw_only=True)
class Outlines(ABC):
    """One photo's part of a label file."""

    format: ClassVar[str]
    path: Path
    labels: tuple[str, ...] = ()
    stated_wh: tuple[Any, Any] = (None, None)
    entry: str = ""  # The name by which a file of many photos calls this one.
    split: str | None = None  # It is set if the file names the photo's split.
    other_entries: tuple[str, ...] = ()  # Other names to try if no photo is called `entry`.
    # The stated canvas is stretched over the displayed photo, even if EXIF has swapped its sides.
    is_stretched: bool = False

    @abstractmethod
    def draw(self, name: str, photo_wh: tuple[int, int]) -> Iterable[Shape]: ...

    def stretch(self, photo_wh: tuple[int, int]) -> np.ndarray:
        """Return the factors that take x and y from the stated canvas to the photo."""
        is_stretched = self.is_stretched and all(self.stated_wh)
        return np.divide(photo_wh, np.array(self.stated_wh, float)) if is_stretched else np.ones(2)

    def shapes(self, name: str, photo_wh: tuple[int, int]) -> list[Shape]:
        if not self.is_stretched:
            check_canvas(self.path, self.stated_wh, name, photo_wh)
        shapes, room = [], max(_ALWAYS_ALLOWED_PX, _MAX_LAYERS * photo_wh[0] * photo_wh[1])
        try:
            for shape in self.draw(name, photo_wh):
                shapes.append(shape)
                if (room := room - shape.mask.size) < 0:
                    raise ValueError(f"they cover the photo over {_MAX_LAYERS} times")
        except MALFORMED as error:
            raise LeafgaugeError(
                f"{self.path}: the {self.format} shapes of {name} can't be drawn ({error!r:.120}). "
                "Export them again."
            ) from None
        return shapes


def painted(shapes: Sequence[Shape], classes: Classes, photo_wh: tuple[int, int]) -> np.ndarray:
    """Paint shapes into a class map.

    Whatever their order, smaller shapes lie on top of larger ones, and lesions lie on top of leaves.
    """
    ids = {class_key(name): index for index, name in enumerate(classes.names)}
    ids |= dict.fromkeys(BACKGROUNDS, BACKGROUND) | {IGNORE: UNMARKED}
    layers = [(shape, ids[key]) for shape in shapes if (key := class_key(shape.label)) in ids]
    class_map = np.zeros(photo_wh[::-1], np.uint8)
    for shape, class_id in sorted(layers, key=lambda layer: (-np.count_nonzero(layer[0].mask), layer[1])):
        under = class_map[shape.window]
        is_leaf = BACKGROUND < class_id < classes.first_disease
        under[shape.mask & (under == BACKGROUND) if is_leaf else shape.mask] = class_id
    return class_map
