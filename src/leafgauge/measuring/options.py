"""The options that change what is measured from a photo and its class map.

The command builds its help from these fields, so this file imports nothing heavy.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, Self

from leafgauge.core.errors import LeafgaugeError

SEVERE_AT = 10.0
SIZE_OPTIONS = ("dpi", "px_per_mm", "marker", "reference")  # Each of these says how large a pixel is.

# It takes an option's flag and value, and returns the value as it is recorded.
Check = Callable[[str, Any], Any]


def option(default: Any, check: Check, help: str, **typer_keywords: str) -> Any:
    """Declare a field that is also a keyword of `measure`, a flag of the command and a key in run.json."""
    return field(default=default, metadata={"check": check, "typer": {"help": help, **typer_keywords}})


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def switch(_flag: str, value: Any) -> bool:
    return bool(value)


def number(least: float, most: float, advice: str) -> Check:
    def check(flag: str, value: Any) -> float:
        if not (isinstance(value, Real) and least <= float(value) <= most):  # NaN fails this too.
            raise LeafgaugeError(f"{flag} is {value!r}. Give {advice}.")
        return float(value)

    return check


def _reference(_flag: str, value: Any) -> str:
    from leafgauge.measuring.calibration.reference import parse_reference

    return parse_reference(value).name


def _rating_scale(flag: str, value: Any) -> str:
    from leafgauge.measuring.rating_scales import parse_scale

    if not isinstance(value, str):
        raise LeafgaugeError(f"{flag} is {value!r:.60}. Give it as text, such as 'cobb' or '1,5,25,50'.")
    return parse_scale(value).name


_percentage = number(1e-9, 100, "a percentage above 0 and up to 100")


@dataclass(frozen=True)
class MeasuringOptions:
    dpi: float | None = option(
        None,
        number(1, 1e6, "the scanner's dots per inch, such as 300"),
        "Resolution of the scans, for areas in mm2.",
    )
    px_per_mm: float | None = option(
        None,
        number(0.01, 1e5, "the pixels in a millimetre, such as 11.8"),
        "Pixels in a millimetre, for areas in mm2.",
    )
    marker: bool = option(False, switch, "Take the scale from the sheet that 'leafgauge marker' prints.")
    reference: str | None = option(
        None, _reference, "Take the scale from an object: square:20, disc:25 or dots:170.", metavar="SHAPE:MM"
    )
    codes: bool = option(False, switch, "Read QR codes and barcodes into a column.")
    scale: str | None = option(
        None, _rating_scale, "Add the class on horsfall-barratt, cobb, or bounds such as 1,5,25,50."
    )
    severe_at: float = option(
        SEVERE_AT, _percentage, "Severity in percent from which a leaf is severe.  [default: 10]"
    )

    def checked(self) -> Self:
        """Return a copy with each value as it is recorded. A bad value raises LeafgaugeError."""
        values = {
            each.name: each.metadata["check"](flag_of(each.name), value)
            for each in fields(self)
            if (value := getattr(self, each.name)) is not None
        }
        if len(ways := [flag_of(name) for name in SIZE_OPTIONS if values.get(name)]) > 1:
            raise LeafgaugeError(
                f"{' and '.join(ways)} each say how large a pixel is. Give only one of them."
            )
        return replace(self, **values)


def checked_measuring_options(**options: Any) -> MeasuringOptions:
    return MeasuringOptions(**options).checked()


def check_severe_at(severe_at: float) -> None:
    _percentage("--severe-at", severe_at)
