"""The few photos that are held decoded: the one in view, the next, and the one before."""

import threading
import zlib
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.masks import Masks
from leafgauge.photos.decode import Photo
from leafgauge.results.corrections.files import PhotoCopy
from leafgauge.review.viewer.history import Snapshot
from leafgauge.review.viewer.tiles import photo_pyramid

_MOST_PHOTOS = 4
_MOST_PIXELS = 200_000_000  # A larger scan is held alone.


@dataclass
class Slide:
    """Moves of the slider in a row. Each starts from the masks before the first; all are undone as one."""

    masks: Masks
    snapshot: Snapshot
    amount: float = 0
    is_recorded: bool = False


class OpenPhoto:
    def __init__(self, decoded: Photo, predicted: Masks, *, fits: bool) -> None:
        self.decoded, self.pixels = decoded, decoded.pixels
        self.pyramid = photo_pyramid(self.pixels)
        self.predicted = predicted
        self.checksum = zlib.crc32(predicted.class_map.data, zlib.crc32(self.pyramid[3].data))
        if predicted.leaf_map is not None:
            self.checksum = zlib.crc32(predicted.leaf_map.data, self.checksum)
        self.fits = fits  # It is False while the mask on disk is that of another photo of this name.
        self.shown: tuple[int, Masks] = (0, predicted)  # This pairs a revision with its masks.
        self.slide: Slide | None = None
        self._copy: PhotoCopy | None = None
        self._copying = threading.Lock()

    def copy(self) -> PhotoCopy:
        with self._copying:
            self._copy = self._copy or PhotoCopy.of(self.pixels)
            return self._copy


class OpenPhotos:
    def __init__(self, load: Callable[[str], OpenPhoto]) -> None:
        self._load = load
        self._held: OrderedDict[str, Future[OpenPhoto]] = OrderedDict()
        self._lock = threading.Lock()
        self._ahead = ThreadPoolExecutor(1)
        self._in_view: str | None = None

    def get(self, name: str) -> OpenPhoto:
        with self._lock:
            is_new = name not in self._held
            future = self._held.setdefault(name, Future())
            self._held.move_to_end(name)
        if is_new:
            try:
                future.set_result(self._load(name))
            except BaseException as error:
                future.set_exception(error)
            self._drop_some()
        return future.result()

    def prepare(self, name: str, following: str | None) -> None:
        """Do in the background what the next photo and this one's first stroke would wait for."""

        def work() -> None:
            with suppress(LeafgaugeError):  # The error is reported when that photo is asked for.
                if (
                    self._in_view == name
                    and following
                    and self.get(name).predicted.class_map.size < _MOST_PIXELS / 2
                ):
                    self.get(following)
                if self._in_view == name:
                    self.get(name).copy()

        self._in_view = name
        self._ahead.submit(work)

    def _drop_some(self) -> None:
        with self._lock:
            pixels = 0
            for age, (name, future) in enumerate(reversed(list(self._held.items()))):
                if not future.done():
                    continue
                pixels += 0 if future.exception() else future.result().predicted.class_map.size
                if future.exception() or age >= _MOST_PHOTOS or (age and pixels > _MOST_PIXELS):
                    del self._held[name]
