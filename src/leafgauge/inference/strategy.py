"""Measuring every leaf at the scale that the model was trained at, whatever the photo's size."""

import math

from leafgauge.core.errors import PhotoError
from leafgauge.core.prediction import Instance, Prediction
from leafgauge.inference.finding import FoundLeaf, find_leaves
from leafgauge.inference.painting import Canvas
from leafgauge.inference.views import View, Viewer
from leafgauge.inference.windows import Window

MAX_LEAVES = 1000
_MAX_CLOSER_LOOKS = 2  # each doubles the zoom of the search for leaves
_BLURRY_ZOOM = 2.5  # enlarged more than this, a leaf has far less detail than the training photos
_MAX_ZOOM = 6.0
_MAX_FRAMES = 150  # bounds the work on one leaf, in training photos; a slanted cereal leaf needs 100
_MARGIN = 0.3  # around a leaf, in leaf widths


def predict(viewer: Viewer) -> Prediction:
    config, whole = viewer.config, Window.whole(viewer.photo)
    canvas = Canvas(viewer.photo.shape, config)
    overview = viewer.look(whole, math.sqrt(config.scale.photo_px / whole.area))
    if config.scale.leaf_width_px is None:
        canvas.paint_lesions(overview)
        return _prediction(viewer, canvas, [overview], overview.evidence.candidates)

    narrow, usual, _ = widths = config.scale.leaf_width_px
    leaves = find_leaves(overview)
    if len(leaves) == 1 and _near_trained_scale(leaves[0], overview, widths):
        canvas.paint_leaf(overview, leaves[0])
        return _prediction(viewer, canvas, [overview], overview.evidence.candidates)

    views, candidates = [], []
    for leaf in _search_closer(viewer, overview, leaves, narrow):
        window = leaf.box.grown(round(_MARGIN * leaf.width_px), whole)
        affordable = math.sqrt(_MAX_FRAMES * config.scale.photo_px / window.area)
        view = viewer.look(window, min(usual / leaf.width_px, _MAX_ZOOM, affordable))
        if canvas.paint_leaf(view, leaf):
            views.append(view)
            candidates += [one for one in view.evidence.candidates if _centred_in(one, leaf.box)]
    if not views:
        return _prediction(viewer, canvas, [], overview.evidence.candidates)
    return _prediction(viewer, canvas, views, candidates)


def _near_trained_scale(leaf: FoundLeaf, view: View, widths: tuple[float, float, float]) -> bool:
    """A narrow leaf passes only if it fills the frame as narrow training leaves did: else it is far away."""
    narrow, usual, wide = widths
    fills_frame = max(leaf.box.size_wh) >= 0.6 * max(view.window.size_wh)
    return (narrow if fills_frame else max(narrow, 0.75 * usual)) <= leaf.width_px * view.zoom <= wide


def _search_closer(viewer: Viewer, view: View, leaves: list[FoundLeaf], narrow: float) -> list[FoundLeaf]:
    """Small leaves merge or vanish on a reduced copy, so look again while the photo has more to give."""
    for _ in range(_MAX_CLOSER_LOOKS):
        if view.zoom >= 1 or (leaves and min(leaf.width_px for leaf in leaves) * view.zoom >= narrow):
            break
        view = viewer.look(view.window, min(1.0, 2 * view.zoom))
        leaves = find_leaves(view) or leaves
    if len(leaves) > MAX_LEAVES:
        raise PhotoError(f"{len(leaves)} leaves were found; the limit is {MAX_LEAVES} a photo")
    return leaves


def _centred_in(instance: Instance, box: Window) -> bool:
    x0, y0, x1, y1 = instance.box_xyxy
    return box.x0 <= (x0 + x1) / 2 <= box.x1 and box.y0 <= (y0 + y1) / 2 <= box.y1


def _prediction(viewer: Viewer, canvas: Canvas, views: list[View], candidates: list[Instance]) -> Prediction:
    raised = {
        "low_resolution": any(view.zoom > _BLURRY_ZOOM for view in views),
        "too_many_lesions": any(view.evidence.crowded for view in views),
    }
    return Prediction(
        canvas.class_map,
        canvas.confidence,
        tuple(candidates) if viewer.candidates and viewer.config.output == "instances" else None,
        tuple(flag for flag, is_raised in raised.items() if is_raised),
        max((canvas.smallest_lesion_px(view) for view in views), default=1.0),
    )
