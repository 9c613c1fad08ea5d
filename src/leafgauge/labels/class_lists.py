"""The classes of a set, from the lists that labelling tools keep them in."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from leafgauge.labels.class_file import (
    BACKGROUNDS,
    CLASS_FILE,
    Legend,
    class_key,
    legend_of,
    read_legend,
    read_text,
)
from leafgauge.labels.pairing import child

LABELME_LIST = "labels.txt"
NAME_LISTS = ("classes.txt", "class_names.txt", LABELME_LIST, "obj.names")
_IGNORED = "__ignore__"  # LabelMe's name for what is no class


def nearest(folders: Iterable[Path], *names: str) -> Path | None:
    return next((path for folder in folders if (path := child(folder, *names)) and path.is_file()), None)


def listed_names(path: Path) -> list[str]:
    """One on each line."""
    return [name for line in read_text(path).rstrip().splitlines() if (name := line.strip()) != _IGNORED]


def mask_legend(homes: Sequence[Path], above: Path) -> Legend | None:
    """What the values in masks mean, if a file says. Only our own file is also looked for `above`."""
    if path := nearest([*homes, above], CLASS_FILE):
        return read_legend(path)
    if path := nearest(homes, "labelmap.txt"):  # CVAT: `name:r,g,b::`
        rows = [line.split(":") for line in listed_names(path) if line and not line.startswith("#")]
        pairs = (("".join(row[1:2]) or _voc_colour(index), row[0]) for index, row in enumerate(rows))
        return legend_of(tuple(pairs), path)
    if path := nearest(homes, "_classes.csv"):  # Roboflow: `value, name` below a header
        rows = [line.split(",", 1) for line in listed_names(path)[1:]]
        return legend_of(tuple((row[0], "".join(row[1:])) for row in rows), path)
    if path := nearest(homes, *NAME_LISTS):
        return legend_of(tuple(enumerate(listed_names(path))), path)
    return None


def _voc_colour(index: int) -> list[int]:
    """Pascal VOC deals the bits of a class number out to red, green and blue, from the top bit down."""
    return [sum((index >> 3 * bit + channel & 1) << 7 - bit for bit in range(3)) for channel in range(3)]


def outline_legend(declared: Sequence[str], used: dict[str, Path], folder: Path) -> Legend:
    """`used` has a file for each label that a shape has. Declared classes keep their order."""
    used_keys = set(map(class_key, used))
    names: dict[str, str] = {}
    for name in (*declared, *sorted(used)):
        key = class_key(name)
        # A leaf class without any leaf would make every photo's severity 100 %.
        is_idle = key not in used_keys and key in ("leaf", "healthy", "")
        if not (is_idle or key in BACKGROUNDS or name == _IGNORED):
            names.setdefault(key, name)
    for name, path in used.items():
        if class_key(name) in names:  # so that a name that can't be used is refused with its file
            legend_of(((1, "lesion" if class_key(name) == "leaf" else name),), path)
    if not names.keys() - {"leaf"}:
        names["lesion"] = "lesion"
    return legend_of(tuple(enumerate(names.values(), 1)), folder)
