"""Plots as the bytes of their files, and pictures as part of a page."""

import base64
import io
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_png(draw: Callable[["Figure"], None], inches: tuple[float, float], dpi: int = 100) -> bytes:
    """Draw in matplotlib's default style, since a user's own could ask for LaTeX, or white on white."""
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context("default"):
        figure, png = Figure(inches, dpi, layout="constrained"), io.BytesIO()
        draw(figure)
        figure.savefig(png, format="png")
    return png.getvalue()


def data_url(content: bytes, image_type: str) -> str:
    """`image_type` is `png`, `jpeg` or `svg+xml`."""
    return f"data:image/{image_type};base64,{base64.b64encode(content).decode()}"
