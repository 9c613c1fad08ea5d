"""The options that change what a run measures or writes."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from numbers import Integral, Real
from typing import Any

from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.options import MeasuringOptions
from leafgauge.photos.decode import MAX_PIXELS


@dataclass(frozen=True)
class Options:
    measuring: MeasuringOptions
    overlays: bool = True
    zoom: float | None = None
    max_megapixels: float | None = None

    @property
    def max_pixels(self) -> int:
        return MAX_PIXELS if self.max_megapixels is None else round(self.max_megapixels * 1e6)

    def as_json(self) -> dict[str, Any]:
        """The keys are keywords of `measure`."""
        values = asdict(self)
        return values.pop("measuring") | values

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Options":
        def known(shape: type) -> dict[str, Any]:
            return {field.name: values[field.name] for field in fields(shape) if field.name in values}

        return cls(MeasuringOptions(**known(MeasuringOptions)), **known(cls))


def check_limits(workers: int | None, max_megapixels: float | None) -> None:
    if workers is not None and not (isinstance(workers, Integral) and workers >= 1):
        raise LeafgaugeError(f"--workers is {workers!r}. Give a whole number of cores, 1 or more.")
    if max_megapixels is not None and not (isinstance(max_megapixels, Real) and 0 < max_megapixels <= 1e6):
        raise LeafgaugeError(f"--max-megapixels is {max_megapixels!r}. Give a number above 0, such as 600.")
