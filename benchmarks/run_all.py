"""Every benchmark, one after another. It takes a quarter of an hour on two otherwise idle cores.

python benchmarks/run_all.py [--leaves FOLDER] [--stands FOLDER]

The folders hold leaf photos and field photos to time. Without them, drawn leaves stand in for both.
"""

import argparse
import subprocess
import sys
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--leaves", type=Path)
parser.add_argument("--stands", type=Path)
options = parser.parse_args()
leaves, stands = (["--photos", folder] if folder else [] for folder in (options.leaves, options.stands))
large = ["measure_speed.py", *stands, "--model", "wheat-rust", "--count", "24"]
commands = (
    ["measure_speed.py", *leaves],
    [*large, "--long-side", "4864", "--rdm"],
    [*large, "--long-side", "6532"],
    *([f"{name}_speed.py"] for name in ("feature", "measuring", "convert", "trial", "review", "trial_page")),
    ["batch_scale.py"],
)
failed = False
for script, *arguments in commands:
    print(f"\n== {script}", flush=True)
    failed |= subprocess.call([sys.executable, Path(__file__).with_name(script), *arguments]) != 0
sys.exit(failed)
