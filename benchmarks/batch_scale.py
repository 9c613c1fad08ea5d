"""How `leafgauge measure` grows with the number of photos, and what a large results folder costs to use.

    pip install ".[bench]"
    python benchmarks/batch_scale.py [--count 1000] [--long-side 256]

It measures COUNT drawn leaves and ten times as many, repeats the larger run, and corrects one of its photos.
"""

import argparse
import contextlib
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from measure_speed import DISTINCT_DRAWINGS, originals, write_photos

from leafgauge.batch.update import apply_corrections
from leafgauge.results.corrections import Corrections
from leafgauge.results.stored import StoredRun

PER_FOLDER = 1000


def link_photos(drawn, folder, count):
    for number, photo in zip(range(count), itertools.cycle(sorted(drawn.iterdir())), strict=False):
        (below := folder / f"plot{number // PER_FOLDER}").mkdir(parents=True, exist_ok=True)
        os.link(photo, below / f"{number:06}.jpg")


def report_run(label, command):
    started, own_mb, all_mb = time.perf_counter(), 0, 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            sizes = [one.memory_info().rss / 1e6 for one in (process, *process.children())]
            own_mb, all_mb = max(own_mb, sizes[0]), max(all_mb, sum(sizes))
        time.sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    seconds = time.perf_counter() - started
    print(f"{label:<30}{seconds:8.2f} s{own_mb:7.0f} MB, with its workers{all_mb:6.0f} MB")
    return seconds, all_mb


def report_call(label, call):
    started, cpu = time.perf_counter(), time.process_time()
    call()
    print(f"{label:<30}{time.perf_counter() - started:8.2f} s{time.process_time() - cpu:7.2f} s of CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--long-side", type=int, default=256)
    parser.add_argument("--model", default="tomato")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work, figures = Path(temporary), []
        write_photos(work / "drawn", originals(None), DISTINCT_DRAWINGS, options.long_side)
        for count in (options.count, 10 * options.count):
            link_photos(work / "drawn", photos := work / f"photos{count}", count)
            out = work / f"out{count}"
            command = [
                sys.executable,
                "-m",
                "leafgauge",
                "measure",
                photos,
                "-o",
                out,
                "--model",
                options.model,
            ]
            figures.append(report_run(f"{count:,} photos", command))
        time_ratio, memory_ratio = (large / small for small, large in zip(*figures, strict=True))
        print(f"Ten times the photos take {time_ratio:.1f}x the time and {memory_ratio:.2f}x the memory.")
        report_run("the same command again", command)

        run = StoredRun(out)
        report_call("list the photos", run.photos)
        name = next(row.photo for row in run.photos() if row.lesion_px)
        Corrections(out).save(
            name, run.masks(name).class_map.clip(max=1), run.classes, run.source(name).read()
        )
        report_call("apply one correction", lambda: apply_corrections(out))


if __name__ == "__main__":
    main()
