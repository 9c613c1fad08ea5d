"""The classes that a model may have."""

from collections.abc import Sequence
from pathlib import PureWindowsPath

from leafgauge.core.classes import LEAF, Classes

_MAX_CLASSES = 256  # a class map holds bytes
_MAX_LENGTH = 200


def classes_problem(names: Sequence[str]) -> str | None:
    if not Classes(tuple(names)).diseases or len(names) > _MAX_CLASSES:
        return f"there must be a background, a disease, and at most {_MAX_CLASSES} classes"
    for index, name in enumerate(names):
        if problem := _name_problem(name):
            return f"the class name {name[:40]!r} {problem}"
        if name in names[:index] or (name == "leaf" and index != LEAF):
            return f"the class {name!r} comes twice, or in the wrong place"
    return None


def _name_problem(name: str) -> str | None:
    """Names such as `rust/blight` and `+ve` are honest ones, and every writer keeps them text."""
    if not name.strip() or len(name) > _MAX_LENGTH or any(letter < " " for letter in name):
        return "is empty, too long, or holds a control character"
    start, path = name.lstrip()[0], PureWindowsPath(name)  # which takes both kinds of slash
    if start == "=" or (start in "+-@" and set(name) & set("(!|")):
        return "is a spreadsheet formula"
    return "is a path" if path.root or ".." in path.parts else None
