"""The speed peer for scans: colour thresholds in PlantCV, a process for each core. Prints photos a second.

python benchmarks/plantcv_peer.py FOLDER

Run it with a Python that has PlantCV, which needs its own OpenCV. Its start-up is left out.
"""

import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from plantcv import plantcv as pcv

SMALLEST_LEAF_PX = 20_000


def measure(path, out):
    """Saturation for the leaves, Lab's a for the lesions, a number for each leaf, and a PNG mask."""
    photo, _, _ = pcv.readimage(str(path))
    leaves = pcv.fill(pcv.threshold.binary(pcv.rgb2gray_hsv(photo, "s"), 60), SMALLEST_LEAF_PX)
    lesions = pcv.logical_and(leaves, pcv.threshold.binary(pcv.rgb2gray_lab(photo, "a"), 122))
    _, count = pcv.create_labels(leaves)
    pcv.print_image(leaves // 2 + lesions // 2, str(Path(out, f"{path.stem}.png")))
    return count


if __name__ == "__main__":
    paths = sorted(Path(sys.argv[1]).iterdir())
    with tempfile.TemporaryDirectory() as out, ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        started = time.perf_counter()
        counts = list(pool.map(partial(measure, out=out), paths))
        print(len(paths) / (time.perf_counter() - started))
    print(f"{sum(counts)} leaves", file=sys.stderr)
