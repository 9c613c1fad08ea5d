"""Finding a set's files, and which of them belongs to which photo."""

import os
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.photos.find import SYSTEM_FOLDERS, check_depth
from leafgauge.photos.names import as_text, natural_order

_MASK_ENDING = re.compile(r"[_ .-](mask|label|gt|seg)$")
_PHOTO_AFFIX = re.compile(r"(?<![^/])(image|img|photo)[_ -]|[_ -](image|img|orig|original|photo|rgb)$")
_SEPARATOR = re.compile(r"[_ .-]")
_AFFIX_WORDS = 4


def name_key(name: str) -> str:
    """Normalise a file name so that it compares as on Windows and macOS, where most sets are made."""
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/").strip()


def without_suffix(name: str) -> str:
    stem, _, suffix = name.rpartition(".")
    return stem if stem and suffix and "/" not in suffix and stem[-1] != "/" else name


def child(folder: Path, *names: str) -> Path | None:
    """Return the entry of `folder` that has the first of these names, in any letter case."""
    entries = {name.casefold(): name for name in sorted(entry.name for entry in os.scandir(folder))}
    return next((folder / entries[name] for name in names if name in entries), None)


def subfolder(folder: Path, *names: str) -> Path | None:
    return next((found for name in names if (found := child(folder, name)) and found.is_dir()), None)


def files_below(
    folder: Path, suffixes: Collection[str], enters: Callable[[Path], bool] = lambda _: True
) -> dict[str, Path]:
    """Return the visible files with these suffixes, keyed and sorted by their path below `folder`."""
    found = {}
    visited = {folder.resolve()}
    waiting = deque([(folder, "")])
    while waiting:
        parent, prefix = waiting.popleft()
        check_depth(folder, prefix)
        for entry in sorted(os.scandir(parent), key=lambda entry: (entry.is_symlink(), entry.name)):
            if _is_hidden(entry.name):
                continue
            path = parent / entry.name
            kind = path if entry.is_symlink() else entry
            if kind.is_dir():
                if (real := path.resolve()) not in visited and enters(path):
                    visited.add(real)
                    waiting.append((path, f"{prefix}{entry.name}/"))
            # A pipe is skipped, since opening it would block. A broken link is kept, to be reported later.
            elif path.suffix.lower() in suffixes and (kind.is_file() or not path.exists()):
                found[as_text(prefix + entry.name)] = path
    return {name: found[name] for name in sorted(found, key=natural_order)}


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in SYSTEM_FOLDERS


class PhotoIndex:
    """Finds the photo that another file or table means by `plot1/a.jpg`, `plot1/a`, `a.jpg` or `a`."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names: dict[str, str] = {}
        keys = [name_key(name) for name in names]
        short = [key.rpartition("/")[2] for key in keys]
        # Fuller forms of a name are added later, so they win. A form that fits two photos finds neither.
        for forms in ([*map(without_suffix, short)], short, [*map(without_suffix, keys)], keys):
            uses = Counter(forms)
            self._names |= {form: name for form, name in zip(forms, names, strict=True) if uses[form] == 1}
        self._twins: dict[str, list[str]] = {}
        for key, name in zip(keys, names, strict=True):
            self._twins.setdefault(without_suffix(key), []).append(name)

    def find(self, text: str) -> str | None:
        """Return the photo that `text` names. It may have extra leading folders, as COCO paths often do."""
        parts = name_key(text).split("/")
        tails = ("/".join(parts[start:]) for start in range(len(parts)))
        forms = (form for tail in tails for form in (tail, without_suffix(tail)))
        name = next((self._names[form] for form in forms if form in self._names), None)
        # `plot2/a.jpg` isn't `plot1/a.jpg`, even if that is the only a.jpg.
        folders = name_key(name or "").split("/")[:-1]
        agrees = all(a == b for a, b in zip(folders[::-1], parts[-2::-1], strict=False))
        return name if agrees else None

    def owner(self, relative: str) -> str | None:
        """Return the photo that a label file belongs to: `a.jpg` for `a.png`, `a.jpg.png` or `a_mask.png`."""
        stem = name_key(without_suffix(relative))
        for form in (stem, _MASK_ENDING.sub("", stem)):
            if len(twins := self._twins.get(form, [])) == 1:
                return twins[0]
            if form in self._names:
                return self._names[form]
        return None

    def twins(self, relative: str) -> list[str]:
        """Return the photos whose names differ from this file's only in the suffix."""
        return self._twins.get(name_key(without_suffix(relative)), [])

    def pair(self, files: dict[str, Path]) -> tuple[dict[str, Path], list[Path]]:
        """Return each photo's label file, and the files that fit no photo."""
        paired: dict[str, Path] = {}
        spare = []
        for relative, path in files.items():
            name = self.owner(relative)
            if name is None and len(twins := self.twins(relative)) > 1:
                raise LeafgaugeError(
                    f"{twins[0]} and {twins[1]} share a name, so {path} can't tell them apart. "
                    "Rename or remove one."
                )
            if name is None:
                spare.append(path)
            elif paired.setdefault(name, path) != path:
                raise LeafgaugeError(f"{paired[name]} and {path} both belong to {name}. Remove one.")
        return (paired, spare) if paired else self._pair_by_affix(files)

    def _pair_by_affix(self, files: dict[str, Path]) -> tuple[dict[str, Path], list[Path]]:
        """Pair files whose names add words to the photo's name, if most of them add the same words."""
        stems = {stem: names[0] for stem, names in self._twins.items() if len(names) == 1}
        cores = [_PHOTO_AFFIX.sub("", stem) for stem in stems]
        if len(set(cores)) == len(cores):
            stems = dict(zip(cores, stems.values(), strict=True)) | stems
        by_affix: dict[tuple[str, str], dict[str, Path]] = {}
        for relative, path in files.items():
            cuts = (cut for cut in _cuts(name_key(without_suffix(relative))) if cut[0] in stems)
            if cut := max(cuts, key=lambda cut: len(cut[0]), default=None):
                by_affix.setdefault(cut[1], {})[stems[cut[0]]] = path
        paired, *others = sorted(by_affix.values(), key=len, reverse=True) or [{}]
        for name, path in (item for other in others for item in other.items() if item[0] in paired):
            raise LeafgaugeError(
                f"{paired[name]} and {path} both belong to {name}. Keep one, with all the classes in it."
            )
        paired = paired if 2 * len(paired) > min(len(files), len(self._twins)) else {}
        used = set(paired.values())
        return paired, [path for path in files.values() if path not in used]


def _cuts(stem: str) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yield each way to cut words off the ends of a name, as the remainder and the (prefix, suffix).

    A number or a single letter doesn't count as a word.
    """
    folder, slash, name = stem.rpartition("/")
    gaps = [match.start() for match in _SEPARATOR.finditer(name)]
    for start in (0, *(gap + 1 for gap in gaps[:_AFFIX_WORDS])):
        for end in (len(name), *gaps[-_AFFIX_WORDS:]):
            affixes = name[:start], name[end:]
            if start < end and all(re.search(r"[^\W\d_]{2}", affix) for affix in affixes if affix):
                yield folder + slash + name[start:end], affixes


def first_of(items: Iterable[object], shown: int = 1) -> str:
    """List items as in `a.jpg (and 3 more)`, for a message that has to stay one line."""
    texts = [str(item) for item in items]
    return ", ".join(texts[:shown]) + (f" (and {len(texts) - shown} more)" if len(texts) > shown else "")
