"""`leafgauge trial` on a million leaves in 10,000 plots, which must take under 10 s and 1 GB.

python benchmarks/trial_speed.py [--plots 10000] [--leaves-per-photo 5]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import run

DATES = ("2026-05-04", "2026-05-11", "2026-05-18", "2026-05-25")
LEAVES_PER_DATE, REPLICATES, BLOCK_SIZE = 25, 4, 10
SHARED = "leaf_px,lesion_px,severity_pct,disease,grade,flags,code,review,lesion_pct"


def write_trial(folder, plots, leaves_per_photo):
    """Four replicates of all varieties, in incomplete blocks of ten."""
    rng = np.random.default_rng(0)
    varieties = plots // REPLICATES
    variety = np.concatenate([rng.permutation(varieties) for _ in range(REPLICATES)])
    levels = rng.uniform(2, 15, varieties)[variety]
    book = [f"P{p:05},V{v},{p // BLOCK_SIZE},{p // 100 + 1},{p % 100 + 1}\n" for p, v in enumerate(variety)]
    (folder / "fieldbook.csv").write_text("plot,variety,block,row,column\n" + "".join(book))
    with (folder / "photos.csv").open("w") as photos, (folder / "leaves.csv").open("w") as leaves:
        photos.write(f"photo,status,message,width,height,leaves,cover_pct,taken,{SHARED}\n")
        leaves.write(f"photo,leaf,leaf_mm2,lesions,x,y,{SHARED}\n")
        for week, date in enumerate(DATES, 1):
            for plot, level in enumerate(levels):
                for number, value in enumerate(rng.gamma(4, level * week / 4, LEAVES_PER_DATE).clip(0, 100)):
                    photo, leaf = divmod(number, leaves_per_photo)
                    name = f"{date}/P{plot:05}_{photo}.jpg"
                    area = 100_000 + plot + number
                    shared = f"{area},{area * value / 100:.0f},{value:.3f},lesion,mild,,,,{value:.3f}\n"
                    leaves.write(f"{name},{leaf + 1},,12,512.345,384.123,{shared}")
                    if not leaf:
                        photos.write(f"{name},ok,,4000,3000,{leaves_per_photo},1.234,{date},{shared}")
    return len(variety)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plots", type=int, default=10_000)
    parser.add_argument("--leaves-per-photo", type=int, nargs="+", choices=(1, 5, 25), default=[5, 1])
    arguments = parser.parse_args()
    within = True
    for per_photo in arguments.leaves_per_photo:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            plots = write_trial(folder, arguments.plots, per_photo)
            options = ["--fieldbook", folder / "fieldbook.csv", "--by", "variety", "--block", "block"]
            timed = run(
                [sys.executable, "-m", "leafgauge", "trial", folder, *options, "-o", folder / "trial"]
            )
        within &= timed.seconds < 10 and timed.peak_mb < 1000
        print(
            f"{plots * len(DATES) * LEAVES_PER_DATE:,} leaves, {per_photo} a photo, in {plots:,} plots: "
            f"{timed.seconds:.1f} s, {timed.peak_mb:.0f} MB"
        )
    sys.exit(not within)


if __name__ == "__main__":
    main()
