"""The rules for class names that labels and models share, and those that only a model must meet."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import PureWindowsPath

from leafgauge.core.classes import LEAF, Classes

MAX_CLASSES = 256  # A class map has 8 bits.
_MAX_LENGTH = 200


def class_key(name: str) -> str:
    """Normalise a class name for comparison, so that `Early blight` and `early_blight` are one class."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).casefold()).strip("_.")


def name_problem(name: str) -> str | None:
    """Say why this text can't name any class, or return None if it can."""
    if not class_key(name) or not name.isprintable():
        return "is empty, or holds a control character or an invisible one"
    return None


def classes_problem(names: Sequence[str]) -> str | None:
    """Say why a model can't have these classes, in this order, or return None if it can."""
    if not Classes(tuple(names)).diseases or len(names) > MAX_CLASSES:
        return f"there must be a background, a disease, and at most {MAX_CLASSES} classes"
    for index, name in enumerate(names):
        if problem := name_problem(name) or _unsafe_name_problem(name):
            return f"the class name {name[:40]!r} {problem}"
        if name in names[:index] or (name == "leaf" and index != LEAF):
            return f"the class {name!r} comes twice, or in the wrong place"
    return None


def _unsafe_name_problem(name: str) -> str | None:
    """Catch names in an untrusted model that would act as a formula or a path.

    `rust/blight` and `+ve` pass.
    """
    if len(name) > _MAX_LENGTH:
        return "is too long"
    start, path = name.lstrip()[0], PureWindowsPath(name)  # This kind of path takes both slashes.
    if start == "=" or (start in "+-@" and set(name) & set("(!|")):
        return "is a spreadsheet formula"
    return "is a path" if path.root or ".." in path.parts else None
