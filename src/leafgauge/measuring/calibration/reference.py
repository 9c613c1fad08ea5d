"""An object of known size in the photo, as `--reference` describes it."""

import re
from typing import Literal, NamedTuple, cast

from leafgauge.core.errors import LeafgaugeError

Kind = Literal["square", "disc", "dots"]

_NUMBER = r"(\d+(?:[.,]\d{1,2}|\.\d+)?)"
_FORM = re.compile(rf"(square|dis[ck]|circle|dots)[\s:=]*{_NUMBER}(?:\s*x\s*{_NUMBER})?\s*(mm|cm|in)?")
_MM = {None: 1, "mm": 1, "cm": 10, "in": 25.4}


class Reference(NamedTuple):
    kind: Kind
    long_mm: float  # A square's side, a disc's diameter, or the distance between the dots' centres.
    short_mm: float  # It differs from `long_mm` only for dots at the corners of a rectangle.

    @property
    def name(self) -> str:
        name = f"{self.kind}:{self.long_mm:g}"
        return f"{name}x{self.short_mm:g}" if self.short_mm < self.long_mm else name

    @property
    def words(self) -> str:
        return {
            "square": f"a square with sides of {self.long_mm:g} mm",
            "disc": f"a disc {self.long_mm:g} mm across",
            "dots": f"four dots at the corners of {self.long_mm:g} x {self.short_mm:g} mm",
        }[self.kind]


def parse_reference(text: str) -> Reference:
    if match := _FORM.fullmatch(str(text).strip().lower()):
        kind = cast(Kind, match[1] if match[1] in ("square", "dots") else "disc")
        sides = (match[2], match[3] or match[2])
        short_mm, long_mm = sorted(float(side.replace(",", ".")) * _MM[match[4]] for side in sides)
        if short_mm >= 0.1 and long_mm <= 10_000 and (kind == "dots" or short_mm == long_mm):
            return Reference(kind, long_mm, short_mm)
    raise LeafgaugeError(
        f"--reference is {text!r:.60}. Give a shape and its size in mm: square:20 for a side, disc:24.3 for "
        "a diameter, and dots:170 or dots:170x240 for the distances between four dots' centres."
    )
