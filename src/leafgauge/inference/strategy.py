"""Measuring every leaf at the scale that the model was trained at, whatever the photo's size."""

import math

from leafgauge.core.errors import PhotoError
from leafgauge.core.prediction import Instance, Prediction
from leafgauge.inference.candidates import centre
from leafgauge.inference.finding import FoundLeaf, Search, find_leaves, lies_on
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
    search = find_leaves(overview)
    single = search.leaves[0] if len(search.leaves) == 1 else None
    if single and not _near_trained_scale(single, overview, widths):
        single = None
    if search.has_pieces or not single:
        search = _search_closer(viewer, overview, search, narrow)
    if single and len(search.leaves) == 1:
        canvas.paint_leaf(overview, single)
        return _prediction(viewer, canvas, [overview], overview.evidence.candidates, search.has_pieces)

    views, candidates = [], []
    for leaf in search.leaves:
        window = leaf.box.grown(round(_MARGIN * leaf.width_px), whole)
        affordable = math.sqrt(_MAX_FRAMES * config.scale.photo_px / window.area)
        view = viewer.look(window, min(usual / leaf.width_px, _MAX_ZOOM, affordable))
        if canvas.paint_leaf(view, leaf):
            views.append(view)
            candidates += [one for one in view.evidence.candidates if _centred_in(one, leaf.box)]
    left_out = bool(views) and (search.has_pieces or len(views) < len(search.leaves))
    return _prediction(viewer, canvas, views, candidates if views else overview.evidence.candidates, left_out)


def _near_trained_scale(leaf: FoundLeaf, view: View, widths: tuple[float, float, float]) -> bool:
    """A narrow leaf passes only if it fills the frame as narrow training leaves did: else it is far away."""
    narrow, usual, wide = widths
    fills_frame = max(leaf.box.size_wh) >= 0.6 * max(view.window.size_wh)
    return (narrow if fills_frame else max(narrow, 0.75 * usual)) <= leaf.width_px * view.zoom <= wide


def _search_closer(viewer: Viewer, view: View, search: Search, narrow: float) -> Search:
    """Small leaves merge or vanish on a reduced copy, so look again while the photo has more to give."""
    for _ in range(_MAX_CLOSER_LOOKS):
        narrowest = min((leaf.width_px for leaf in search.leaves), default=0) * view.zoom
        if view.zoom >= 1 or (narrowest >= narrow and not search.has_pieces):
            break
        view = viewer.look(view.window, min(1.0, 2 * view.zoom))
        closer = find_leaves(view)
        # Seen too large, a big leaf can fall apart, so the closer look only adds what is new to one.
        large = [leaf for leaf in search.leaves if leaf.width_px * view.zoom >= 2 * narrow]
        new = [leaf for leaf in closer.leaves if not any(lies_on(leaf, other) for other in large)]
        if closer.leaves:
            search = Search(large + new, closer.has_pieces)
    if len(search.leaves) > MAX_LEAVES:
        raise PhotoError(f"{len(search.leaves)} leaves were found; the limit is {MAX_LEAVES} a photo")
    return search


def _centred_in(instance: Instance, box: Window) -> bool:
    x, y = centre(instance.box_xyxy)
    return box.x0 <= x <= box.x1 and box.y0 <= y <= box.y1


def _prediction(
    viewer: Viewer, canvas: Canvas, views: list[View], candidates: list[Instance], left_out: bool = False
) -> Prediction:
    raised = {
        "low_resolution": any(view.zoom > _BLURRY_ZOOM for view in views),
        "pieces_left_out": left_out,
        "too_many_lesions": any(view.evidence.crowded for view in views),
    }
    return Prediction(
        canvas.class_map,
        canvas.confidence,
        tuple(candidates) if viewer.candidates and viewer.config.output == "instances" else None,
        tuple(flag for flag, is_raised in raised.items() if is_raised),
        max((canvas.smallest_lesion_px(view) for view in views), default=1.0),
    )
