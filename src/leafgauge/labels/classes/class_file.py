"""`classes.json`: what the values in a set's masks mean."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from leafgauge.core.class_names import MAX_CLASSES, class_key, name_problem
from leafgauge.core.classes import UNMARKED, Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.classes.renames import BACKGROUNDS, IGNORE, Renames

CLASS_FILE = "classes.json"
MAX_VALUE = 65535
COLOUR = 1 << 24  # A value with this bit set stands for the RGB colour in its lower 24 bits.

EXAMPLE = '{"0": "background", "1": "leaf", "2": "rust"}'
# A disease with one of these names would clash with a `<class>_pct` column or a diagnosis in the results.
_RESERVED = {"severity", "cover", "plant", "plant_cover", "no_leaf"}


@dataclass(frozen=True)
class Legend:
    """The classes in our order, and the value that stands for each in the user's masks."""

    classes: Classes
    values: tuple[int, ...]
    path: Path
    # Further mask values, each with its class index or UNMARKED.
    further: dict[int, int] = field(default_factory=dict, hash=False)
    renames: Renames = field(default_factory=Renames, compare=False)
    # The user named the values, so even an implausible mask is read as they say.
    is_vouched_for: bool = False

    @property
    def indices(self) -> dict[int, int]:
        """Return the class index of every mask value that has a meaning."""
        return {value: index for index, value in enumerate(self.values)} | self.further

    @property
    def has_colours(self) -> bool:
        return max(self.values) >= COLOUR


def colour_value(red: int, green: int, blue: int) -> int:
    """Pack an RGB colour into one mask value.

    A grey becomes its level, so that it means the same in a grey mask and in a colour mask.
    """
    return red if red == green == blue else COLOUR | red << 16 | green << 8 | blue


def value_text(value: int) -> str:
    return f"#{value ^ COLOUR:06x}" if value >= COLOUR else str(value)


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


def read_legend(path: Path, renames: Renames | None = None) -> Legend:
    # The JSON is read as pairs, since a dict would hide a value that is listed twice.
    content = read_json(path, object_pairs_hook=tuple)
    if isinstance(content, list):
        content = tuple(enumerate(content))
    if not isinstance(content, tuple):
        raise LeafgaugeError(f"{path} should name each value in the masks, as in {EXAMPLE}.")
    return legend_of(content, path, renames)


def legend_of(pairs: Iterable[tuple[Any, Any]], path: Path, renames: Renames | None = None) -> Legend:
    """Build a legend from pairs of a mask value and a name. Values that share a name are one class."""
    renames = Renames() if renames is None else renames
    given = _names_by_value(pairs, path)
    given = dict.fromkeys(renamed_values(renames), "") | given
    names = {value: renames.applied(name, value_text(value)) for value, name in given.items()}
    # Numbers are sorted, while colours keep the order in which they are listed.
    in_order = sorted(names) if max(names, default=0) < COLOUR else names
    by_key: dict[str, list[int]] = {}
    for value in in_order:
        check_class_name(names[value], path)
        by_key.setdefault(class_key(names[value]), []).append(value)
    ignored, leaves = by_key.pop(IGNORE, []), by_key.pop("leaf", [])
    backgrounds = {name: by_key.pop(name) for name in BACKGROUNDS if name in by_key}
    if len(backgrounds) > 1:
        raise LeafgaugeError(
            f"{path} has both 'background' and 'unlabelled'. Keep one of them: give "
            f"--class unlabelled=background, or --class unlabelled={IGNORE} for pixels that are not marked."
        )
    if not backgrounds and 0 in names and "0" in renames:
        raise LeafgaugeError(
            f"--class makes 0 {names[0]!r}, which leaves no background. "
            "Name its value too, as in --class 255=background."
        )
    if not backgrounds and 0 in names:
        raise LeafgaugeError(
            f"{path} calls class 0 {given[0] or names[0]!r} and has no background. Name it 'background', or "
            "'unlabelled' if leaves are not marked, there or as in --class 0=background."
        )
    if not by_key:
        raise LeafgaugeError(f"{path} names no kind of lesion. Add one, as in {EXAMPLE}.")
    if 1 + bool(leaves) + len(by_key) > MAX_CLASSES - bool(ignored):
        raise LeafgaugeError(f"{path} has {len(names)} classes; the most is {MAX_CLASSES}.")

    groups = backgrounds or {"background" if leaves else "unlabelled": [0]}
    groups |= ({"leaf": leaves} if leaves else {}) | {names[values[0]]: values for values in by_key.values()}
    further = {value: index for index, values in enumerate(groups.values()) for value in values[1:]}
    further |= dict.fromkeys(ignored, UNMARKED)
    first_values = tuple(values[0] for values in groups.values())
    is_vouched_for = bool(renamed_values(renames))
    return Legend(Classes(tuple(groups)), first_values, path, further, renames, is_vouched_for)


def renamed_values(renames: Renames) -> list[int]:
    return [value for old in renames.new_names if (value := _value(old)) is not None]


def check_class_name(name: str, path: Path) -> None:
    if problem := name_problem(name):
        raise LeafgaugeError(f"{path}: the name of a class, {name!r}, {problem}.")
    if class_key(name) in _RESERVED:
        raise LeafgaugeError(
            f"{path}: {name!r} can't name a kind of lesion, since the results use that word. "
            f"Rename it, there or as in --class '{name}=leaf'."
        )


def _names_by_value(pairs: Iterable[tuple[Any, Any]], path: Path) -> dict[int, str]:
    names: dict[int, str] = {}
    for first, second in pairs:
        # Many files give the name first, as in {"leaf": 1}.
        is_reversed = type(second) is int or _value(first) is None
        value, name = (_value(second), first) if is_reversed else (_value(first), second)
        if value is None or not isinstance(name, str):
            raise LeafgaugeError(
                f"{path}: entry {first!r:.60} should pair a whole number or a colour with a name, "
                f"as in {EXAMPLE}."
            )
        if MAX_VALUE < value < COLOUR:
            raise LeafgaugeError(f"{path} lists the value {value}; a mask holds at most {MAX_VALUE}.")
        if class_key(names.setdefault(value, name)) != class_key(name):
            raise LeafgaugeError(
                f"{path} lists the value {value_text(value)} twice: as {names[value]!r} and {name!r}."
            )
    return names


def _value(given: Any) -> int | None:
    """Parse a mask value that is written as `2`, `"2"`, `"#ff0000"`, `"255,0,0"` or `[255, 0, 0]`."""
    text = re.sub(r"[\s()[\]]", "", str(given))
    if re.fullmatch("[0-9]{1,5}", text) and not isinstance(given, list):
        return int(text)
    if re.fullmatch("#[0-9a-fA-F]{6}", text):
        return colour_value(*bytes.fromhex(text[1:]))
    if re.fullmatch("[0-9]{1,3}(,[0-9]{1,3}){2}", text) and max(rgb := [*map(int, text.split(","))]) < 256:
        return colour_value(*rgb)
    return None
