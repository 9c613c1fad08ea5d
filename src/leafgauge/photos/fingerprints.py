"""Whether a photo is still the one that was measured."""

import hashlib
import os
import stat
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from leafgauge.core.files import file_digest
from leafgauge.photos.source import PhotoSource


class Fingerprint(NamedTuple):
    # The file's size and times. While they stay the same, it need not be read again.
    stamp: str | None = None
    digest: str | None = None


def fingerprint(
    source: PhotoSource, known_stamp: str | None = None, known_digest: str | None = None
) -> Fingerprint:
    """Return a photo's fingerprint, which is empty if it can't be read."""
    try:
        if not isinstance(source.content, str):
            pixels = source.content
            shape = getattr(pixels, "shape", pixels.size)
            return Fingerprint(None, f"{hashlib.sha256(pixels.tobytes()).hexdigest()} {shape}")
        status = os.stat(source.content)  # noqa: PTH116
        if not stat.S_ISREG(status.st_mode):
            return Fingerprint()
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if stamp == known_stamp:
            return Fingerprint(stamp, known_digest)
        return Fingerprint(stamp, of_page(_digest(source.content, stamp), source.page))
    except (OSError, ValueError):
        return Fingerprint()


def of_page(digest: str, page: int | None) -> str:
    return f"{digest}#{page}" if page else digest


@lru_cache(maxsize=1)  # The pages of one file then share one reading.
def _digest(path: str, _stamp: str) -> str:
    return file_digest(Path(path))
