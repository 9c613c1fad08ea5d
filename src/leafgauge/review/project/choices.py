"""The Measure page's form, as the user typed it, and the options of `measure` that it stands for."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel

from leafgauge.batch.options import Options
from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.options import SIZE_OPTIONS
from leafgauge.measuring.summary import SEVERE_AT

_NAMED_SCALES = ("horsfall-barratt", "cobb")
_NUMBER = re.compile(r"(\d+|\d*[.,]\d+)\s*(dpi|%)?", re.IGNORECASE)


class Choices(BaseModel):
    """Numbers are text, so that a slip of the finger is refused and never taken for an empty box."""

    size: Literal["stored", "dpi", "px_per_mm", "marker", "reference"] = "stored"
    dpi: str = ""
    px_per_mm: str = ""
    shape: str = "square"
    shape_mm: str = ""
    codes: bool = False
    scale: Literal["", "horsfall-barratt", "cobb", "own"] = ""
    bounds: str = ""
    severe_at: str = f"{SEVERE_AT:g}"
    zoom: str = ""
    max_megapixels: str = ""
    overlays: bool = True
    one_core: bool = False

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Choices":
        """The form as it was filled in for a run with these options."""
        shape, _, shape_mm = (options.get("reference") or "square:").partition(":")
        scale = options.get("scale") or ""
        is_own = scale not in ("", *_NAMED_SCALES)
        numbers = ("dpi", "px_per_mm", "severe_at", "zoom", "max_megapixels")
        return cls.model_validate(
            {name: f"{options[name]:.15g}" for name in numbers if options.get(name)}
            | {
                "size": next((name for name in SIZE_OPTIONS if options.get(name)), "stored"),
                "shape": shape,
                "shape_mm": shape_mm,
                "codes": bool(options.get("codes")),
                "scale": "own" if is_own else scale,
                "bounds": scale if is_own else "",
                "overlays": options.get("overlays", True),
            }
        )

    def options(self, earlier: Mapping[str, Any]) -> dict[str, Any]:
        """The keywords for `measure`, checked. `earlier` has the options of the finished results."""
        chosen = Options.from_json(
            self._size()
            | {
                "codes": self.codes,
                "scale": self.bounds if self.scale == "own" else self.scale or None,
                "severe_at": _number(self.severe_at, "The limit of severe disease", "10"),
                "zoom": _number(self.zoom, "The working scale", "0.5") if self.zoom else None,
                "max_megapixels": (
                    _number(self.max_megapixels, "The largest photo", "600") if self.max_megapixels else None
                ),
                "overlays": self.overlays,
            }
        ).as_json()
        options = {name: False if value is None else value for name, value in chosen.items()}
        if earlier and all(options[name] == (earlier.get(name) or False) for name in SIZE_OPTIONS):
            # A scale that is only remembered gives way to a new scan's own resolution.
            options = {name: value for name, value in options.items() if name not in SIZE_OPTIONS}
        return options | ({"workers": 1} if self.one_core else {})

    def _size(self) -> dict[str, Any]:
        match self.size:
            case "dpi":
                return {"dpi": _number(self.dpi, "The scanner's resolution", "300", thousands="[.,]")}
            case "px_per_mm":
                return {"px_per_mm": _number(self.px_per_mm, "The number of pixels in a millimetre", "11.8")}
            case "marker":
                return {"marker": True}
            case "reference":
                return {"reference": f"{self.shape}:{self.shape_mm}"}
        return {}


def _number(text: str, what: str, example: str, *, thousands: str = ",") -> float:
    """Read a number with a decimal point or comma. Refuse a mark that may separate `thousands` instead."""
    typed = _NUMBER.fullmatch(text.strip())
    if not typed or re.fullmatch(rf"[1-9]\d{{0,2}}{thousands}\d{{3}}", typed[1]):
        found = f"is {text!r:.40}" if text.strip() else "is empty"
        raise LeafgaugeError(f"{what} {found}. Type a plain number, such as {example}.")
    return float(typed[1].replace(",", "."))
