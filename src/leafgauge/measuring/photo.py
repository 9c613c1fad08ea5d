"""From a photo and its prediction to the rows of the three tables."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

import cv2
import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.core.prediction import Prediction
from leafgauge.measuring.barcodes import Code, leaf_code, photo_code, read_codes
from leafgauge.measuring.calibration.units import Ruler, TiltedRuler, find_ruler
from leafgauge.measuring.colour import mean_colour, plant_px, yellowed_px
from leafgauge.measuring.flags import GREYSCALE, NO_CODE, NO_MARKER
from leafgauge.measuring.masks import Masks
from leafgauge.measuring.options import MeasuringOptions
from leafgauge.measuring.placement import hole_px, placement_flags
from leafgauge.measuring.quality import canopy_quality, has_no_colour, leaf_quality
from leafgauge.measuring.rating_scales import parse_scale
from leafgauge.measuring.regions import Region, find_lesions, lesion_score
from leafgauge.measuring.rows import LeafRow, LesionRow, Measurement, PhotoRow
from leafgauge.measuring.shape import centroid, convex_areas_px, first_moments, shape_of
from leafgauge.measuring.spots import spots_in
from leafgauge.measuring.summary import Summary, summarise
from leafgauge.photos.decode import Photo

_Row = TypeVar("_Row", PhotoRow, LeafRow)


def measure_photo(
    name: str, photo: Photo, prediction: Prediction, classes: Classes, options: MeasuringOptions
) -> Measurement:
    """Return a photo's rows for the three tables. `prediction` must have been through `counted`."""
    class_map = prediction.class_map
    codes = read_codes(photo.pixels) if options.codes else []
    row = PhotoRow(name, "ok", code=photo_code(codes), taken=photo.taken, doubt=prediction.doubt)
    whole = summarise(class_map, classes, options.severe_at)
    if whole.leaf_px == 0:
        flags = _distinct(prediction.flags, [GREYSCALE] if has_no_colour(photo.pixels) else [])
        message = "The model found no leaf in this photo."
        return Measurement(replace(row, status="no_leaf", message=message, flags=flags))

    ruler, why_no_ruler = find_ruler(photo, options)
    lacking = (
        (NO_MARKER, (options.marker or options.reference) and not ruler),
        (NO_CODE, options.codes and not codes),
    )
    row = replace(
        row,
        message=why_no_ruler,
        width=class_map.shape[1],
        height=class_map.shape[0],
        leaf_px=whole.leaf_px,
        lesion_px=whole.lesion_px,
        severity_pct=whole.severity_pct,
        cover_pct=100 * whole.lesion_px / class_map.size,
        disease=whole.disease,
        grade=whole.grade,
        flags=_distinct(prediction.flags, [flag for flag, is_up in lacking if is_up]),
        class_pct=_class_pct(whole, whole.leaf_px or class_map.size),
        px_per_mm=ruler.px_per_mm if ruler else None,
        scale_source=ruler.source if ruler else None,
        zoom=prediction.zoom,
    )
    scene = _Scene(row, photo, prediction, classes, options, ruler, codes)
    return scene.leaves() if classes.has_leaf else scene.canopy()


def _class_pct(summary: Summary, whole_px: int) -> dict[str, float]:
    return {disease: 100 * area / whole_px for disease, area in summary.class_px.items()}


def _eaten_pct(leaf_px: int, holes_px: int) -> float:
    return 100 * holes_px / (leaf_px + holes_px)


def _pooled_chlorosis_pct(leaves: list[LeafRow]) -> float | None:
    areas = [leaf.chlorosis_pct * leaf.leaf_px for leaf in leaves if leaf.chlorosis_pct is not None]
    return sum(areas) / sum(leaf.leaf_px for leaf in leaves) if len(areas) == len(leaves) else None


def _distinct(*flags: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(flag for some in flags for flag in some))


@dataclass(frozen=True)
class _Scene:
    row: PhotoRow  # The photo's row so far, with only what holds for all of its leaves.
    photo: Photo
    prediction: Prediction
    classes: Classes
    options: MeasuringOptions
    ruler: Ruler | None
    codes: list[Code]

    @property
    def masks(self) -> Masks:
        return Masks(self.prediction.class_map, self.prediction.leaf_map)

    def leaves(self) -> Measurement:
        leaves: list[LeafRow] = []
        lesions: list[LesionRow] = []
        for number, region in enumerate(self.masks.leaves(), 1):
            leaf, its_lesions = self._leaf(number, region)
            leaves.append(leaf)
            lesions += its_lesions
        holes_px = sum(leaf.hole_px or 0 for leaf in leaves)
        row = replace(
            self.row,
            leaves=len(leaves),
            flags=_distinct(*(leaf.flags for leaf in leaves)),
            hole_px=holes_px,
            eaten_pct=_eaten_pct(sum(leaf.leaf_px for leaf in leaves), holes_px),
            chlorosis_pct=_pooled_chlorosis_pct(leaves),
            leaf_mm2=self._total_mm2(leaf.leaf_mm2 for leaf in leaves),
            lesion_mm2=self._total_mm2(leaf.lesion_mm2 for leaf in leaves),
            scale_class=self._scale_class(self.row.severity_pct),
        )
        return Measurement(self._with_counts(row, lesions), tuple(leaves), tuple(lesions))

    def canopy(self) -> Measurement:
        class_map, lesion_px = self.prediction.class_map, self.row.lesion_px or 0
        lesions = self._lesions(self._found(class_map), None)
        plant = plant_px(self.photo.pixels, class_map, lesion_px)
        plant_cover_pct = 100 * lesion_px / plant if plant else None
        row = replace(
            self.row,
            flags=_distinct(self.row.flags, canopy_quality(self.photo.pixels, self.prediction.zoom)),
            plant_pct=100 * plant / class_map.size,
            plant_cover_pct=plant_cover_pct,
            chlorosis_pct=self.row.class_pct.get(self.classes.chlorosis or ""),
            lesion_mm2=self._total_mm2(lesion.area_mm2 for lesion in lesions),
            scale_class=self._scale_class(plant_cover_pct),
        )
        return Measurement(self._with_counts(row, lesions), (), tuple(lesions))

    def _leaf(self, number: int, region: Region) -> tuple[LeafRow, list[LesionRow]]:
        class_map, mask = self.prediction.class_map, region.mask()
        own_map = region.crop(class_map) * mask  # A neighbouring leaf may reach into the box.
        summary = summarise(own_map, self.classes, self.options.severe_at)
        assert summary.leaf_px and summary.severity_pct is not None and summary.grade
        found = self._found(own_map, (region.x, region.y))
        lesions = self._lesions(found, number)
        moments = cv2.moments(mask) if isinstance(self.ruler, TiltedRuler) else first_moments(mask)
        x, y = centroid(region, moments)
        code = leaf_code(self.codes, region)
        flags = _distinct(
            self.row.flags,
            [flag.flag for flag in self.prediction.leaf_flags if region.covers(flag.x, flag.y, mask)],
            leaf_quality(self.photo.pixels, region, mask, summary.leaf_px),
            placement_flags(self.masks, region, mask, summary.leaf_px),
            [NO_CODE] if self.options.codes and not code else [],
        )
        holes_px, yellowed = hole_px(class_map, region, mask), self._chlorosis_px(summary, found, flags)
        row = LeafRow(
            photo=self.row.photo,
            leaf=number,
            leaf_px=summary.leaf_px,
            leaf_mm2=self.ruler.area_mm2(region, moments) if self.ruler else None,
            lesions=len(lesions),
            lesion_px=summary.lesion_px,
            severity_pct=summary.severity_pct,
            disease=summary.disease,
            grade=summary.grade,
            flags=flags,
            x=x,
            y=y,
            class_pct=_class_pct(summary, summary.leaf_px),
            hole_px=holes_px,
            eaten_pct=_eaten_pct(summary.leaf_px, holes_px),
            chlorosis_pct=None if yellowed is None else 100 * yellowed / summary.leaf_px,
            lesion_mm2=self._total_mm2(lesion.area_mm2 for lesion in lesions),
            scale_class=self._scale_class(summary.severity_pct),
            code=code,
        )
        return self._with_counts(row, lesions), lesions

    def _found(self, class_map: np.ndarray, origin_xy: tuple[int, int] = (0, 0)) -> list[tuple[int, Region]]:
        found = list(find_lesions(class_map, self.classes, origin_xy))
        if not self.classes.are_counted:
            return found
        return [(class_id, spot) for class_id, lesion in found for spot in spots_in(lesion)]

    def _with_counts(self, row: _Row, lesions: list[LesionRow]) -> _Row:
        if not self.classes.are_counted:
            return row
        found = Counter(lesion.disease for lesion in lesions)
        counts = {disease: found[disease] for disease in self.classes.diseases}
        per_cm2 = {disease: 100 * count / row.leaf_mm2 for disease, count in counts.items() if row.leaf_mm2}
        return replace(row, class_count=counts, class_per_cm2=per_cm2)

    def _chlorosis_px(
        self, summary: Summary, lesions: list[tuple[int, Region]], flags: tuple[str, ...]
    ) -> int | None:
        if self.classes.chlorosis:
            return summary.class_px[self.classes.chlorosis]
        if GREYSCALE in flags and has_no_colour(self.photo.pixels):
            return None
        return sum(yellowed_px(lesion.crop(self.photo.pixels), lesion.mask()) for _, lesion in lesions)

    def _lesions(self, found: list[tuple[int, Region]], leaf: int | None) -> list[LesionRow]:
        rows, ruler = [], self.ruler
        convex_areas = convex_areas_px([region for _, region in found])
        for number, ((class_id, region), convex_area) in enumerate(zip(found, convex_areas, strict=True), 1):
            mask = region.mask()
            moments = cv2.moments(mask)
            shape = shape_of(region, moments, convex_area)
            rows.append(
                LesionRow(
                    self.row.photo,
                    leaf,
                    number,
                    self.classes.names[class_id],
                    shape.area_px,
                    ruler.area_mm2(region, moments) if ruler else None,
                    *shape[1:],
                    *mean_colour(region.crop(self.photo.pixels), mask),
                    lesion_score(self.prediction, region, mask),
                    *(ruler.lengths(region, moments, shape) if ruler else ()),
                )
            )
        return rows

    def _total_mm2(self, areas: Iterable[float | None]) -> float | None:
        return sum((area for area in areas if area), 0.0) if self.ruler else None

    def _scale_class(self, pct: float | None) -> int | None:
        return (
            parse_scale(self.options.scale).class_of(pct) if self.options.scale and pct is not None else None
        )
