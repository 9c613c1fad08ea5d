"""Quick changes to one photo's lesions: more or less of them, and all the spots like one."""

import cv2
import numpy as np

from leafgauge.core.classes import LEAF, Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.logit_bytes import STEPS_A_LOGIT, ZERO
from leafgauge.inference.painting import without_specks
from leafgauge.inference.taught.lesions import kinds_as_before, leaves_or_whole, model_logits
from leafgauge.inference.windows import Window
from leafgauge.measuring.masks import Masks
from leafgauge.measuring.regions import Region, find_regions
from leafgauge.model_folder.lessons import scaled_lab
from leafgauge.teaching.examples import Pixels, SeenPhoto
from leafgauge.teaching.regression import fit_colour

_FULL_SHIFT_LOGITS = 4
_COMPARED_PX = 4000
_LEAST_CONTRAST = 0.4  # A spot must differ from the usual tissue by this much, in `scaled_lab`.
_TISSUE_WEIGHT = 3  # The tissue weighs this many times as much as the clicked pixels.
_SIZE_FACTOR = 10  # Another spot's area is alike within this factor.
# Another spot's colour is alike within this share of the clicked spot's contrast with the tissue.
_COLOUR_REACH = 0.7
_LEAST_SPOT_PX = 4
_MAX_SPOT_SHARE = 0.5  # A region with a larger share of the tissue is no spot.
_NO_SPOT = "There is no spot there that differs from the leaf around it. Click in the middle of one."


def more_or_less(seen: SeenPhoto, masks: Masks, amount: float) -> Masks:
    """Widen or narrow the model's lesions by `amount`, from -1 to 1. What the user painted stays."""
    prediction, classes = seen.prediction, seen.config.class_table
    assert prediction.confidence is not None
    class_map, cut = masks.class_map.copy(), ZERO - amount * _FULL_SHIFT_LOGITS * STEPS_A_LOGIT
    for box, mask in leaves_or_whole(masks, classes):
        shown, predicted = box.of(class_map), box.of(prediction.class_map)
        was_lesion, inside = shown >= classes.first_disease, mask.view(bool)
        logits = model_logits(
            box.of(prediction.confidence), predicted >= classes.first_disease, seen.config.thresholds.lesion
        )
        is_free = inside & (shown == predicted)
        if amount > 0:
            grown = without_specks(
                inside & (was_lesion | (is_free & (logits > cut))), prediction.smallest_lesion_px
            )
            np.copyto(shown, kinds_as_before(shown * mask, classes, classes), where=grown & is_free)
        elif amount < 0:
            left = without_specks(
                inside & was_lesion & (~is_free | (logits > cut)), prediction.smallest_lesion_px
            )
            shown[is_free & ~left] = LEAF if classes.has_leaf else 0
    return Masks(class_map, masks.leaf_map)


def with_spots_like(
    photo: np.ndarray, masks: Masks, classes: Classes, x: int, y: int, class_id: int
) -> Masks:
    """Mark as `class_id` every spot of about the colour and size of the one at `x, y`."""
    is_tissue = masks.class_map > 0 if classes.has_leaf else np.ones(masks.class_map.shape, bool)
    if not (0 <= x < photo.shape[1] and 0 <= y < photo.shape[0] and is_tissue[y, x]):
        raise LeafgaugeError("There is no leaf there. Click a spot on a leaf.")
    clicked = Window(x, y, x + 1, y + 1).grown(1, Window.whole(photo)).of(photo).reshape(-1, 3)
    step = max(1, int(np.sqrt(np.count_nonzero(is_tissue) / _COMPARED_PX)))
    usual = photo[y % step :: step, x % step :: step][is_tissue[y % step :: step, x % step :: step]]
    usual_colour = np.median(scaled_lab(usual), 0)
    if np.linalg.norm(scaled_lab(clicked).mean(0) - usual_colour) < _LEAST_CONTRAST:
        raise LeafgaugeError(_NO_SPOT)
    spot, tissue = (Pixels.of_colours(colours, is_tissue=True) for colours in (clicked, usual))
    score = fit_colour(spot.weighing(1), tissue.weighing(_TISSUE_WEIGHT))
    # A spot ends halfway between its own colour and the tissue's, however many such spots there are.
    middle = (np.median(score.logits(clicked)) + np.median(score.logits(usual))) / 2
    is_alike = cv2.GaussianBlur(score.bytes_over(photo), (3, 3), 0) > int(ZERO + STEPS_A_LOGIT * middle)
    spots = find_regions(is_alike & is_tissue)
    own = next((one for one in spots if _is_near(one, x, y) and one.covers(x, y, one.mask())), None)
    own_px = cv2.countNonZero(own.mask()) if own else 0
    if own is None or own_px > _MAX_SPOT_SHARE * np.count_nonzero(is_tissue):
        raise LeafgaugeError(_NO_SPOT)
    # The score only tells a spot from the tissue, so it is also high for spots of quite another colour.
    own_colour = _mean_lab(photo, own)
    reach = _COLOUR_REACH * np.linalg.norm(own_colour - usual_colour)
    class_map, least_px = masks.class_map.copy(), min(own_px, max(_LEAST_SPOT_PX, own_px / _SIZE_FACTOR))
    for one in (one for one in spots if one.width * one.height >= least_px):
        mask = one.mask()
        is_sized_alike = least_px <= cv2.countNonZero(mask) <= own_px * _SIZE_FACTOR
        if is_sized_alike and np.linalg.norm(_mean_lab(photo, one) - own_colour) <= reach:
            one.crop(class_map)[mask.view(bool)] = class_id
    return Masks(class_map, masks.leaf_map)


def _mean_lab(photo: np.ndarray, spot: Region) -> np.ndarray:
    return scaled_lab(np.array([cv2.mean(spot.crop(photo), spot.mask())[:3]], np.uint8))[0]


def _is_near(region: Region, x: int, y: int) -> bool:
    return 0 <= x - region.x < region.width and 0 <= y - region.y < region.height
