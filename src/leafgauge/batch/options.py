"""All the options that change what a run measures or writes. The command builds its help from these."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from leafgauge.measuring.options import SIZE_OPTIONS, MeasuringOptions, number, option, switch


@dataclass(frozen=True)
class Options(MeasuringOptions):
    overlays: bool = option(True, switch, "Draw overlays; without is quicker.  [default: on]")
    zoom: float | None = option(
        None,
        number(0.01, 4, "0.01 to 4; 0.5 halves"),
        "A canopy model's working scale; 0.5 halves.  [default: per photo]",
    )
    max_megapixels: float | None = option(
        None, number(1e-6, 1e6, "a number above 0, such as 600"), "Refuse larger photos.  [default: 400]"
    )

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Options":
        """What is left out or None has its default. So has False, except that it switches overlays off."""
        given = {name: value for name, value in values.items() if value is not None and value is not False}
        given.setdefault("overlays", values.get("overlays") is not False)
        return cls(**given).checked()

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def max_pixels(self) -> int:
        from leafgauge.photos.decode import MAX_PIXELS

        return MAX_PIXELS if self.max_megapixels is None else round(self.max_megapixels * 1e6)

    def without_size(self) -> "Options":
        return replace(self, **{name: getattr(Options, name) for name in SIZE_OPTIONS})
