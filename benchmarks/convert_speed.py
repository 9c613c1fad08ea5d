"""The whole `leafgauge convert` command to each format and back, and the check before training.

    python benchmarks/convert_speed.py [--count 1500] [--large 4] [--lesions 5000]

It draws small leaves, and 24 MP scans with many lesions. Run it on an otherwise idle machine.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from timing import run

CONVERT = [sys.executable, "-m", "leafgauge", "convert"]
CHECK = """
import sys
from leafgauge.labels.checks.data_check import check_dataset
from leafgauge.labels.dataset import read_dataset
dataset = read_dataset(sys.argv[1])
check_dataset(dataset, *dataset.split()).contact_sheet()
"""
COLOURS = np.array([(225, 225, 225), (60, 130, 50), (140, 90, 40)], np.uint8)


def write_set(folder, count, size_wh, lesions):
    rng = np.random.default_rng(0)
    for part in ("images", "masks"):
        (folder / part).mkdir(parents=True)
    (folder / "classes.json").write_text(json.dumps(["background", "leaf", "spot"]))
    for number in range(count):
        class_map = np.zeros(size_wh[::-1], np.uint8)
        centre, radii = rng.uniform(0.45, 0.55, 2) * size_wh, rng.uniform(0.3, 0.44, 2) * size_wh
        cv2.ellipse(class_map, (centre.tolist(), (2 * radii).tolist(), 0), 1, -1)
        for spot in centre + rng.uniform(-0.65, 0.65, (lesions, 2)) * radii:
            cv2.circle(class_map, spot.astype(int).tolist(), int(rng.integers(3, 10)), 2, -1)
        Image.fromarray(COLOURS[class_map]).save(folder / f"images/{number}.jpg", quality=90)
        Image.fromarray(class_map).save(folder / f"masks/{number}.png")
    return folder


def report(title, command, count):
    timed = run(command)
    print(
        f"  {title:<18}{timed.seconds:6.1f} s {count / timed.seconds:7.1f} photos/s {timed.peak_mb:5.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=1500, help="small photos")
    parser.add_argument("--large", type=int, default=4, help="large photos: 0, or 2 and more")
    parser.add_argument("--lesions", type=int, default=5000, help="on each large photo")
    options = parser.parse_args()
    sets = [(options.count, (256, 256), 12), (options.large, (6000, 4000), options.lesions)]
    for count, size_wh, lesions in (entry for entry in sets if entry[0]):
        print(f"{count} photos of {size_wh[0]} x {size_wh[1]} px, {lesions} lesions each")
        with tempfile.TemporaryDirectory() as scratch:
            data = write_set(Path(scratch, "set"), count, size_wh, lesions)
            report("check", [sys.executable, "-c", CHECK, data], count)
            for to in ("coco", "labelme", "yolo"):
                there = Path(scratch, to)
                report(f"masks to {to}", [*CONVERT, data, "--to", to, "-o", there], count)
                report(f"{to} to masks", [*CONVERT, there, "--to", "masks", "-o", f"{there}-masks"], count)


if __name__ == "__main__":
    main()
