"""Photos dropped on the Measure page, kept in `photos/` of the results folder."""

import hashlib
import re
import shutil
import threading
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import file_digest, write_bytes
from leafgauge.labels.reading.photo_index import files_below
from leafgauge.photos.file_types import PDF_SUFFIX, RAW, is_raw
from leafgauge.photos.find import PHOTO_SUFFIXES
from leafgauge.photos.names import as_text
from leafgauge.review.project.private_copy import private_copy

UPLOADS = "photos"
MAX_UPLOAD_MB = 500
MAX_UPLOADS = 50_000
IN_PLACE = "Choose Measure a folder on the home page instead."

_MAX_PART_BYTES = 200  # This leaves room for the endings that masks and overlays add.
_MAX_DEPTH = 10
_REMOVED = ".removed"
_UNSAFE = re.compile(r"[\x00-\x1f\x7f\\:]")


class Uploads:
    def __init__(self, out: Path) -> None:
        self.folder = out / UPLOADS
        self._lock = threading.Lock()
        self._digests: dict[Path, str] = {}
        self._by_size: dict[int, set[Path]] = defaultdict(set)
        if self.folder.is_dir():
            for path in files_below(self.folder, PHOTO_SUFFIXES).values():
                with suppress(OSError):  # A link may lead nowhere.
                    self._by_size[path.stat().st_size].add(path)
        self.count = sum(map(len, self._by_size.values()))

    def add(self, name: str, content: bytes) -> str:
        """Returns the name it is kept under. The same photo is kept once, and no other is replaced."""
        wanted = upload_path(name)
        copy = private_copy(str(wanted), content)
        with self._lock:
            if twin := self._twin_of(copy):
                return twin.relative_to(self.folder).as_posix()
            if self.count >= MAX_UPLOADS:
                raise LeafgaugeError(f"A project takes {MAX_UPLOADS:,} dropped photos. {IN_PLACE}")
            kept, number = wanted, 1
            while (path := self.folder / kept).exists():
                number += 1
                kept = wanted.with_stem(f"{wanted.stem} ({number})")
            write_bytes(path, copy)
            self._by_size[len(copy)].add(path)
            self._digests.pop(path, None)
            self.count += 1
            return str(kept)

    def remove(self, paths: Iterable[Path]) -> None:
        """Set photos aside without deleting them, since the user may have put their only copies here."""
        with self._lock:
            for path in paths:
                (aside := self.folder / _REMOVED / file_digest(path)[:12]).mkdir(parents=True, exist_ok=True)
                shutil.move(path, aside / path.name)
                self.count = max(0, self.count - 1)

    def _twin_of(self, copy: bytes) -> Path | None:
        digest = hashlib.sha256(copy).hexdigest()
        for path in self._by_size[len(copy)]:
            with suppress(OSError):  # The file may have been removed since it was listed.
                self._digests[path] = self._digests.get(path) or file_digest(path)
                if self._digests[path] == digest and path.read_bytes() == copy:
                    return path
        return None


def upload_path(name: str) -> PurePosixPath:
    parts = _UNSAFE.sub("_", as_text(name)).split("/")
    if any(not part.strip() or part.startswith(".") for part in parts):
        raise LeafgaugeError(f"{name} is hidden, or is not a plain file name. Rename it.")
    if len(parts) > _MAX_DEPTH or any(len(part.encode()) > _MAX_PART_BYTES for part in parts):
        raise LeafgaugeError(f"The name of {name[:60]}... is too long. Rename it.")
    path = PurePosixPath(*parts)
    if path.suffix.lower() == PDF_SUFFIX:
        raise LeafgaugeError(f"{name} is a PDF, which can't be dropped. {IN_PLACE}")
    if is_raw(Path(path)):
        raise LeafgaugeError(f"Can't read {name}: {RAW}.")
    if path.suffix.lower() not in PHOTO_SUFFIXES:
        raise LeafgaugeError(f"{name} is not a JPEG, PNG, TIFF, HEIC, WebP, AVIF, BMP or GIF photo.")
    return path
