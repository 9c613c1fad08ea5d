"""A photo with what was counted outlined on it."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from leafgauge.core.classes import LEAF, Classes
from leafgauge.measuring.masks import Masks
from leafgauge.measuring.placement import innermost_point, touches_another
from leafgauge.measuring.regions import Region
from leafgauge.photos.resizing import resized
from leafgauge.reports.colours import LEAF_CASING, Colour, class_colours

_LONG_SIDE_PX = (512, 1600)  # Small photos are enlarged, so that outlines don't hide small lesions.
_BOLD_FROM_ZOOM = 0.6  # In a photo that is reduced more, bold lines would cover narrow leaves.
_LONG_OUTLINE = 24  # An outline with this many corners or more is simplified.


def draw_overlay(
    photo: np.ndarray,
    class_map: np.ndarray,
    classes: Classes,
    *,
    leaf_map: np.ndarray | None = None,
    long_side: int | None = None,
    numbered: bool = True,
    colours: Sequence[Colour] = (),
) -> np.ndarray:
    """Return RGB, sized for a screen unless `long_side` is given. Leaves are numbered as in the tables."""
    height, width = class_map.shape
    long_side = long_side or int(np.clip(max(height, width), *_LONG_SIDE_PX))
    zoom = long_side / max(height, width)
    size_wh = (max(1, round(width * zoom)), max(1, round(height * zoom)))
    plain = resized(photo, size_wh)
    overlay, colours = plain.copy(), colours or class_colours(classes)

    def traced(outlines: Iterable[np.ndarray]) -> list[np.ndarray]:
        # Traced at full size and then scaled, so that a lesion below one overlay pixel still shows.
        smooth = [_without_steps(points, zoom) for points in outlines]
        scaled = [(((points + 0.5) * zoom - 0.5) * 16).astype(np.int32) for points in smooth]
        return [np.concatenate([points, points[:1]]) for points in scaled]

    def draw(lines: list[np.ndarray], colour: Colour, thickness: int) -> None:
        cv2.polylines(overlay, lines, False, colour, thickness, cv2.LINE_AA, shift=4)

    masks = Masks(class_map, leaf_map)
    leaves = masks.leaves() if classes.has_leaf else []
    borders = traced(outline for leaf in leaves for outline in leaf.outlines)
    extra_px = int(zoom > _BOLD_FROM_ZOOM)
    draw(borders, LEAF_CASING, 2 + 2 * extra_px)
    draw(borders, colours[LEAF], 1 + extra_px)
    shown = cv2.resize(class_map, size_wh, interpolation=cv2.INTER_NEAREST_EXACT)
    for class_id in range(classes.first_disease, int(class_map.max()) + 1):
        marked = np.ascontiguousarray(class_map == class_id).view(np.uint8)
        outlines = cv2.findContours(marked, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        draw(traced(outlines), colours[class_id], 2 + extra_px)
        # The lesions' own pixels are put back, so that the line lies around them and hides no pustule.
        cv2.copyTo(plain, (shown == class_id).view(np.uint8), overlay)
    for number, leaf in enumerate(leaves if numbered else [], 1):
        _write_number(overlay, number, leaf, zoom, is_inside=touches_another(masks, leaf))
    return overlay


def _without_steps(points: np.ndarray, zoom: float) -> np.ndarray:
    """Drawing costs by the corner, and most of a long outline's are only the steps between pixels."""
    return points if len(points) < _LONG_OUTLINE else cv2.approxPolyDP(points, max(0.7, 0.5 / zoom), True)


def _write_number(overlay: np.ndarray, number: int, leaf: Region, zoom: float, *, is_inside: bool) -> None:
    """The tag goes above the leaf, where it hides no lesion, or inside it if a neighbour may lie there."""
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, max(0.65, max(overlay.shape) / 1600)
    (text_width, text_height), _ = cv2.getTextSize(str(number), font, scale, 1)
    pad = round(6 * scale)
    width, height = text_width + 2 * pad, text_height + 2 * pad
    if is_inside:
        tag_x, tag_bottom = np.array(innermost_point(leaf)) * zoom + (0, height / 2)
    else:
        tag_x, tag_bottom = leaf.outlines[0][0, 0] * zoom  # Tracing starts at the highest pixel.
    x = int(max(0, min(tag_x - width / 2, overlay.shape[1] - width)))
    y = int(max(0, tag_bottom - height))
    cv2.rectangle(overlay, (x, y), (x + width, y + height), (25, 25, 25), cv2.FILLED)
    cv2.putText(
        overlay, str(number), (x + pad, y + height - pad), font, scale, (255, 255, 255), 1, cv2.LINE_AA
    )
