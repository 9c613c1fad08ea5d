"""What benchmarks/accuracy.py doesn't show of the bundled leaf models: other crops, scales and layouts.

python recipes/check.py DATA [MODEL...]
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from sets import UNLABELLED

import leafgauge
from leafgauge.labels.dataset import read_dataset
from leafgauge.photos.decode import read_photo

ENLARGED_PX = 3072
SHEET_COLUMNS, SHEET_ROWS = 4, 3
WHITE = (250, 250, 250)


def table(photos, model, name="photos", **options):
    return leafgauge.measure(photos, model=model, **options).to_pandas(name)


def unfamiliar(data, crop, model):
    for folder in (
        f"{'field' if crop == 'general' else crop}/val/images",
        "unlabelled/tomato__target_spot",
        "wheat-classes/val",
    ):
        rows = table(data / folder, model)
        flagged, leafless = rows["flags"].fillna("").str.contains("unfamiliar"), rows["status"] == "no_leaf"
        print(f"  {folder}: {flagged.sum()} unfamiliar and {leafless.sum()} no_leaf of {len(rows)}")


def enlarged(samples, model):
    zoom = ENLARGED_PX / max(samples[0].photo.shape)
    alone = table([sample.photo for sample in samples], model)["severity_pct"]
    large = [
        table(cv2.resize(sample.photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC), model)[
            "severity_pct"
        ][0]
        for sample in samples
    ]
    print(f"    enlarged to {ENLARGED_PX} px: {(alone - large).abs().mean():.2f} points apart")


def backgrounds(samples, data, model):
    stand = read_photo(min((data / "wheat-field").iterdir()))  # No model has seen this stand.
    height, width = cut_out(samples[0], WHITE).shape[:2]
    grounds = {
        "white": WHITE,
        "black": (15, 15, 15),
        "skin": (215, 160, 130),
        "soil": cv2.resize(stand[-900:, :900], (width, height)),
        "foliage": cv2.resize(stand[1400:2300, 900:1800], (width, height)),
    }
    alone = table([sample.photo for sample in samples], model)["severity_pct"]
    for name, ground in grounds.items():
        rows = table([cut_out(sample, ground) for sample in samples], model)
        area = np.abs(rows["leaf_px"].fillna(0) / [np.count_nonzero(one.class_map) for one in samples] - 1)
        gaps = (rows["severity_pct"] - alone).abs()
        print(
            f"    on {name}: severity moves {gaps.mean():.2f} points, at most {gaps.max():.0f};",
            f"area off by {area.mean():.1%}",
        )


def sheets(samples, model):
    count, errors, areas, found = SHEET_COLUMNS * SHEET_ROWS, [], [], 0
    for first in range(0, len(samples) - count + 1, count):
        cells = [cut_out(sample, WHITE) for sample in samples[first : first + count]]
        sheet = np.vstack(
            [np.hstack(cells[at : at + SHEET_COLUMNS]) for at in range(0, count, SHEET_COLUMNS)]
        )
        for leaf in leafgauge.measure(sheet, model=model).leaves:
            place = leaf.y // cells[0].shape[0] * SHEET_COLUMNS + leaf.x // cells[0].shape[1]
            truth = samples[first + int(place)].class_map
            errors.append(abs(leaf.severity_pct - 100 * (truth > 1).sum() / (truth > 0).sum()))
            areas.append(abs(leaf.leaf_px / (truth > 0).sum() - 1))
            found += 1
    print(f"    {count} to a sheet: {found} rows for {len(samples) // count * count} leaves,", end=" ")
    print(f"{np.mean(errors):.2f} points from the labels, areas off by {max(areas):.1%} at most")


def touching(samples, model):
    """Count the leaves found in pairs that were slid together until they overlap a little."""
    counts = Counter()
    for upper, lower in zip(samples[::2], samples[1::2], strict=False):
        height, over = len(upper.photo), np.pad(upper.class_map > 0, ((0, len(upper.photo)), (0, 0)))
        leaf = lower.class_map > 0
        shift = next(y for y in range(height, -1, -2) if over[y : y + height][leaf].mean() > 0.002 or y < 2)
        photo = np.full((2 * height, *upper.photo.shape[1:]), 250, np.uint8)
        photo[over], photo[shift : shift + height][leaf] = upper.photo[upper.class_map > 0], lower.photo[leaf]
        counts[leafgauge.measure(photo[: shift + height], model=model)[0].leaves] += 1
    print(f"    touching pairs: {counts.pop(2, 0)} gave two leaves; else {dict(counts)}")


def cut_out(sample, ground):
    margin = ((16, 16), (16, 16), (0, 0))
    return np.where(
        np.pad(sample.class_map[..., None], margin) > 0, np.pad(sample.photo, margin), np.uint8(ground)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="*", default=["general", *UNLABELLED])
    arguments = parser.parse_args()
    for name in arguments.models:
        data, model = arguments.data, leafgauge.load_model(name)
        print(model.name)
        unfamiliar(data, model.name, model)
        for crop in [model.name] if model.name in UNLABELLED else UNLABELLED:
            photos = read_dataset(data / crop).val
            samples = [photo.load() for photo in photos[:: max(1, len(photos) // 60)][:72]]
            print(f"  {len(samples)} {crop} leaves")
            enlarged(samples[::3], model)
            backgrounds(samples[::2], data, model)
            sheets(samples, model)
            touching(samples, model)
