"""This computer's folders, for choosing one on the page. A browser's own dialog never tells a path."""

import os
import string
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote_from_bytes, unquote_to_bytes

from leafgauge.core.errors import LeafgaugeError
from leafgauge.photos.file_types import is_picture
from leafgauge.photos.find import SYSTEM_FOLDERS
from leafgauge.photos.names import as_text, natural_order
from leafgauge.results.folder import RUN_FILE

_MOST_FOLDERS = 2000


def for_page(folder: Path) -> dict[str, str]:
    """`id` is what the page sends back. It is quoted, since a folder's name need not be valid text."""
    return {
        "id": quote_from_bytes(os.fsencode(folder)),
        "name": as_text(folder.name or str(folder)),
        "path": as_text(str(folder)),
    }


def from_page(folder_id: str) -> Path:
    """Find the folder that the page names. A path pasted in quotes, or with `~`, works too."""
    typed = os.fsdecode(unquote_to_bytes(folder_id))
    for text in (typed, typed.strip().strip("\"'")):
        folder = Path(os.path.expanduser(text))  # noqa: PTH111, which never raises for an unknown user
        if folder.is_absolute() and os.path.isdir(folder):  # noqa: PTH112, nor this for a bad name
            return Path(os.path.normpath(folder))
    raise LeafgaugeError(f"There is no folder {typed}. Check its spelling, and that its drive is plugged in.")


def described(folder: Path) -> dict[str, Any]:
    with os.scandir(folder) as found:
        entries = [entry for entry in found if entry.name[0] != "." and entry.name not in SYSTEM_FOLDERS]
    below = sorted((entry.name for entry in entries if os.path.isdir(entry)), key=natural_order)  # noqa: PTH112
    return for_page(folder) | {
        "parent": None if folder.parent == folder else for_page(folder.parent),
        "folders": [for_page(folder / name) for name in below[:_MOST_FOLDERS]],
        "more_folders": max(0, len(below) - _MOST_FOLDERS),
        "photos": sum(is_picture(entry.name, entry.path) for entry in entries),
        "is_project": any(entry.name == RUN_FILE for entry in entries),
        "places": list(map(for_page, _places())),
    }


def _places() -> list[Path]:
    """The user's usual folders, and where drives and memory cards appear."""
    home = Path.home()
    usual = [home, *(home / name for name in ("Desktop", "Documents", "Pictures", "Downloads"))]
    if sys.platform == "win32":
        drives = [Path(f"{letter}:\\") for letter in string.ascii_uppercase]
    else:
        drives = [Path("/Volumes"), Path("/media"), Path("/run/media"), Path("/mnt")]
    return [place for place in usual + drives if os.path.isdir(place)]  # noqa: PTH112
