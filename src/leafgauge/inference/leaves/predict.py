"""The one route for leaf models: tissue, then the leaves in it, then the lesions on each."""

import math

from leafgauge.core.prediction import Instance, LeafFlag, Prediction
from leafgauge.inference.candidates import centre
from leafgauge.inference.doubt import doubt_flags, leaf_doubt
from leafgauge.inference.leaves.finding import find_leaves, look_at
from leafgauge.inference.leaves.zooms import framing_zoom, lesion_zoom
from leafgauge.inference.painting import Canvas
from leafgauge.inference.stands.canopy import lesions_alone
from leafgauge.inference.views import View, Viewer
from leafgauge.inference.windows import Window

_BLURRY_ZOOM = 3.0  # A leaf that is enlarged more than this has far less detail than the training photos.


def predict(viewer: Viewer) -> Prediction:
    photo, config, whole = viewer.photo, viewer.config, Window.whole(viewer.photo)
    overview = viewer.look(whole, math.sqrt(config.scale.photo_px / whole.area))
    if config.scale.leaf_width_px is None:
        return lesions_alone(viewer, overview)

    canvas = Canvas(photo, config)
    views: list[View] = []
    candidates: dict[int, Instance] = {}
    doubts, strange, leaf_flags = [], [], []
    for leaf, found_in in find_leaves(viewer, overview):
        least_zoom = max(found_in.zoom, framing_zoom(leaf, overview, config.scale))
        view = look_at(viewer, leaf, lesion_zoom(leaf, photo, least_zoom, config.scale), found_in)
        if pixel_xy := canvas.paint_leaf(leaf, view):
            views.append(view)
            doubts.append(leaf_doubt(leaf, view))
            flags = doubt_flags(doubts[-1], found_in.evidence.strangeness, config.thresholds)
            if view.zoom > _BLURRY_ZOOM:
                flags.append("low_resolution")
            leaf_flags += [LeafFlag(flag, *pixel_xy) for flag in flags]
            strange.append(found_in.evidence.strangeness)
            candidates |= {id(one): one for one in view.evidence.candidates if _centred_in(one, leaf.box)}
    # Leaves that share a view share its candidates, and the doubtful ones may lie anywhere in it.
    listed = (
        overview.evidence.candidates
        if all(view.evidence.candidates is overview.evidence.candidates for view in views)
        else candidates.values()
    )
    return Prediction(
        canvas.class_map,
        canvas.confidence,
        tuple(listed) if viewer.candidates and config.output == "instances" else None,
        flags=("too_many_lesions",) if any(view.evidence.crowded for view in views) else (),
        leaf_flags=tuple(leaf_flags),
        doubt=max(doubts, default=None),
        strangeness=max(filter(None, strange), default=None),
        smallest_lesion_px=max((canvas.smallest_lesion_px(view) for view in views), default=1.0),
        leaf_map=canvas.leaf_map(),
    )


def _centred_in(instance: Instance, box: Window) -> bool:
    x, y = centre(instance.box_xyxy)
    return box.x0 <= x <= box.x1 and box.y0 <= y <= box.y1
