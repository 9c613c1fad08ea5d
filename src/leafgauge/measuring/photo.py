"""From a photo and its prediction to the rows of the three tables."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.core.prediction import Prediction
from leafgauge.measuring.colour import is_greyscale, mean_colour, plant_px
from leafgauge.measuring.options import MeasuringOptions
from leafgauge.measuring.regions import Region, find_leaves, find_lesions, lesion_score
from leafgauge.measuring.rows import LeafRow, LesionRow, Measurement, PhotoRow
from leafgauge.measuring.shape import area_mm2, centroid, shape_of
from leafgauge.measuring.summary import SEVERE_AT, Summary, summarise
from leafgauge.photos.decode import Photo

CUT_BY_EDGE = "cut_by_edge"
GREYSCALE = "greyscale"

# Of the square root of the leaf's area: a stalk that runs out of the photo stays below it.
_CUT_LENGTH = 0.15


def counted(photo: Photo, prediction: Prediction, options: MeasuringOptions) -> Prediction:
    return (
        prediction
        if photo.opaque is None
        else replace(prediction, class_map=prediction.class_map * photo.opaque)
    )


def measure_photo(
    name: str,
    photo: Photo | np.ndarray,
    prediction: Prediction,
    classes: Classes,
    options: MeasuringOptions | None = None,
    *,
    dpi: float | None = None,
    severe_at: float = SEVERE_AT,
) -> Measurement:
    if options:
        dpi, severe_at = options.dpi, options.severe_at
    if isinstance(photo, Photo):
        photo = photo.pixels
    class_map = prediction.class_map
    flags = (*prediction.flags, *([GREYSCALE] if is_greyscale(photo) else []))
    whole = summarise(class_map, classes, severe_at)
    if whole.leaf_px == 0:
        return Measurement(PhotoRow(name, "no_leaf", "The model found no leaf in this photo.", flags=flags))

    scene = _Scene(name, photo, prediction, classes, dpi, severe_at, flags)
    leaves: list[LeafRow] = []
    lesions: list[LesionRow] = []
    if classes.has_leaf:
        for number, region in enumerate(find_leaves(class_map), 1):
            leaf, its_lesions = scene.leaf(number, region)
            leaves.append(leaf)
            lesions += its_lesions
    else:
        lesions = scene.lesions(class_map, (0, 0), None)
    row = PhotoRow(
        name,
        "ok",
        width=class_map.shape[1],
        height=class_map.shape[0],
        leaves=len(leaves) if classes.has_leaf else None,
        leaf_px=whole.leaf_px,
        lesion_px=whole.lesion_px,
        severity_pct=whole.severity_pct,
        cover_pct=100 * whole.lesion_px / class_map.size,
        disease=whole.disease,
        grade=whole.grade,
        flags=tuple(dict.fromkeys([*flags, *(flag for leaf in leaves for flag in leaf.flags)])),
        class_pct=_class_pct(whole, whole.leaf_px or class_map.size),
    )
    if not classes.has_leaf:
        plant = plant_px(photo, class_map)
        plant_cover_pct = 100 * whole.lesion_px / plant if plant else None
        row = replace(row, plant_pct=100 * plant / class_map.size, plant_cover_pct=plant_cover_pct)
    return Measurement(row, tuple(leaves), tuple(lesions))


def _class_pct(summary: Summary, whole_px: int) -> dict[str, float]:
    return {disease: 100 * area / whole_px for disease, area in summary.class_px.items()}


@dataclass(frozen=True)
class _Scene:
    name: str
    photo: np.ndarray
    prediction: Prediction
    classes: Classes
    dpi: float | None
    severe_at: float
    flags: tuple[str, ...]

    def leaf(self, number: int, region: Region) -> tuple[LeafRow, list[LesionRow]]:
        mask = region.mask()
        own_map = region.crop(self.prediction.class_map) * mask  # a neighbour may reach into the box
        summary = summarise(own_map, self.classes, self.severe_at)
        assert summary.leaf_px and summary.severity_pct is not None and summary.grade
        lesions = self.lesions(own_map, (region.x, region.y), number)
        is_cut = self._length_on_edge(region, mask) > _CUT_LENGTH * summary.leaf_px**0.5
        x, y = centroid(region, cv2.moments(mask))
        row = LeafRow(
            photo=self.name,
            leaf=number,
            leaf_px=summary.leaf_px,
            leaf_mm2=area_mm2(summary.leaf_px, self.dpi),
            lesions=len(lesions),
            lesion_px=summary.lesion_px,
            severity_pct=summary.severity_pct,
            disease=summary.disease,
            grade=summary.grade,
            flags=(*self.flags, CUT_BY_EDGE) if is_cut else self.flags,
            x=x,
            y=y,
            class_pct=_class_pct(summary, summary.leaf_px),
        )
        return row, lesions

    def lesions(self, class_map: np.ndarray, origin_xy: tuple[int, int], leaf: int | None) -> list[LesionRow]:
        rows = []
        for number, (class_id, region) in enumerate(find_lesions(class_map, self.classes, origin_xy), 1):
            mask = region.mask()
            shape = shape_of(region, mask)
            rows.append(
                LesionRow(
                    self.name,
                    leaf,
                    number,
                    self.classes.names[class_id],
                    shape.area_px,
                    area_mm2(shape.area_px, self.dpi),
                    *shape[1:],
                    *mean_colour(region.crop(self.photo), mask),
                    lesion_score(self.prediction, region, mask),
                )
            )
        return rows

    def _length_on_edge(self, region: Region, mask: np.ndarray) -> int:
        height, width = self.prediction.class_map.shape
        sides = (
            (region.y == 0, mask[0]),
            (region.y + region.height == height, mask[-1]),
            (region.x == 0, mask[:, 0]),
            (region.x + region.width == width, mask[:, -1]),
        )
        return sum(int(np.count_nonzero(side)) for touches, side in sides if touches)
