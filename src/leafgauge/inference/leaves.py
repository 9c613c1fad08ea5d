"""Measuring every leaf at the scale that the model was trained at, whatever the photo's size."""

import math
from dataclasses import replace
from functools import cache, partial

import numpy as np

from leafgauge.core.errors import PhotoError
from leafgauge.core.prediction import Instance, LeafFlag, Prediction
from leafgauge.inference.candidates import centre
from leafgauge.inference.canopy import lesions_alone
from leafgauge.inference.coins import are_all_discs, shows_coin
from leafgauge.inference.detail import detail_zoom
from leafgauge.inference.doubt import doubt_flags, leaf_doubt
from leafgauge.inference.evidence import NOTHING
from leafgauge.inference.finding import FoundLeaf, Search, find_leaves, lies_on
from leafgauge.inference.painting import Canvas
from leafgauge.inference.touching import distance_to
from leafgauge.inference.views import View, Viewer
from leafgauge.inference.windows import Window

MAX_LEAVES = 1000
_MAX_CLOSER_LOOKS = 2  # each doubles the zoom of the search for leaves
_BLURRY_ZOOM = 2.5  # enlarged more than this, a leaf has far less detail than the training photos
_MAX_ZOOM = 6.0
_MAX_FRAMES = 150  # bounds the work on one leaf, in training photos; a slanted cereal leaf needs 100
_MARGIN = 0.3  # around a leaf, in leaf widths
# A closer look needs this much more detail, since enlarging or noise can feign less; or a sharp photo.
_FINE_GAIN, _SHARP = 1.8, 0.55

# A view of one leaf, and a pixel of what was painted from it.
Painted = tuple[View, tuple[int, int]]


def predict(viewer: Viewer) -> Prediction:
    config, whole = viewer.config, Window.whole(viewer.photo)
    overview = viewer.look(whole, math.sqrt(config.scale.photo_px / whole.area))
    if config.scale.leaf_width_px is None:
        return lesions_alone(viewer, overview)

    canvas = Canvas(viewer.photo, config)
    narrow, usual, _ = widths = config.scale.leaf_width_px
    search = find_leaves(overview)
    fine_zoom_of = cache(lambda box, width_px: _fine_zoom(viewer, box, width_px, overview.zoom))
    single = search.leaves[0] if len(search.leaves) == 1 else None
    if single and (
        not _near_trained_scale(single, overview, widths) or fine_zoom_of(single.box, single.width_px)
    ):
        single = None
    if search.has_pieces or not single:
        search = _search_closer(viewer, overview, search, narrow)
    if single and len(search.leaves) == 1:
        pixel_xy = canvas.paint_leaf(overview, single)
        painted = [(overview, pixel_xy)] if pixel_xy else []
        return _prediction(viewer, canvas, painted, overview.evidence.candidates, search.has_pieces)

    may_have_coins = len(search.leaves) > 1 and not are_all_discs(search.leaves)
    painted, candidates = [], []
    for leaf in search.leaves:
        margin = round(_MARGIN * leaf.width_px)
        window = leaf.box.grown(margin, whole)
        affordable = math.sqrt(_MAX_FRAMES * config.scale.photo_px / window.area)
        zoom = usual / leaf.width_px
        fine_zoom = fine_zoom_of(leaf.box, leaf.width_px)
        view = viewer.look(
            window, min(fine_zoom or zoom, _MAX_ZOOM, affordable), partial(leaf.is_near, margin)
        )
        view = _without_neighbours(view, leaf, search.leaves)
        if may_have_coins and shows_coin(view, viewer.photo):
            continue
        if pixel_xy := canvas.paint_leaf(view, leaf, is_fine=bool(fine_zoom)):
            painted.append((view, pixel_xy))
            candidates += [one for one in view.evidence.candidates if _centred_in(one, leaf.box)]
    left_out = bool(painted) and (search.has_pieces or len(painted) < len(search.leaves))
    return _prediction(
        viewer, canvas, painted, candidates if painted else overview.evidence.candidates, left_out
    )


def _fine_zoom(viewer: Viewer, box: Window, width_px: float, first_zoom: float) -> float | None:
    """A zoom past the usual, if the model can use one and the photo holds far more than the first look."""
    scale = viewer.config.scale
    if not (scale.fine_leaf_width_px and scale.leaf_width_px) or _FINE_GAIN * first_zoom > 1:
        return None
    zoom, usual_zoom = min(1.0, scale.fine_leaf_width_px / width_px), scale.leaf_width_px[1] / width_px
    if zoom < 1.2 * max(first_zoom, usual_zoom):
        return None
    detail = detail_zoom(box.of(viewer.photo))
    return (
        zoom if detail > _FINE_GAIN * first_zoom and detail > min(_SHARP, _FINE_GAIN * usual_zoom) else None
    )


def _without_neighbours(view: View, leaf: FoundLeaf, leaves: list[FoundLeaf]) -> View:
    """Whatever lies nearer to another leaf is that one's."""
    neighbours = [other for other in leaves if other is not leaf and other.box.meets(view.window)]
    if not neighbours:
        return view
    evidence, grid_wh = view.evidence, view.evidence.leaf.shape[::-1]
    others = np.logical_or.reduce([other.over(view.window, grid_wh) for other in neighbours])
    is_own = distance_to(leaf.over(view.window, grid_wh)) <= distance_to(others)
    if not others.any() or is_own.all():
        return view
    own_leaf, own_lesion = (
        np.where(is_own, plane, np.float32(NOTHING)) for plane in (evidence.leaf, evidence.lesion)
    )
    return replace(view, evidence=replace(evidence, leaf=own_leaf, lesion=own_lesion))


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
    viewer: Viewer, canvas: Canvas, painted: list[Painted], candidates: list[Instance], left_out: bool
) -> Prediction:
    views = [view for view, _ in painted]
    doubts = [leaf_doubt(view.evidence) for view in views]
    strange = [view.evidence.strangeness for view in views if view.evidence.strangeness is not None]
    leaf_flags = []
    for (view, pixel_xy), doubt in zip(painted, doubts, strict=True):
        flags = doubt_flags(doubt, view.evidence.strangeness, viewer.config.thresholds)
        flags += ["low_resolution"] * bool(view.zoom > _BLURRY_ZOOM)
        leaf_flags += [LeafFlag(flag, *pixel_xy) for flag in flags]
    raised = {"pieces_left_out": left_out, "too_many_lesions": any(view.evidence.crowded for view in views)}
    return Prediction(
        canvas.class_map,
        canvas.confidence,
        tuple(candidates) if viewer.candidates and viewer.config.output == "instances" else None,
        flags=tuple(flag for flag, is_raised in raised.items() if is_raised),
        leaf_flags=tuple(leaf_flags),
        doubt=max(doubts, default=None),
        strangeness=max(strange, default=None),
        smallest_lesion_px=max((canvas.smallest_lesion_px(view) for view in views), default=1.0),
    )
