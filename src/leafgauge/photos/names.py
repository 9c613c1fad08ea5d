"""Names for photos that are valid text and stay distinct as files on any disk."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np

# Python keeps the bytes of a file name that are not UTF-8 as lone surrogates.
_UNWRITABLE = re.compile("[\r\ud800-\udfff]")
_NUMBER = re.compile("0*([0-9]+)")


def as_text(name: str) -> str:
    """Replace the characters that a UTF-8 table can't hold with %XX."""
    return _UNWRITABLE.sub(lambda match: f"%{ord(match[0]) & 0xFF:02X}", name)


def on_disk(name: str) -> str:
    """Return a key that is equal for two names that macOS or Windows would store as one file."""
    return unicodedata.normalize("NFD", name).casefold()


def natural_order(name: str) -> str:
    """Return a sort key that puts leaf2 before leaf10. It is one string, to save memory in huge folders."""
    ranked = _NUMBER.sub(lambda number: f"\0{chr(len(number[1]))}{number[1]}", name.casefold())
    return f"{ranked}\0\0{name}"


def may_clash(names: Sequence[str]) -> bool:
    """Whether any two names might be one file on some disk. Only hashes are compared, to save memory."""
    hashes = np.sort(np.fromiter((hash(on_disk(name)) for name in names), np.int64, len(names)))
    return bool((hashes[1:] == hashes[:-1]).any())


def made_distinct(names: Sequence[str]) -> list[str]:
    """Number the later of two names that clash: a.jpg, A (2).jpg."""
    if not may_clash(names):
        return list(names)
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
