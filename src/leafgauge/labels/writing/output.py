"""The output folder of a conversion, which must not overwrite the input or anyone's edits."""

import hashlib
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_text
from leafgauge.core.folders import MARKER_PREFIX, check_free, claim_folder, claimed_paths, sole_writer
from leafgauge.labels.dataset import Dataset
from leafgauge.labels.reading.layout import is_layout_name
from leafgauge.labels.reading.splits import UNFINISHED_FILE

_MARKER = "convert"
_FINISHED_FILE = ".finished-conversion"  # Like UNFINISHED_FILE, this holds a digest of the source's path.


@contextmanager
def conversion_folder(
    out: Path, dataset: Dataset, files: Collection[str], *, overwrite: bool
) -> Iterator[None]:
    """Lock `out` and reserve `files` in it. Until the block ends, the folder is marked as unfinished."""
    _check_apart(out, dataset)
    source = hashlib.sha256(os.fsencode(dataset.path.resolve())).hexdigest()
    folders = {name[:end] for name in files for end, letter in enumerate(name) if letter == "/"}
    with sole_writer(out):
        if not overwrite:
            _check_replaceable(out, source)
        check_free(out, _MARKER, [*folders, *files])
        write_text(out / UNFINISHED_FILE, source)
        (out / _FINISHED_FILE).unlink(missing_ok=True)
        claim_folder(out, _MARKER, [*folders, *files], clear=True)
        yield
        write_text(out / _FINISHED_FILE, source)
        (out / UNFINISHED_FILE).unlink()


def _check_apart(out: Path, dataset: Dataset) -> None:
    real = out.resolve()
    # Links are followed, since the set's files may be links into an earlier conversion.
    inputs = [dataset.path, *dataset.folders(), *filter(Path.is_symlink, dataset.files())]
    if clash := next((path for path in inputs if path.resolve().is_relative_to(real)), None):
        raise LeafgaugeError(f"{out} holds the input {clash}. Choose a folder of its own for the output.")
    if clash := next((path for path in dataset.folders() if real.is_relative_to(path.resolve())), None):
        raise LeafgaugeError(f"{out} lies among the labelled files in {clash}. Choose another folder.")
    if real.is_relative_to(dataset.path.resolve()) and is_layout_name(real.name):
        raise LeafgaugeError(f"{out} would be taken for a part of {dataset.path}. Choose another name.")


def _check_replaceable(out: Path, source: str) -> None:
    """Refuse to replace an earlier conversion if it is of another set, or was edited afterwards."""
    earlier = [out / name for name in sorted(claimed_paths(out / f"{MARKER_PREFIX}{_MARKER}"))]
    earlier = [path for path in earlier if path.is_file()]
    record = next((out / name for name in (UNFINISHED_FILE, _FINISHED_FILE) if (out / name).exists()), None)
    if not earlier:
        return
    advice = "Choose another output folder, or replace it with --overwrite."
    if record is None or record.read_bytes() != source.encode():
        raise LeafgaugeError(f"{out} holds the conversion of another set. {advice}")
    if record.name == _FINISHED_FILE:
        finished = record.stat().st_mtime_ns
        if edited := next((path for path in earlier if path.stat().st_mtime_ns > finished), None):
            raise LeafgaugeError(f"{edited} was changed after it was converted. {advice}")
