"""Photos dropped on the start page, kept in `photos/` of the results folder."""

import re
import threading
from pathlib import Path, PurePosixPath

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_bytes
from leafgauge.labels.pairing import files_below
from leafgauge.photos.find import PHOTO_SUFFIXES
from leafgauge.photos.names import as_text
from leafgauge.review.private_copy import private_copy

UPLOADS = "photos"
MAX_UPLOAD_MB = 500
MAX_UPLOADS = 50_000

_MAX_PART_BYTES = 200  # leaves room for the endings that masks and overlays add
_MAX_DEPTH = 10
_UNSAFE = re.compile(r"[\x00-\x1f\x7f\\:]")


class Uploads:
    def __init__(self, out: Path) -> None:
        self.folder = out / UPLOADS
        self._lock = threading.Lock()
        self.count = len(files_below(self.folder, PHOTO_SUFFIXES)) if self.folder.is_dir() else 0

    def add(self, name: str, content: bytes) -> str:
        """Returns the name it is kept under: another photo of the same name is never replaced."""
        wanted = upload_path(name)
        copy = private_copy(str(wanted), content)
        with self._lock:
            kept, number = wanted, 1
            while (path := self.folder / kept).exists():
                if path.is_file() and path.stat().st_size == len(copy) and path.read_bytes() == copy:
                    return str(kept)
                number += 1
                kept = wanted.with_stem(f"{wanted.stem} ({number})")
            if self.count >= MAX_UPLOADS:
                raise LeafgaugeError(
                    f"The page takes {MAX_UPLOADS:,} photos. For more, use leafgauge measure."
                )
            write_bytes(path, copy)
            self.count += 1
            return str(kept)


def upload_path(name: str) -> PurePosixPath:
    parts = _UNSAFE.sub("_", as_text(name)).split("/")
    if any(not part.strip() or part.startswith(".") for part in parts):
        raise LeafgaugeError(f"{name} is hidden, or is not a plain file name. Rename it.")
    if len(parts) > _MAX_DEPTH or any(len(part.encode()) > _MAX_PART_BYTES for part in parts):
        raise LeafgaugeError(f"The name of {name[:60]}... is too long. Rename it.")
    path = PurePosixPath(*parts)
    if path.suffix.lower() not in PHOTO_SUFFIXES:
        raise LeafgaugeError(f"{name} is not a JPEG, PNG, TIFF, HEIC, WebP, AVIF, BMP or GIF photo.")
    return path
