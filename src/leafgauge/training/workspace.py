"""The output folder of a run: whether to start, resume or refuse."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_json
from leafgauge.core.folders import claim_folder, sole_writer
from leafgauge.inference.config import CONFIG_FILE
from leafgauge.labels.dataset import Dataset
from leafgauge.training.checkpoint import CHECKPOINT_FILE

_REQUEST_FILE = "checkpoint.json"


def files_digest(paths: Iterable[Path]) -> str:
    """Changes with the files' names or sizes, and not when their folder moves."""
    listing = sorted((path.name, path.stat().st_size) for path in paths)
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def dataset_digest(dataset: Dataset) -> str:
    return f"{files_digest(dataset.files())} {len(dataset.val)} {dataset.classes.names}"


def check_apart(folder: Path, dataset: Dataset) -> None:
    """A model's own pictures must never be taken for labelled photos or masks."""
    for inputs in dataset.folders():
        if folder.resolve().is_relative_to(inputs.resolve()):
            raise LeafgaugeError(
                f"{folder} lies among the labelled files in {inputs}. Choose another folder."
            )


def check_workspace(folder: Path, request: dict[str, Any], *, overwrite: bool) -> bool:
    """Whether `folder` holds an unfinished run of the same `request`. Refuses to lose any other work."""
    if (folder / CHECKPOINT_FILE).is_file() and (folder / _REQUEST_FILE).is_file():
        earlier = json.loads((folder / _REQUEST_FILE).read_bytes())
        changed = [
            name for name, value in json.loads(json.dumps(request)).items() if earlier.get(name) != value
        ]
        if not changed:
            return True
        if not overwrite:
            raise LeafgaugeError(
                f"{folder} holds an unfinished run with other {', '.join(changed)}. Repeat its command to "
                "resume it, choose another folder, or add --overwrite."
            )
    if (folder / CONFIG_FILE).exists() and not overwrite:
        raise LeafgaugeError(f"{folder} already holds a model. Choose another folder, or add --overwrite.")
    return False


@contextmanager
def workspace(
    folder: Path, request: dict[str, Any], outputs: Collection[str], *, resumes: bool
) -> Iterator[None]:
    """Hold `folder` for a run. The checkpoint goes only once the run has written all its `outputs`."""
    with sole_writer(folder):
        claim_folder(folder, "train", [*outputs, CHECKPOINT_FILE, _REQUEST_FILE])
        if not resumes:
            (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
            write_json(folder / _REQUEST_FILE, request)
        yield
        (folder / CHECKPOINT_FILE).unlink()
        (folder / _REQUEST_FILE).unlink()
