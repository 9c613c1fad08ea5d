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
    stamp: str | None = None  # the file's size and times: while they stay, it need not be read
    digest: str | None = None


def fingerprint(source: PhotoSource, known: Fingerprint = Fingerprint()) -> Fingerprint:  # noqa: B008
    """Empty for a photo that can't be read."""
    try:
        if not isinstance(source.content, str):
            pixels = source.content
            shape = getattr(pixels, "shape", pixels.size)
            return Fingerprint(None, f"{hashlib.sha256(pixels.tobytes()).hexdigest()} {shape}")
        status = os.stat(source.content)  # noqa: PTH116
        if not stat.S_ISREG(status.st_mode):
            return Fingerprint()
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        return known if stamp == known.stamp else Fingerprint(stamp, _digest(source.content, stamp))
    except (OSError, ValueError):
        return Fingerprint()


@lru_cache(maxsize=1)  # for the pages of one file
def _digest(path: str, _stamp: str) -> str:
    return file_digest(Path(path))
