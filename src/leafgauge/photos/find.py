"""From what the user gave to a list of named photos."""

import os
import stat
import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np
from PIL import Image

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.folders import MARKER_PREFIX, claimed_paths
from leafgauge.photos.decoding.opening import page_count
from leafgauge.photos.file_types import PHOTO_SUFFIXES, is_picture
from leafgauge.photos.names import as_text, made_distinct, may_clash, natural_order, on_disk
from leafgauge.photos.source import PhotoSource

__all__ = ["PHOTO_SUFFIXES", "SYSTEM_FOLDERS", "PhotoInput", "as_list", "check_depth", "find_photos"]

SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"}
MAX_DEPTH = 100  # Folders may be nested this deep.
# These are skipped in a results folder that was copied without the hidden list of its files.
_RESULTS_FOLDERS = (
    "masks",
    "leaf_masks",
    "model_masks",
    "model_leaf_masks",
    "overlays",
    "heat_maps",
    "corrections",
)

PhotoInput = str | os.PathLike | np.ndarray | Image.Image
_Content = str | np.ndarray | Image.Image


def as_list(given: PhotoInput | Iterable[PhotoInput]) -> list[Path | np.ndarray | Image.Image]:
    """Return one input or many as a list, with every path a Path."""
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
    """List each photo once, in the order given, searching folders through.

    Raise if there is none.

    `skip` is the output folder: a search never enters it, nor takes what leafgauge wrote anywhere else.
    """
    items = as_list(paths)
    search = _Search(skip)
    # These are three lists, since a tuple for each of a season's photos would double the memory.
    bases: list[Path | None] = []
    names: list[str] = []  # Each is the photo's path below its base.
    contents: list[_Content] = []
    for number, item in enumerate(items, 1):
        if not isinstance(item, Path):
            bases.append(None)
            names.append(f"photo-{number}")
            contents.append(item)
        elif not os.path.lexists(item):
            raise LeafgaugeError(f"{item} does not exist. Give a photo or a folder of photos.")
        elif not search.is_own_output(item):
            base = Path(os.path.normpath((item if item.is_dir() else item.parent).absolute()))
            for name, path in search.below(item):
                bases.append(bases[-1] if bases and bases[-1] == base else base)
                names.append(name)
                contents.append(path)
    del search
    if not names:
        given = ", ".join(map(str, items[:3])) + (", ..." if len(items) > 3 else "") or "an empty list"
        raise LeafgaugeError(
            f"No photos in {given}. leafgauge reads JPEG, PNG, TIFF, HEIC, WebP, AVIF, BMP, GIF and PDF, "
            "and passes over hidden files and its own results."
        )
    sources = [
        PhotoSource(f"{as_text(name)}#{page}" if page else as_text(name), content, page)
        for name, content in zip(_told_apart(bases, names), contents, strict=True)
        for page in _pages(content)
    ]
    distinct = zip(sources, made_distinct([source.name for source in sources]), strict=True)
    return [source if name == source.name else replace(source, name=name) for source, name in distinct]


def check_depth(root: Path, below: str) -> None:
    """Refuse a folder that is nested too deep.

    `below` is its path from `root`, with a slash after each name.
    """
    if below.count("/") > MAX_DEPTH:
        raise LeafgaugeError(
            f"{root / below.partition('/')[0]} has folders nested over {MAX_DEPTH} deep. "
            "Move the photos higher up, or give a folder nearer to them."
        )


def _pages(content: _Content) -> Iterable[int | None]:
    count = page_count(content) if isinstance(content, str) else 1
    return range(1, count + 1) if count > 1 else [None]


def _told_apart(bases: list[Path | None], names: list[str]) -> list[str]:
    """If photos from two places share a name, prefix all names with the folders that tell them apart."""
    if not may_clash(names):
        return names
    first_base: dict[str, Path | None] = {}
    if all(
        first_base.setdefault(on_disk(name), base) == base for base, name in zip(bases, names, strict=True)
    ):
        return names
    folders = {base: base.parts[1:] for base in set(bases) if base}
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, zip(*folders.values(), strict=False))))
    return [
        "/".join([*folders[base][shared:], name]) if base else name
        for base, name in zip(bases, names, strict=True)
    ]


def _written_by_us(folder: Path, names: Collection[str]) -> set[str]:
    """Return those of a folder's `names` that an earlier run wrote."""
    ours = set(_RESULTS_FOLDERS) if "run.json" in names and "photos.csv" in names else set()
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
        # Files are known by folder and name, so that each link that the user made to a photo counts as one.
        self._seen_files: set[str] = set()

    def is_own_output(self, path: Path) -> bool:
        if self._out is None or not self._own_output:
            return False
        real = Path(os.path.realpath(path))
        return self._out in real.parents and real.relative_to(self._out).parts[0] in self._own_output

    def below(self, given: Path) -> Iterator[tuple[str, str]]:
        """Yield the name and path of each photo in `given` that has not been met before."""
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
        check_depth(root, prefix)
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except PermissionError:
            if not prefix:
                raise
            yield prefix.rstrip("/"), str(folder)  # This becomes a row that says why it can't be read.
            return
        passed_over = SYSTEM_FOLDERS | _written_by_us(folder, entries)
        for name in sorted(entries, key=natural_order):
            entry = entries.pop(name)
            if name in passed_over or _is_hidden(entry):
                continue
            if Path(entry.path).is_dir() if entry.is_symlink() else entry.is_dir():
                target = Path(entry.path).resolve()
                # A link into the root would repeat what is found under its own name, and a link upwards is a
                # loop.
                is_detour = entry.is_symlink() and (
                    root in target.parents or root.is_relative_to(target) or target in folder.parents
                )
                if not (is_detour or target == self._out or self.is_own_output(target)):
                    yield from self._walk(target, f"{prefix}{name}/", root)
            elif is_picture(name, entry.path):
                yield from self._once(prefix + name, entry.path)
