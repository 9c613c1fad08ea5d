"""Helpers for tests of whole runs."""

import os
import time

from painted import painted_leaf, save_photo, snapshot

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
