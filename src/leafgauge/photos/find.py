"""From what the user gave to a list of named photos."""

import os
import stat
import sys
from collections.abc import Collection, Iterable, Iterator
from itertools import takewhile
from pathlib import Path

import numpy as np
from PIL import Image

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.folders import MARKER_PREFIX, claimed_paths
from leafgauge.photos.names import as_text, made_distinct, natural_order, on_disk
from leafgauge.photos.opening import page_count
from leafgauge.photos.source import PhotoSource

__all__ = ["PHOTO_SUFFIXES", "PhotoInput", "PhotoSource", "as_list", "find_photos"]

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".heic", ".heif", ".hif"}
    | {".webp", ".avif", ".bmp", ".gif"}
)
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"}

PhotoInput = str | os.PathLike | np.ndarray | Image.Image


def as_list(given: PhotoInput | Iterable[PhotoInput]) -> list[Path | np.ndarray | Image.Image]:
    """One input or many, with every path a Path."""
    is_stack = isinstance(given, np.ndarray) and given.ndim == 4
    is_one = isinstance(given, PhotoInput) or not isinstance(given, Iterable)
    items: list[Path | np.ndarray | Image.Image] = []
    for item in [given] if is_one and not is_stack else given:  # type: ignore[union-attr]
        if isinstance(item, np.ndarray | Image.Image):
            items.append(item)
        elif isinstance(item, str | os.PathLike) and item != "":
            items.append(Path(item).expanduser())
        else:
            raise LeafgaugeError(f"Expected a path, an array or a PIL image, but got {item!r:.60}.")
    return items


def find_photos(paths: PhotoInput | Iterable[PhotoInput], *, skip: Path | None = None) -> list[PhotoSource]:
    """Each photo once, in the order given, with folders searched through. Raises if there is none.

    `skip` is the output folder: a search never enters it, nor takes what leafgauge wrote anywhere else.
    """
    items = as_list(paths)
    search = _Search(skip)
    found: list[tuple[Path | None, str, str | np.ndarray | Image.Image]] = []  # base, name below it, content
    for number, item in enumerate(items, 1):
        if not isinstance(item, Path):
            found.append((None, f"photo-{number}", item))
        elif not os.path.lexists(item):
            raise LeafgaugeError(f"{item} does not exist. Give a photo or a folder of photos.")
        elif not search.is_own_output(item):
            base = Path(os.path.normpath((item if item.is_dir() else item.parent).absolute()))
            found += [(base, name, path) for name, path in search.below(item)]
    if not found:
        given = ", ".join(map(str, items[:3])) + (", ..." if len(items) > 3 else "") or "an empty list"
        raise LeafgaugeError(
            f"No photos in {given}. leafgauge reads JPEG, PNG, TIFF, HEIC, WebP, AVIF, BMP and GIF, "
            "and passes over hidden files and its own results."
        )
    pages = [
        (f"{as_text(name)}#{page}" if page else as_text(name), content, page)
        for name, (_, _, content) in zip(_names([entry[:2] for entry in found]), found, strict=True)
        for page in _pages(content)
    ]
    names = made_distinct([name for name, _, _ in pages])
    return [PhotoSource(name, content, page) for name, (_, content, page) in zip(names, pages, strict=True)]


def _pages(content: str | np.ndarray | Image.Image) -> Iterable[int | None]:
    count = page_count(content) if isinstance(content, str) else 1
    return range(1, count + 1) if count > 1 else [None]


def _names(found: list[tuple[Path | None, str]]) -> list[str]:
    """Where photos from two places share a name, all names start with the folders that tell them apart."""
    if len({(base, on_disk(name)) for base, name in found}) == len({on_disk(name) for _, name in found}):
        return [name for _, name in found]
    folders = {base: base.parts[1:] for base, _ in found if base}
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, zip(*folders.values(), strict=False))))
    return ["/".join([*folders[base][shared:], name]) if base else name for base, name in found]


def _written_by_us(folder: Path, names: Collection[str]) -> set[str]:
    """Which of the names in a folder are the output of an earlier run."""
    ours = {"masks", "overlays"} if "run.json" in names and "photos.csv" in names else set()
    for name in names:
        if name.startswith(MARKER_PREFIX):
            ours |= {path for path in claimed_paths(folder / name) if "/" not in path}
    return ours


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    # Only Windows has these attributes, and there the folder's listing already holds them.
    if (
        sys.platform == "win32"
        and entry.stat(follow_symlinks=False).st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN
    ):
        return True
    return entry.name.startswith(".")


class _Search:
    def __init__(self, out: Path | None) -> None:
        self._out = out.resolve() if out else None
        self._own_output = _written_by_us(out, [f"{MARKER_PREFIX}measure"]) if out else set()
        self._seen_folders: set[Path] = set()
        # By folder and name, not by target: links that the user made to one photo are photos each.
        self._seen_files: set[str] = set()

    def is_own_output(self, path: Path) -> bool:
        if self._out is None or not self._own_output:
            return False
        real = Path(os.path.realpath(path))
        return self._out in real.parents and real.relative_to(self._out).parts[0] in self._own_output

    def below(self, given: Path) -> Iterator[tuple[str, str]]:
        """The name and path of each photo not met before."""
        if given.is_dir():
            root = given.resolve()
            yield from self._walk(root, "", root)
        elif not given.name.startswith("._"):
            yield from self._once(given.name, str(given.parent.resolve() / given.name))

    def _once(self, name: str, path: str) -> Iterator[tuple[str, str]]:
        if path not in self._seen_files:
            self._seen_files.add(path)
            yield name, path

    def _walk(self, folder: Path, prefix: str, root: Path) -> Iterator[tuple[str, str]]:
        if folder in self._seen_folders:
            return
        self._seen_folders.add(folder)
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except PermissionError:
            if not prefix:
                raise
            yield prefix.rstrip("/"), str(folder)  # becomes a row that says why it can't be read
            return
        passed_over = _SYSTEM_FOLDERS | _written_by_us(folder, entries)
        for name in sorted(entries, key=natural_order):
            entry = entries[name]
            if name in passed_over or _is_hidden(entry):
                continue
            if Path(entry.path).is_dir() if entry.is_symlink() else entry.is_dir():
                target = Path(entry.path).resolve()
                # What lies below the root is reached under its own name, and a link upwards is a loop.
                is_detour = entry.is_symlink() and (
                    root in target.parents or root.is_relative_to(target) or target in folder.parents
                )
                if not (is_detour or target == self._out or self.is_own_output(target)):
                    yield from self._walk(target, f"{prefix}{name}/", root)
            elif name[name.rfind(".") :].lower() in PHOTO_SUFFIXES:
                yield from self._once(prefix + name, entry.path)
