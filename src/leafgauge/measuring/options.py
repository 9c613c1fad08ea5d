"""The options that change what is measured from a photo and its class map."""

from dataclasses import dataclass
from numbers import Real

from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.reference import parse_reference
from leafgauge.measuring.scales import parse_scale
from leafgauge.measuring.summary import SEVERE_AT


@dataclass(frozen=True)
class MeasuringOptions:
    dpi: float | None = None
    px_per_mm: float | None = None
    marker: bool = False
    reference: str | None = None  # an object of known size, as `parse_reference` takes it
    codes: bool = False
    scale: str | None = None  # a rating scale, as `parse_scale` takes it
    severe_at: float = SEVERE_AT


def checked_measuring_options(
    *,
    dpi: float | None = None,
    px_per_mm: float | None = None,
    marker: bool = False,
    reference: str | None = None,
    codes: bool = False,
    scale: str | None = None,
    severe_at: float = SEVERE_AT,
) -> MeasuringOptions:
    # Each test is written so that nan fails it.
    if dpi is not None and not (isinstance(dpi, Real) and 1 <= dpi <= 1e6):
        raise LeafgaugeError(f"--dpi is {dpi!r}. Give the scanner's dots per inch, such as 300.")
    if px_per_mm is not None and not (isinstance(px_per_mm, Real) and 0.01 <= px_per_mm <= 1e5):
        raise LeafgaugeError(f"--px-per-mm is {px_per_mm!r}. Give the pixels in a millimetre, such as 11.8.")
    ways = {"--dpi": dpi, "--px-per-mm": px_per_mm, "--marker": marker, "--reference": reference}
    if len(given := [name for name, value in ways.items() if value]) > 1:
        raise LeafgaugeError(f"{' and '.join(given)} each say how large a pixel is. Give only one of them.")
    if scale is not None and not isinstance(scale, str):
        raise LeafgaugeError(f"--scale is {scale!r:.60}. Give it as text, such as 'cobb' or '1,5,25,50'.")
    check_severe_at(severe_at)
    return MeasuringOptions(
        dpi=None if dpi is None else float(dpi),
        px_per_mm=None if px_per_mm is None else float(px_per_mm),
        marker=bool(marker),
        reference=None if reference is None else parse_reference(reference).name,
        codes=bool(codes),
        scale=None if scale is None else parse_scale(scale).name,
        severe_at=float(severe_at),
    )


def check_severe_at(severe_at: float) -> None:
    if not (isinstance(severe_at, Real) and 0 < severe_at <= 100):
        raise LeafgaugeError(f"--severe-at is {severe_at!r}. Give a percentage above 0 and up to 100.")
