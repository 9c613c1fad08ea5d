"""The output folder of a run: whether to start, resume or refuse."""

import hashlib
import json
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_json
from leafgauge.core.folders import MARKER_PREFIX, claim_folder, claimed_paths, sole_writer
from leafgauge.labels.dataset import Dataset
from leafgauge.model_folder.config import CONFIG_FILE
from leafgauge.training.loop.checkpoint import CHECKPOINT_FILE

# It lies within the run's folder, since the system's temporary folder may itself be in memory.
SCRATCH = ".leafgauge-scratch"
_REQUEST_FILE = "checkpoint.json"
_FORMAT = 1  # This is the version of the checkpoint's format.
_COMMAND = "train"


def files_digest(paths: Iterable[Path]) -> str:
    """Return a digest of the files' names and sizes, which stays the same when their folder moves."""
    listing = sorted((path.name, path.stat().st_size) for path in paths)
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def dataset_digest(dataset: Dataset) -> str:
    renamed = sorted(dataset.legend.renames.new_names.items()) or ""
    return f"{files_digest(dataset.files())} {len(dataset.val)} {dataset.classes.names}{renamed}"


def check_apart(folder: Path, dataset: Dataset) -> None:
    """Refuse an output folder among the labelled files, where its pictures would be read as data."""
    for inputs in dataset.folders():
        if folder.resolve().is_relative_to(inputs.resolve()):
            raise LeafgaugeError(
                f"{folder} lies among the labelled files in {inputs}. Choose another folder."
            )


def check_workspace(folder: Path, request: dict[str, Any], *, overwrite: bool) -> bool:
    """Return whether `folder` holds an unfinished run of the same `request`.

    Any other model or unfinished run there is an error, unless `overwrite` is set.
    """
    if (folder / CHECKPOINT_FILE).is_file() and (folder / _REQUEST_FILE).is_file():
        if not (obstacle := _obstacle(folder / _REQUEST_FILE, request)):
            return True
        if not overwrite:
            raise LeafgaugeError(
                f"{folder} holds an unfinished run {obstacle}, choose another folder, or add --overwrite."
            )
    if (folder / CONFIG_FILE).exists() and not overwrite:
        raise LeafgaugeError(f"{folder} already holds a model. Choose another folder, or add --overwrite.")
    return False


def _obstacle(path: Path, request: dict[str, Any]) -> str | None:
    """Say why the run that `path` describes can't be resumed for `request`, or return None if it can."""
    try:
        earlier = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        return f"whose {path.name} is damaged. Restore that file"
    if earlier.get("format", _FORMAT) != _FORMAT:
        return "of a newer leafgauge. Upgrade to resume it"
    asked = json.loads(json.dumps(request))
    # An upgrade may have added settings that the earlier run lacks.
    if isinstance(earlier.get("settings"), dict):
        earlier["settings"] = asked["settings"] | earlier["settings"]
    changed = [name for name, value in asked.items() if earlier.get(name) != value]
    return f"with other {', '.join(changed)}. Repeat its command to resume it" if changed else None


def scratch_folder(folder: Path) -> Path:
    """Make and return the folder for a run's temporary files, which `holding` deletes."""
    scratch = folder.resolve() / SCRATCH
    scratch.mkdir(parents=True, exist_ok=True)
    return scratch


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Keep other runs out of `folder`. A run that fails before it writes a file leaves no folder behind."""
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    locks: list[Path] = []
    try:
        with sole_writer(folder):
            locks = list(folder.glob(".*.lock")) if made else []
            shutil.rmtree(folder / SCRATCH, ignore_errors=True)  # A killed run may have left it.
            try:
                yield
            finally:
                shutil.rmtree(folder / SCRATCH, ignore_errors=True)
    finally:
        with suppress(OSError):
            if set(folder.iterdir()) <= set(locks):
                for lock in locks:
                    lock.unlink(missing_ok=True)
                for path in made:
                    path.rmdir()


def begin(folder: Path, request: dict[str, Any], outputs: Collection[str], *, resumes: bool) -> None:
    claim_folder(folder, _COMMAND, [*outputs, CHECKPOINT_FILE, _REQUEST_FILE])
    if not resumes:
        (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
        write_json(folder / _REQUEST_FILE, {"format": _FORMAT, **request})


def written_earlier(folder: Path) -> set[str]:
    return claimed_paths(folder / f"{MARKER_PREFIX}{_COMMAND}")


def end(folder: Path) -> None:
    """Delete the checkpoint. Call this only once the run has written all its outputs."""
    (folder / CHECKPOINT_FILE).unlink()
    (folder / _REQUEST_FILE).unlink()
