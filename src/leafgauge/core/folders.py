"""Output folders, in which a command writes over and deletes only what it wrote itself."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_json

MARKER_PREFIX = ".leafgauge-"
_LOCK_FILE = ".leafgauge.lock"


def claim_folder(folder: Path, marker: str, owned: Collection[str], *, clear: bool = False) -> None:
    """Make `folder` if need be, and reserve the paths `owned` below it, or raise LeafgaugeError.

    `marker` names the command ("evaluate"). `owned` lists every file and subfolder that the run may
    write, with forward slashes. The list is kept in the hidden file `.leafgauge-<marker>`, written here
    before anything else, so a run that is killed can be repeated. A path that exists and that no earlier
    run of this command listed is someone else's: then nothing is touched. Other files may lie beside ours.

    `clear` deletes the files that earlier runs listed, and their listed subfolders once these are empty.
    """
    _make_folder(folder)
    earlier = check_free(folder, marker, owned)
    if clear:
        _delete(folder, earlier)
        earlier = {name for name in earlier if os.path.lexists(f"{folder}/{name}")}
    write_json(folder / f"{MARKER_PREFIX}{marker}", sorted(earlier.union(owned)))


def check_free(folder: Path, marker: str, owned: Collection[str]) -> set[str]:
    """Raise if `claim_folder` would, and change nothing. Returns what earlier runs listed."""
    present = [name for name in owned if os.path.lexists(f"{folder}/{name}")]
    # The marker is read after the files are listed, since a concurrent run writes it before them.
    earlier = claimed_paths(folder / f"{MARKER_PREFIX}{marker}")
    for name in present:
        if name not in earlier:
            raise foreign_file_error(folder / name)
    return earlier


def foreign_file_error(path: Path) -> LeafgaugeError:
    return LeafgaugeError(
        f"{path} exists and was not written by this command. Move it, or choose another output folder."
    )


@contextmanager
def sole_writer(folder: Path, wait_s: float = 0) -> Iterator[None]:
    """Refuse a folder that another run is writing to. The lock ends with the process, however that ends."""
    from filelock import FileLock, Timeout

    _make_folder(folder)
    lock = FileLock(folder / _LOCK_FILE)
    try:
        lock.acquire(wait_s)
    except Timeout:
        raise LeafgaugeError(f"Another run is writing to {folder}. Wait, or choose another folder.") from None
    except (OSError, NotImplementedError):
        pass  # Some network drives have no locks.
    try:
        yield
    finally:
        lock.release()


def claimed_paths(record: Path) -> set[str]:
    """Return the paths that a marker file lists. A missing or damaged one lists nothing."""
    try:
        names = json.loads(record.read_bytes())
        return {name for name in names if not PurePath(name).anchor and ".." not in PurePath(name).parts}
    except (OSError, ValueError, TypeError):
        return set()


def _make_folder(folder: Path) -> None:
    if os.path.lexists(folder) and not folder.is_dir():
        raise LeafgaugeError(f"{folder} is a file, not a folder. Choose another output folder.")
    folder.mkdir(parents=True, exist_ok=True)


def _delete(folder: Path, names: set[str]) -> None:
    inside = folder.resolve()
    for name in sorted(names, reverse=True):  # A folder's content then comes before the folder.
        path = folder / name
        if not os.path.lexists(path) or not path.parent.resolve().is_relative_to(inside):
            continue
        if path.is_dir():
            with suppress(OSError):  # It still holds a file of the user's.
                path.rmdir()
        else:
            path.unlink()
