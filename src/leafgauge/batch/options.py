"""The options that change what a run measures or writes. A field here is a keyword of `measure`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from numbers import Real
from typing import Any

from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.options import MeasuringOptions, checked_measuring_options
from leafgauge.photos.decode import MAX_PIXELS

SIZE_OPTIONS = ("dpi", "px_per_mm", "marker", "reference")  # each says how large a pixel is

_MEASURING = {field.name for field in fields(MeasuringOptions)}


@dataclass(frozen=True)
class Options:
    measuring: MeasuringOptions
    overlays: bool = True
    zoom: float | None = None
    max_megapixels: float | None = None

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Options":
        """What is left out, None or False is off, or has its default."""
        given = {name: value for name, value in values.items() if value is not None}
        overlays = bool(given.pop("overlays", True))
        given = {name: value for name, value in given.items() if value is not False}
        limit = given.get("max_megapixels")
        if limit is not None and not (isinstance(limit, Real) and 0 < float(limit) <= 1e6):
            raise LeafgaugeError(f"--max-megapixels is {limit!r}. Give a number above 0, such as 600.")
        measuring = checked_measuring_options(**{name: given.pop(name) for name in _MEASURING & given.keys()})
        # NumPy's numbers can't be written as JSON.
        rest = {name: float(value) if isinstance(value, Real) else value for name, value in given.items()}
        return cls(measuring, overlays, **rest)

    def as_json(self) -> dict[str, Any]:
        values = asdict(self)
        return values.pop("measuring") | values

    @property
    def max_pixels(self) -> int:
        return MAX_PIXELS if self.max_megapixels is None else round(self.max_megapixels * 1e6)

    def without_size(self) -> "Options":
        defaults = {name: getattr(MeasuringOptions, name) for name in SIZE_OPTIONS}
        return replace(self, measuring=replace(self.measuring, **defaults))
