"""How long `teach` takes, and how much slower a taught model measures.

python benchmarks/teach_speed.py DATA
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from teach_accuracy import dabbed
from timing import run

from leafgauge.labels.dataset import read_dataset

LEAFGAUGE = [sys.executable, "-m", "leafgauge"]


def stroked_set(source, folder):
    """Three of a labelled set's photos, with 30 dabs on each."""
    dataset = read_dataset(source)
    diseased = (
        one for one in dataset.train if np.mean(one.class_map() >= dataset.classes.first_disease) > 0.002
    )
    values = range(dataset.classes.has_leaf, len(dataset.classes.names))
    for part in ("images", "masks"):
        (folder / part).mkdir(parents=True)
    shutil.copy(source / "classes.json", folder)
    for number, photo in zip(range(3), diseased, strict=False):
        shutil.copy(photo.photo_path, folder / "images" / f"{number}.jpg")
        marks = dabbed(photo.class_map(), values, 15, np.random.default_rng(number))
        Image.fromarray(marks).save(folder / "masks" / f"{number}.png")
    return [folder]


def measuring_seconds(photos, model, out):
    command = [*LEAFGAUGE, "measure", photos, "-o", out, "--model", model, "--no-overlays"]
    times = []
    for _ in range(3):
        shutil.rmtree(out, ignore_errors=True)
        times.append(run(command).seconds)
    return min(times)


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("data", type=Path)
data = parser.parse_args().data
soybean = data / "scans" / "soybean"
swatches = [f"--swatch={path.stem}={path}" for path in (soybean / "swatches").iterdir()]
with tempfile.TemporaryDirectory() as name:
    work = Path(name)
    cases = {
        "small photos, dabs": (
            "general",
            stroked_set(data / "potato", work / "a"),
            data / "potato/train/images",
        ),
        "0.5 MP, dabs": ("general", stroked_set(data / "coffee", work / "b"), data / "coffee/train/images"),
        "17 MP scans, swatches": (
            "general",
            [data / "scans/cereal-rust/images", *swatches],
            data / "scans/cereal-rust/images",
        ),
        "two kinds of spot, dabs": (
            "general",
            stroked_set(data / "scans/barley", work / "c"),
            data / "scans/barley/images",
        ),
        "13 MP stands, dabs": (
            "wheat-rust",
            stroked_set(data / "wheat-fhb", work / "d"),
            data / "wheat-field",
        ),
    }
    print("| photos | teach, s | measure, s | taught, s | slower by |\n|---|---|---|---|---|")
    for number, (case, (base, examples, photos)) in enumerate(cases.items()):
        model = work / f"model-{number}"
        teaching = run([*LEAFGAUGE, "teach", *examples, "-o", model, "--from", base]).seconds
        before, after = (measuring_seconds(photos, one, work / "out") for one in (base, model))
        print(
            f"| {case} | {teaching:.1f} | {before:.1f} | {after:.1f} | {after / before - 1:.0%} |", flush=True
        )
