"""CPU time of decoding and of measuring, without a model; and the peak memory of both on a large scan.

python benchmarks/measuring_speed.py [--scan-megapixels 216]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from timing import run

from leafgauge.core.classes import Classes
from leafgauge.core.prediction import Prediction
from leafgauge.measuring.options import MeasuringOptions
from leafgauge.measuring.photo import measure_photo
from leafgauge.photos.decode import Photo, open_photo

LEAF, CANOPY = Classes(("background", "leaf", "lesion")), Classes(("unlabelled", "lesion"))
COLOURS = np.array([(240, 240, 240), (60, 130, 50), (150, 90, 30)], np.uint8)


def spotted_leaf(width, height, lesions):
    class_map = np.zeros((height, width), np.uint8)
    cv2.ellipse(class_map, (width // 2, height // 2), (width * 9 // 20, height * 9 // 20), 0, 0, 360, 1, -1)
    side = int(lesions**0.5 + 0.999)
    for number in range(lesions):
        x, y = 0.2 + 0.6 * np.array(divmod(number, side)) / side
        cv2.circle(class_map, (int(x * width), int(y * height)), min(8, height // (6 * side)), 2, -1)
    return class_map


def measure(photo, class_map, classes):
    return measure_photo("a", photo, Prediction(class_map, class_map), classes, MeasuringOptions(dpi=600))


def cpu_ms(work, *arguments):
    times = []
    for _ in range(5):
        started = time.process_time()
        work(*arguments)
        times.append(time.process_time() - started)
    return 1000 * min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scan-megapixels", type=float, default=216)
    parser.add_argument("--only-file", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    if arguments.only_file:
        photo = open_photo(arguments.only_file)
        measure(photo, spotted_leaf(*photo.pixels.shape[1::-1], 5000), LEAF)
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "photo.jpg")
        for title, size, lesions, classes in (
            ("256 px leaf, 10 lesions", (256, 256), 10, LEAF),
            ("13 MP leaf, 100 lesions", (4160, 3120), 100, LEAF),
            ("13 MP leaf, 5,000 lesions", (4160, 3120), 5000, LEAF),
            ("24 MP canopy, 1,000 lesions", (6000, 4000), 1000, CANOPY),
        ):
            class_map = spotted_leaf(*size, lesions)
            photo = Photo(COLOURS[class_map])
            cv2.imwrite(path, photo.pixels[..., ::-1])
            marked = class_map if classes.has_leaf else class_map // 2
            decoding, measuring = cpu_ms(open_photo, path), cpu_ms(measure, photo, marked, classes)
            print(f"{title}: decoding {decoding:.2f} ms, measuring {measuring:.2f} ms")
        height = int((arguments.scan_megapixels * 1e6 / 1.5) ** 0.5)
        cv2.imwrite(path, COLOURS[spotted_leaf(height * 3 // 2, height, 5000)])
        timed = run([sys.executable, __file__, "--only-file", path])
        print(f"{arguments.scan_megapixels:g} MP scan: {timed.seconds:.1f} s, {timed.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
