"""What is known of a photo, a leaf and a lesion. The fields are the tables' columns; None is missing."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from leafgauge.measuring.summary import Grade

# Millimetres come from one of the size options, or from the resolution that a scanner stored.
ScaleSource = Literal["dpi", "px_per_mm", "marker", "scanner", "square", "disc", "dots"]


@dataclass(frozen=True, slots=True)
class PhotoRow:
    photo: str
    status: Literal["ok", "no_leaf", "error"]
    message: str | None = None  # Why there are no numbers, or in an `ok` row why there are none in mm.
    width: int | None = None
    height: int | None = None
    leaves: int | None = None
    leaf_px: int | None = None
    lesion_px: int | None = None
    severity_pct: float | None = None
    cover_pct: float | None = None
    disease: str | None = None
    grade: Grade | None = None
    flags: tuple[str, ...] = ()
    class_pct: dict[str, float] = field(default_factory=dict)
    plant_pct: float | None = None  # Only a model without a leaf class gives this and the next.
    plant_cover_pct: float | None = None
    hole_px: int | None = None  # Background that the leaves enclose, which is no part of `leaf_px`.
    eaten_pct: float | None = None  # The holes' share of `leaf_px` and `hole_px` together.
    chlorosis_pct: float | None = None  # The part of `severity_pct` that is yellowed and not dead.
    leaf_mm2: float | None = None  # The area of all leaves together.
    lesion_mm2: float | None = None
    px_per_mm: float | None = None  # With a marker sheet, this is the value at the sheet's centre.
    scale_source: ScaleSource | None = None
    scale_class: int | None = None  # The --scale class of `severity_pct`, or of a canopy's `plant_cover_pct`.
    code: str | None = None  # With --codes, every different code in the photo, separated by ";".
    taken: str | None = None  # The day on which the camera says it took the photo, as 2026-05-04.
    zoom: float | None = None  # A canopy model's working scale, in network pixels for each photo pixel.
    doubt: float | None = None  # The model's doubt, from 0 to 1, which ranks photos for review.
    review: str = ""  # It is "accepted", "corrected" or "excluded" once somebody has looked.
    class_count: dict[str, int] = field(default_factory=dict)  # Only a taught model gives this and the next.
    # Spots on each cm2 of leaf, if there is a scale.
    class_per_cm2: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class LeafRow:
    photo: str
    leaf: int
    leaf_px: int
    leaf_mm2: float | None
    lesions: int
    lesion_px: int
    severity_pct: float
    disease: str | None
    grade: Grade
    flags: tuple[str, ...]
    x: float
    y: float
    class_pct: dict[str, float]
    hole_px: int | None = None  # Background that this leaf encloses, which is no part of `leaf_px`.
    eaten_pct: float | None = None  # The holes' share of `leaf_px` and `hole_px` together.
    chlorosis_pct: float | None = None  # The part of `severity_pct` that is yellowed and not dead.
    lesion_mm2: float | None = None
    scale_class: int | None = None  # The --scale class of `severity_pct`.
    code: str | None = None  # The photo's only code, or of several the one that is clearly nearest.
    review: str = ""
    class_count: dict[str, int] = field(default_factory=dict)
    class_per_cm2: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class LesionRow:
    photo: str
    leaf: int | None
    lesion: int
    disease: str
    area_px: int
    area_mm2: float | None
    x: float
    y: float
    diameter_px: float
    major_axis_px: float
    minor_axis_px: float
    eccentricity: float
    solidity: float
    perimeter_px: float
    circularity: float | None
    red: float
    green: float
    blue: float
    hue_deg: float | None
    score: float | None
    # These are the lengths above in millimetres. With a marker sheet, they are corrected for perspective.
    diameter_mm: float | None = None
    major_axis_mm: float | None = None
    minor_axis_mm: float | None = None
    perimeter_mm: float | None = None


@dataclass(frozen=True, slots=True)
class Measurement:
    """One photo's rows in all three tables."""

    photo: PhotoRow
    leaves: tuple[LeafRow, ...] = ()
    lesions: tuple[LesionRow, ...] = ()

    def with_cells(self, **cells: str) -> "Measurement":
        """Return a copy with these values set in every row that has such a column."""

        def changed(row: Any) -> Any:
            own = {column: value for column, value in cells.items() if hasattr(row, column)}
            return replace(row, **own) if own else row

        leaves, lesions = tuple(map(changed, self.leaves)), tuple(map(changed, self.lesions))
        return Measurement(changed(self.photo), leaves, lesions)

    def with_remark(self, remark: str) -> "Measurement":
        """Return a copy whose photo message ends with `remark`, without repeating it."""
        earlier = (self.photo.message or "").replace(remark, "").strip()
        return self.with_cells(message=f"{earlier} {remark}".strip())
