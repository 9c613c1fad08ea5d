"""`classes.json`: what the values in a set's masks mean."""

import json
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError

CLASS_FILE = "classes.json"
MAX_CLASSES = 256  # class maps are 8-bit
MAX_VALUE = 65535
COLOUR = 1 << 24  # a value with this bit stands for the RGB colour in its lower bits

EXAMPLE = '{"0": "background", "1": "leaf", "2": "rust"}'
BACKGROUNDS = {"background": "background", "unlabelled": "unlabelled", "unlabeled": "unlabelled"}
# As a disease, each would share a `<class>_pct` column or a diagnosis with something else.
_RESERVED = {"severity", "cover", "plant", "plant_cover", "healthy", "no_leaf"}


@dataclass(frozen=True)
class Legend:
    """The classes in our order, and the value that stands for each in the user's masks."""

    classes: Classes
    values: tuple[int, ...]
    path: Path

    @property
    def has_colours(self) -> bool:
        return max(self.values) >= COLOUR


def colour_value(red: int, green: int, blue: int) -> int:
    """A grey is its level, so that it means the same in a grey mask and in a colour mask."""
    return red if red == green == blue else COLOUR | red << 16 | green << 8 | blue


def value_text(value: int) -> str:
    return f"#{value ^ COLOUR:06x}" if value >= COLOUR else str(value)


def class_key(name: str) -> str:
    """Names with one key are one class: `Early blight` is `early_blight`."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).casefold()).strip("_")


def read_json(path: Path, **options: Any) -> Any:
    try:
        return json.loads(path.read_bytes(), **options)
    except (ValueError, RecursionError) as error:
        raise LeafgaugeError(f"{path} is not valid JSON in UTF-8: {error}.") from None


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise LeafgaugeError(f"{path} is not text in UTF-8. Save it as that.") from None


def read_legend(path: Path) -> Legend:
    # Pairs rather than a dict, which would hide a value that is listed twice.
    content = read_json(path, object_pairs_hook=tuple)
    if isinstance(content, list):
        content = tuple(enumerate(content))
    if not isinstance(content, tuple):
        raise LeafgaugeError(f"{path} should name each value in the masks, as in {EXAMPLE}.")
    return legend_of(content, path)


def legend_of(pairs: tuple[tuple[Any, Any], ...], path: Path) -> Legend:
    names = _names_by_value(pairs, path)
    backgrounds = [value for value, name in names.items() if class_key(name) in BACKGROUNDS]
    leaves = [value for value, name in names.items() if class_key(name) == "leaf"]
    diseases = [value for value in names if value not in (*backgrounds, *leaves)]
    if max(names, default=0) < COLOUR:  # colours have no order but the one they are listed in
        diseases.sort()
    if len(backgrounds) > 1:
        raise LeafgaugeError(f"{path} has both 'background' and 'unlabelled'. Keep one of them.")
    if not backgrounds and 0 in names:
        raise LeafgaugeError(
            f"{path} calls class 0 {names[0]!r} and has no background. "
            "Name it 'background', or 'unlabelled' if leaves are not marked."
        )
    if not diseases:
        raise LeafgaugeError(f"{path} names no kind of lesion. Add one, as in {EXAMPLE}.")
    if 1 + len(leaves) + len(diseases) > MAX_CLASSES:
        raise LeafgaugeError(f"{path} has {len(names)} classes; the most is {MAX_CLASSES}.")

    unnamed = "background" if leaves else "unlabelled"
    background = BACKGROUNDS[class_key(names[backgrounds[0]])] if backgrounds else unnamed
    ordered = (background, *["leaf"] * len(leaves), *(names[value] for value in diseases))
    return Legend(Classes(ordered), (*(backgrounds or [0]), *leaves, *diseases), path)


def _names_by_value(pairs: tuple[tuple[Any, Any], ...], path: Path) -> dict[int, str]:
    names: dict[int, str] = {}
    seen: dict[str, str] = {}
    for first, second in pairs:
        is_reversed = type(second) is int or _value(first) is None  # {"leaf": 1} is common
        value, name = (_value(second), first) if is_reversed else (_value(first), second)
        if value is None or not isinstance(name, str):
            raise LeafgaugeError(
                f"{path}: entry {first!r:.60} should pair a whole number or a colour with a name, "
                f"as in {EXAMPLE}."
            )
        name, key = " ".join(name.split()), class_key(name)
        if MAX_VALUE < value < COLOUR:
            raise LeafgaugeError(f"{path} lists the value {value}; a mask holds at most {MAX_VALUE}.")
        if not key or not name.isprintable():
            raise LeafgaugeError(f"{path}: the name of class {value}, {name!r}, is empty or not printable.")
        if key in _RESERVED:
            raise LeafgaugeError(
                f"{path}: {name!r} can't name a kind of lesion, since the results use that word. "
                "Rename it; healthy tissue is 'leaf'."
            )
        if value in names:
            raise LeafgaugeError(
                f"{path} lists the value {value_text(value)} twice: as {names[value]!r} and {name!r}."
            )
        if key in seen:
            raise LeafgaugeError(f"{path} has two classes of one name: {seen[key]!r} and {name!r}.")
        names[value] = seen[key] = name
    return names


def _value(given: Any) -> int | None:
    """From `2`, `"2"`, `"#ff0000"`, `"255,0,0"` or `[255, 0, 0]`."""
    text = re.sub(r"[\s()[\]]", "", str(given))
    if re.fullmatch("[0-9]{1,5}", text) and not isinstance(given, list):
        return int(text)
    if re.fullmatch("#[0-9a-fA-F]{6}", text):
        return colour_value(*bytes.fromhex(text[1:]))
    if re.fullmatch("[0-9]{1,3}(,[0-9]{1,3}){2}", text) and max(rgb := [*map(int, text.split(","))]) < 256:
        return colour_value(*rgb)
    return None
