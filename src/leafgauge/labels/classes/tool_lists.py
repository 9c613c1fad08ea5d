"""The classes of a set, from the lists that labelling tools keep them in."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from leafgauge.core.class_names import class_key
from leafgauge.labels.classes.class_file import (
    CLASS_FILE,
    Legend,
    check_class_name,
    legend_of,
    read_legend,
    read_text,
)
from leafgauge.labels.classes.renames import BACKGROUNDS, IGNORE, Renames
from leafgauge.labels.reading.csv_files import read_records
from leafgauge.labels.reading.photo_index import child

LABELME_LIST = "labels.txt"
NAME_LISTS = ("classes.txt", "class_names.txt", LABELME_LIST, "obj.names")
MASK_LISTS = ("labelmap.txt", "_classes.csv")
_IGNORED = "__ignore__"  # LabelMe lists this name, which is not a class.


def nearest(folders: Iterable[Path], *names: str) -> Path | None:
    return next((path for folder in folders if (path := child(folder, *names)) and path.is_file()), None)


def listed_names(path: Path) -> list[str]:
    """Read a text file with one name on each line."""
    return [name for line in read_text(path).rstrip().splitlines() if (name := line.strip()) != _IGNORED]


def mask_legend(homes: Sequence[Path], above: Path, renames: Renames) -> Legend | None:
    """Read the meaning of mask values from the first class list found in `homes`.

    Only our own `classes.json` is also looked for in the folder `above`.
    """
    if path := nearest([*homes, above], CLASS_FILE):
        return read_legend(path, renames)
    if path := nearest(homes, "labelmap.txt"):  # CVAT writes this, with lines of `name:r,g,b::`.
        rows = [line.split(":") for line in listed_names(path) if ":" in line and not line.startswith("#")]
        pairs = (("".join(row[1:2]) or _voc_colour(index), row[0]) for index, row in enumerate(rows))
        return legend_of(pairs, path, renames)
    if path := nearest(homes, "_classes.csv"):  # Roboflow writes this.
        return legend_of(read_records(path, "Pixel Value", "Class"), path, renames)
    if path := nearest(homes, *NAME_LISTS):
        return legend_of(enumerate(listed_names(path)), path, renames)
    return None


def _voc_colour(index: int) -> list[int]:
    """Pascal VOC deals the bits of a class number out to red, green and blue, from the top bit down."""
    return [sum((index >> 3 * bit + channel & 1) << 7 - bit for bit in range(3)) for channel in range(3)]


def outline_legend(declared: Sequence[str], used: dict[str, Path], folder: Path, renames: Renames) -> Legend:
    """Build the legend of an outline format, keeping the order of the `declared` classes.

    `used` maps each label that occurs to a file that has it, for error messages.
    """
    files = {renames.applied(label): path for label, path in sorted(used.items())}
    for name, path in files.items():
        check_class_name(name, path)
    names: dict[str, str] = {}
    for name in (*map(renames.applied, declared), *files):
        # A leaf class without any leaf would make every photo's severity 100 %.
        if name not in (*BACKGROUNDS, IGNORE, "") and (name != "leaf" or name in files):
            names.setdefault(class_key(name), name)
    if not names.keys() - {"leaf"}:
        names["lesion"] = "lesion"
    return replace(legend_of(enumerate(names.values(), 1), folder), renames=renames)
