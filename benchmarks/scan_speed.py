"""The whole `leafgauge measure` command against a PlantCV threshold script, on real scans and the same cores.

python benchmarks/scan_speed.py SCANS --plantcv PYTHON

PYTHON is that of another environment, with `pip install plantcv`.
"""

import argparse
import itertools
import shutil
import sys
import tempfile
from pathlib import Path

from timing import run

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("scans", type=Path)
parser.add_argument("--plantcv", type=Path, help="without it, only leafgauge is timed")
parser.add_argument("--count", type=int, default=20, help="the scans are repeated up to this")
options = parser.parse_args()
with tempfile.TemporaryDirectory() as name:
    (scans := Path(name, "scans")).mkdir()
    for number, path in zip(range(options.count), itertools.cycle(sorted(options.scans.iterdir()))):
        shutil.copy(path, scans / f"{number}{path.suffix}")
    if options.plantcv:
        peer = run([options.plantcv, Path(__file__).with_name("plantcv_peer.py"), scans])
        print(f"{'PlantCV':<24}{float(peer.output):6.2f} scans/s{peer.peak_mb:7.0f} MB")
    for flags in (["--no-overlays"], []):
        timed = run(
            [
                sys.executable,
                "-m",
                "leafgauge",
                "measure",
                scans,
                "-o",
                Path(name, f"out{len(flags)}"),
                *flags,
            ]
        )
        label = " ".join(["measure", *flags])
        print(f"{label:<24}{options.count / timed.seconds:6.2f} scans/s{timed.peak_mb:7.0f} MB")
