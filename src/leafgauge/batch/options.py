"""The options that change what a run measures or writes."""

from dataclasses import dataclass
from numbers import Integral, Real

from leafgauge.core.errors import LeafgaugeError

_DPI_RANGE = (1, 1_000_000)


@dataclass(frozen=True)
class Options:
    dpi: float | None
    severe_at: float
    overlays: bool


def checked_options(dpi: float | None, severe_at: float, overlays: bool, workers: int | None) -> Options:
    # Each test is written so that nan fails it.
    if dpi is not None and not (isinstance(dpi, Real) and _DPI_RANGE[0] <= dpi <= _DPI_RANGE[1]):
        raise LeafgaugeError(f"--dpi is {dpi!r}. Give the scanner's dots per inch, such as 300.")
    check_severe_at(severe_at)
    if workers is not None and not (isinstance(workers, Integral) and workers >= 1):
        raise LeafgaugeError(f"--workers is {workers!r}. Give a whole number of cores, 1 or more.")
    return Options(None if dpi is None else float(dpi), float(severe_at), bool(overlays))


def check_severe_at(severe_at: float) -> None:
    if not (isinstance(severe_at, Real) and 0 < severe_at <= 100):
        raise LeafgaugeError(f"--severe-at is {severe_at!r}. Give a percentage above 0 and up to 100.")
