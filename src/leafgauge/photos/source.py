"""A named photo that has not been decoded yet."""

import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from leafgauge.core.errors import PhotoError
from leafgauge.photos.decode import MAX_PIXELS, Photo, Reserve, from_array, from_image, open_photo

# PIL images decode on first use, and two threads given the same one would garble it.
_PIL_LOCK = threading.Lock()


@dataclass(frozen=True, slots=True, eq=False)
class PhotoSource:
    name: str  # It is unique in its run, and safe as a relative path.
    # A path is kept as text, which takes far less memory than a Path.
    content: str | np.ndarray | Image.Image
    page: int | None = None  # It counts from 1, in a TIFF or PDF of several pages.

    @property
    def path(self) -> Path | None:
        return Path(self.content) if isinstance(self.content, str) else None

    def open(self, reserve: Reserve | None = None, max_pixels: int = MAX_PIXELS) -> Photo:
        """Decode it, or raise PhotoError. `reserve` is told the pixel count first."""
        if isinstance(self.content, str):
            return open_photo(self.content, reserve, page=self.page, max_pixels=max_pixels)
        try:
            if isinstance(self.content, np.ndarray):
                return from_array(self.content, max_pixels)
            with _PIL_LOCK:
                return from_image(self.content, reserve, max_pixels)
        except PhotoError as error:
            raise PhotoError(f"Can't read {self.name}: {error}.") from None

    def read(self, reserve: Reserve | None = None) -> np.ndarray:
        """Return only the pixels, as upright (H, W, 3) uint8 RGB."""
        return self.open(reserve).pixels
