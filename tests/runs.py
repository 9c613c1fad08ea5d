"""Helpers for tests of whole runs."""

import csv
import errno
import os
import time
from contextlib import contextmanager

import pytest
from painted import painted_leaf, read_rows, save_photo, snapshot

from leafgauge.results.corrections import Corrections
from leafgauge.results.stored import StoredRun


def published(folder):
    """Every file but the hidden ones."""
    return {name: content for name, content in snapshot(folder).items() if "/." not in f"/{name}"}


def save_photos(folder, count):
    for number in range(count):
        save_photo(folder / f"{number:02}.png", painted_leaf(8 + 2 * (number % 40), 2 + number % 2))
    return folder


def mask_stamps(out):
    """These change if a photo is measured again."""
    masks = (path for path in (out / "masks").rglob("*.png"))
    return {path.name.removesuffix(".png"): (path.stat().st_ino, path.stat().st_mtime_ns) for path in masks}


def wait_until(condition):
    for _ in range(12_000):
        if condition():
            return
        time.sleep(0.01)
    raise TimeoutError


def with_hook(folder, code):
    """An environment in which every Python process runs `code` before it opens a photo at `path`."""
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(
        "import os, sys, time\n"
        "def hook(event, arguments):\n"
        "    path = str(arguments[0]) if event == 'open' else ''\n"
        "    if f'photos{os.sep}' in path and path.endswith('.png'):\n"
        f"        {code}\n"
        "sys.addaudithook(hook)\n"
    )
    searched = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
    return os.environ | {"PYTHONPATH": os.pathsep.join(searched)}


def correct(out, name, photos=None):
    """Paint the upper half of a painted leaf's lesion healthy."""
    run = StoredRun(out, photos=photos)
    class_map = run.model_masks(name).class_map
    rows = (class_map > 1).any(axis=1).nonzero()[0]
    upper = class_map[: rows[len(rows) // 2]]
    upper[upper > 1] = 1
    Corrections(out).save(name, class_map, run.classes, run.source(name).read())
    return class_map


def interrupt(*_):
    raise KeyboardInterrupt


@contextmanager
def locked(path):
    """As on Windows while a spreadsheet has the file open: it can be read, but not moved or replaced."""

    def guarded(call):
        def refusing(*paths, **options):
            if str(path) in map(str, paths):
                raise PermissionError(errno.EACCES, "The file is being used by another process", str(path))
            return call(*paths, **options)

        return refusing

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "rename", "unlink"):
            patch.setattr(os, name, guarded(getattr(os, name)))
        yield


def add_to_table(out, photo, separator=",", encoding="utf-8", **cells):
    """Type into one photo's row of photos.csv, and save it as a spreadsheet would."""
    rows = [row | cells if row["photo"] == photo else row for row in read_rows(out / "photos.csv")]
    with (out / "photos.csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0] | cells), delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)
