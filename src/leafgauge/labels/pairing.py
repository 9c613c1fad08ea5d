"""Finding a set's files, and which of them belongs to which photo."""

import os
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path, PurePosixPath

from leafgauge.core.errors import LeafgaugeError
from leafgauge.photos.names import as_text, natural_order


def name_key(name: str) -> str:
    """File names compare as on Windows and macOS, where most sets are made."""
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/").strip()


def without_suffix(name: str) -> str:
    return name.removesuffix(PurePosixPath(name).suffix)


def child(folder: Path, *names: str) -> Path | None:
    """The entry of `folder` that has the first of these names, in any letter case."""
    entries = {entry.name.casefold(): entry for entry in sorted(folder.iterdir())}
    return next((entries[name] for name in names if name in entries), None)


def files_below(folder: Path, suffixes: Collection[str]) -> dict[str, Path]:
    """Visible files with these suffixes, by their sorted path below `folder`."""
    found = {}
    visited = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = [
            name for name in folders if not _is_hidden(name) and Path(parent, name).resolve() not in visited
        ]
        for path in (Path(parent, name) for name in files if not _is_hidden(name)):
            if path.suffix.lower() in suffixes:
                found[as_text(path.relative_to(folder).as_posix())] = path
    return {name: found[name] for name in sorted(found, key=natural_order)}


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir")


class PhotoIndex:
    """Finds the photo that another file or table means by `plot1/a.jpg`, `plot1/a`, `a.jpg` or `a`."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names: dict[str, str] = {}
        keys = [name_key(name) for name in names]
        short = [PurePosixPath(key).name for key in keys]
        # Fuller forms come later and so win. A form that fits two photos means neither.
        for forms in ([*map(without_suffix, short)], short, [*map(without_suffix, keys)], keys):
            uses = Counter(forms)
            self._names |= {form: name for form, name in zip(forms, names, strict=True) if uses[form] == 1}

    def find(self, text: str) -> str | None:
        """`text` may start with more folders than the photo's name does, as paths in COCO files do."""
        parts = name_key(text).split("/")
        tails = ("/".join(parts[start:]) for start in range(len(parts)))
        forms = (form for tail in tails for form in (tail, without_suffix(tail)))
        return next((self._names[form] for form in forms if form in self._names), None)

    def pair(self, files: dict[str, Path]) -> tuple[dict[str, Path], list[Path]]:
        """Each photo's file (`a.png` or `a.jpg.png` for `a.jpg`), and the files that fit no photo."""
        paired: dict[str, Path] = {}
        spare = []
        for relative, path in files.items():
            name = self._names.get(name_key(without_suffix(relative)))
            if name is None:
                spare.append(path)
            elif paired.setdefault(name, path) != path:
                raise LeafgaugeError(f"{paired[name]} and {path} both belong to {name}. Remove one.")
        return paired, spare


def first_of(items: Iterable[object]) -> str:
    """`a.jpg (and 3 more)`, for a message that has to stay one line."""
    first, *rest = items
    return f"{first} (and {len(rest)} more)" if rest else str(first)
