"""A named photo that has not been decoded yet."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from leafgauge.core.errors import PhotoError
from leafgauge.photos.decode import MAX_PIXELS, Photo, from_array, from_image, read_photo

# PIL images decode on first use, and two threads given the same one would garble it.
_PIL_LOCK = threading.Lock()


@dataclass(frozen=True, slots=True, eq=False)
class PhotoSource:
    name: str  # unique in its run, and safe as a relative path
    content: str | np.ndarray | Image.Image  # a path as text, which takes far less memory than a Path
    page: int | None = None  # from 1, in a TIFF of several pages

    @property
    def path(self) -> Path | None:
        return Path(self.content) if isinstance(self.content, str) else None

    def open(self, reserve: Callable[[int], None] | None = None, max_pixels: int = MAX_PIXELS) -> Photo:
        return Photo(self.read(reserve))

    def read(self, reserve: Callable[[int], None] | None = None) -> np.ndarray:
        """Upright (H, W, 3) uint8 RGB, or PhotoError."""
        if isinstance(self.content, str):
            return read_photo(self.content, reserve)
        try:
            if isinstance(self.content, np.ndarray):
                return from_array(self.content)
            with _PIL_LOCK:
                return from_image(self.content, reserve)
        except PhotoError as error:
            raise PhotoError(f"Can't read {self.name}: {error}.") from None
