"""What is known of a photo, a leaf and a lesion. The fields are the tables' columns; None is missing."""

from dataclasses import dataclass, field
from typing import Literal

from leafgauge.measuring.summary import Grade


@dataclass(frozen=True, slots=True)
class PhotoRow:
    photo: str
    status: Literal["ok", "no_leaf", "error"]
    message: str | None = None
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
    plant_pct: float | None = None  # these two only from a model without a leaf class
    plant_cover_pct: float | None = None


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


@dataclass(frozen=True, slots=True)
class Measurement:
    """One photo's rows in all three tables."""

    photo: PhotoRow
    leaves: tuple[LeafRow, ...] = ()
    lesions: tuple[LesionRow, ...] = ()
