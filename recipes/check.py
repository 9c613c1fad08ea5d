"""What `leafgauge evaluate` can't show of the bundled models: held-out diagnoses, and other scales.

python recipes/check.py DATA
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from sets import UNLABELLED, is_held_out

import leafgauge
from leafgauge.labels.dataset import read_dataset

ENLARGED_PX = 3072
SHEET_COLUMNS, SHEET_ROWS = 4, 3
VERDICTS = {"leaf": "healthy", "background": "no_leaf"}


def diagnoses(data, crop, model):
    for folder, name in UNLABELLED[crop].items():
        held_out = [photo for photo in (data / "unlabelled" / folder).iterdir() if is_held_out(photo)]
        table = leafgauge.measure(held_out, model=model).to_pandas()
        said = Counter(table["disease"].fillna(table["grade"]).fillna(table["status"]))
        right = said.pop(VERDICTS.get(name, name), 0)
        print(f"  {folder}: {right} of {len(held_out)} right; else {dict(said)}")


def severities(photos, model):
    return np.array([leafgauge.measure(one, model=model).to_pandas()["severity_pct"][0] for one in photos])


def scales(data, crop, model):
    samples = [photo.load() for photo in read_dataset(data / crop).val]
    alone = severities((sample.photo for sample in samples), model)
    zoom = ENLARGED_PX / max(samples[0].photo.shape)
    large = (cv2.resize(s.photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC) for s in samples)
    print(
        f"  enlarged to {ENLARGED_PX} px: {np.abs(severities(large, model) - alone).mean():.2f} points apart"
    )

    count, gaps, found = SHEET_COLUMNS * SHEET_ROWS, [], []
    for first in range(0, len(samples) - count + 1, count):
        cells = [on_white(sample) for sample in samples[first : first + count]]
        sheet = np.vstack(
            [np.hstack(cells[at : at + SHEET_COLUMNS]) for at in range(0, count, SHEET_COLUMNS)]
        )
        leaves = leafgauge.measure(sheet, model=model).to_pandas("leaves")
        cell = leaves["y"] // cells[0].shape[0] * SHEET_COLUMNS + leaves["x"] // cells[0].shape[1]
        gaps += list(np.abs(leaves["severity_pct"] - alone[first + cell.astype(int)]))
        found.append(len(leaves))
    print(f"  cut out, {count} to a white sheet: {sum(found)} of {count * len(found)} leaves found,")
    print(f"    {np.mean(gaps):.2f} points apart on average and {max(gaps):.0f} at most")


def on_white(sample):
    photo = np.where(sample.class_map[..., None] > 0, sample.photo, np.uint8(250))
    return np.pad(photo, ((16, 16), (16, 16), (0, 0)), constant_values=250)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("crops", nargs="*", default=list(UNLABELLED))
    arguments = parser.parse_args()
    for crop in arguments.crops:
        print(crop)
        for check in (diagnoses, scales):
            check(arguments.data, crop, leafgauge.load_model(crop))
