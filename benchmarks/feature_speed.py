"""The features that have no benchmark of their own, through the command and through Python.

python benchmarks/feature_speed.py
"""

import json
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from timing import run

from leafgauge.photos.drawn import draw_leaf


def write_set(folder, count, side):
    rng = np.random.default_rng(0)
    drawings = [draw_leaf(rng, disease="early_blight") for _ in range(min(count, 30))]
    for kind in ("images", "masks"):
        (folder / kind).mkdir(parents=True)
    for number in range(count):
        photo, class_map = (np.roll(one, number // 30, 0) for one in drawings[number % 30])
        Image.fromarray(cv2.resize(photo, (side, side))).save(folder / "images" / f"{number}.jpg")
        mask = cv2.resize(np.minimum(class_map, 2), (side, side), interpolation=cv2.INTER_NEAREST)
        Image.fromarray(mask).save(folder / "masks" / f"{number}.png", compress_level=1)
    (folder / "classes.json").write_text(json.dumps({0: "background", 1: "leaf", 2: "lesion"}))


def write_scan(path, zoom):
    rng = np.random.default_rng(0)
    rows = [np.hstack([draw_leaf(rng, disease="early_blight")[0] for _ in range(3)]) for _ in range(4)]
    Image.fromarray(cv2.resize(np.vstack(rows), None, fx=zoom, fy=zoom)).save(path)


def write_pustules(path):
    photo = np.full((3000, 4200, 3), 250, np.uint8)
    photo[1200:1600, 80:4120] = (70, 130, 55)
    for row, column in np.ndindex(23, 220):
        cv2.circle(photo, (130 + 18 * column, 1213 + 17 * row), 5, (170, 85, 25), -1)
    Image.fromarray(photo).save(path, quality=95)


def cases(work):
    """A label, the command with its first argument, and its options."""
    write_set(work / "small", 300, 256)
    write_set(work / "phone", 12, 3600)
    write_scan(work / "scan-35MP.jpg", 6.7)
    write_scan(work / "scan-216MP.jpg", 16.6)
    write_pustules(work / "5000-pustules.jpg")
    for name in ("phone/images", "scan-35MP.jpg", "scan-216MP.jpg", "5000-pustules.jpg"):
        yield f"measure {name}", "measure", work / name, {}
    for name in ("small", "phone"):
        yield f"evaluate {name}", "evaluate", work / name, {}
        yield f"train {name}, 20 steps", "train", work / name, {"steps": 20}
    results = work / "results"
    run([sys.executable, "-m", "leafgauge", "measure", work / "small" / "images", "-o", results])
    yield "diagrams small", "diagrams", results, {}


def main():
    print(f"{'':<32}{'command':>18}{'Python':>18}")
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        for number, (label, name, path, options) in enumerate(cases(work)):
            flags = [part for key, value in options.items() for part in (f"--{key}", value)]
            call = f"import leafgauge, sys; leafgauge.{name}(sys.argv[1], out=sys.argv[2], **{options})"
            timings = (
                run([sys.executable, "-m", "leafgauge", name, path, "-o", work / f"c{number}", *flags]),
                run([sys.executable, "-c", call, path, work / f"p{number}"]),
            )
            print(
                f"{label:<32}", *(f"{one.seconds:7.1f} s{one.peak_mb:6.0f} MB" for one in timings), flush=True
            )


if __name__ == "__main__":
    main()
