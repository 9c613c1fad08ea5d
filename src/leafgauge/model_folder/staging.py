"""Replacing the model in a folder, so that the earlier one outlives any failure to write the new one."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from leafgauge.model_folder.config import CONFIG_FILE

_STAGED = ".leafgauge-next-model"


@contextmanager
def replacing_model(folder: Path, earlier_files: Iterable[str]) -> Iterator[Path]:
    """Yield a folder to write to. If the block succeeds, its files replace `earlier_files` in `folder`.

    The caller must be the folder's sole writer.
    """
    staged = folder / _STAGED
    shutil.rmtree(staged, ignore_errors=True)  # A killed run may have left it.
    staged.mkdir(parents=True)
    try:
        yield staged
    except BaseException:
        shutil.rmtree(staged, ignore_errors=True)
        raise
    # The config goes first and comes back last, so a mix of two models never passes for a model.
    for name in (CONFIG_FILE, *earlier_files):
        (folder / name).unlink(missing_ok=True)
    for path in sorted(staged.iterdir(), key=lambda path: path.name == CONFIG_FILE):
        path.replace(folder / path.name)
    staged.rmdir()
