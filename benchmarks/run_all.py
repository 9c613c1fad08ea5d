"""Every benchmark of speed, one after another. It takes a quarter of an hour on two otherwise idle cores.

python benchmarks/run_all.py [DATA] [--plantcv PYTHON]

DATA holds the real photos that docs/figures.md names. Without it, drawn leaves stand in, and the benchmarks
of scans and of teaching are left out. PYTHON is that of an environment with PlantCV, the peer for scans.
"""

import argparse
import subprocess
import sys
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("data", type=Path, nargs="?")
parser.add_argument("--plantcv", type=Path)
options = parser.parse_args()
data, peer = options.data, ["--plantcv", options.plantcv] if options.plantcv else []
leaves, stands = (["--photos", data / name] if data else [] for name in ("unlabelled", "wheat-field"))
commands = [
    ["measure_speed.py", *leaves],
    ["measure_speed.py", *stands, "--model", "wheat-rust", "--count", "24", "--long-side", "4864", "--rdm"],
    *([f"{name}_speed.py"] for name in ("feature", "measuring", "convert", "trial", "review", "trial_page")),
    ["batch_scale.py"],
]
if data:
    commands += [["scan_speed.py", data / "scans/cereal-rust/images", *peer], ["teach_speed.py", data]]
failed = False
for script, *arguments in commands:
    print(f"\n== {script}", flush=True)
    failed |= subprocess.call([sys.executable, Path(__file__).with_name(script), *arguments]) != 0
sys.exit(failed)
