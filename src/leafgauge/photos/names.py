"""Names for photos that are valid text and stay distinct as files on any disk."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import PurePosixPath

# Python keeps the bytes of a file name that are not UTF-8 as lone surrogates.
_UNWRITABLE = re.compile("[\r\ud800-\udfff]")


def as_text(name: str) -> str:
    """Show what a UTF-8 table can't hold as %XX."""
    return _UNWRITABLE.sub(lambda match: f"%{ord(match[0]) & 0xFF:02X}", name)


def on_disk(name: str) -> str:
    """Equal for two names that macOS or Windows would store as one file."""
    return unicodedata.normalize("NFD", name).casefold()


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts leaf2 before leaf10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def made_distinct(names: Sequence[str]) -> list[str]:
    """Number the later of two names that clash: a.jpg, A (2).jpg."""
    taken = {on_disk(name) for name in names}
    last_number: dict[str, int] = {}
    distinct = []
    for name in names:
        key = on_disk(name)
        number = last_number.get(key, 0) + 1
        if number > 1:
            path = PurePosixPath(name)
            while on_disk(name := str(path.with_stem(f"{path.stem} ({number})"))) in taken:
                number += 1
            taken.add(on_disk(name))
        last_number[key] = number
        distinct.append(name)
    return distinct
