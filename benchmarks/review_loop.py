"""Does correcting a few photos help? A labelled set's true masks stand in for the user.

python benchmarks/review_loop.py DATA --model M [--photos 5 10 20] [--order doubtful random] [--seeds 0]

The training photos are measured, the first few in each order get their true masks as corrections, and
"Improve the model" runs on those. Each cell prints a row of a Markdown table, scored on DATA's val/.
"""

import argparse
import itertools
import random
import tempfile
from pathlib import Path

import leafgauge
from leafgauge.labels.dataset import read_dataset
from leafgauge.results.corrections import Corrections
from leafgauge.results.corrections.classes import from_stored
from leafgauge.review.learning.improve import improve
from leafgauge.review.learning.outcome import read_outcome
from leafgauge.review.viewer.gallery import doubtful_first


def print_row(cells, model, data):
    metrics = leafgauge.evaluate(data, model=model).metrics
    scores = [metrics[key] for key in ("lesion_iou", "leaf_iou", "severity_mae")]
    print(
        "|",
        " | ".join([*map(str, cells), *("" if s is None else f"{s:.3f}" for s in scores)]),
        "|",
        flush=True,
    )


def correct(out, photos, model):
    for photo in photos:
        pixels = photo.photo()
        predicted = model.predict(pixels).class_map
        # The user can paint only the model's classes.
        painted = from_stored(photo.class_map(), photo.legend.classes, model.classes, predicted)
        Corrections(out).save(photo.name, painted, model.classes, pixels)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", required=True, help="one that never saw this crop")
    parser.add_argument("--photos", type=int, nargs="+", default=[5, 10, 20])
    parser.add_argument("--order", nargs="+", choices=["doubtful", "random"], default=["doubtful", "random"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--minutes", type=float, default=3, help="for each cell, as on the page")
    parser.add_argument("--steps", type=int, help="for each cell, in place of --minutes")
    parser.add_argument("--pool", type=int, default=300, help="the most training photos to choose from")
    parser.add_argument(
        "--no-start", action="store_true", help="leave out the head and the starting model's row"
    )
    options = parser.parse_args()
    budget = {"steps": options.steps} if options.steps else {"minutes": options.minutes}

    data, model = read_dataset(options.data), leafgauge.load_model(options.model)
    if not data.val:
        parser.error(f"{options.data} has no val/ to score on")
    pool = random.Random(0).sample(data.train, min(options.pool, len(data.train)))
    rows = leafgauge.measure([photo.photo_path for photo in pool], model).photos
    photo_of = {row.photo: photo for row, photo in zip(rows, pool, strict=True)}
    if not options.no_start:
        print("| corrected | order | seed | the page says | lesion IoU | leaf IoU | severity error |")
        print("|---" * 7 + "|")
        print_row([0, "", "", ""], model, data)
    for count, order, seed in itertools.product(options.photos, options.order, options.seeds):
        ordered = doubtful_first(rows) if order == "doubtful" else random.Random(seed).sample(rows, len(rows))
        with tempfile.TemporaryDirectory() as out:
            correct(Path(out), [photo_of[row.photo] for row in ordered[:count]], model)
            folder = improve(Path(out), model.folder, seed=seed, **budget)
            print_row([count, order, seed, read_outcome(folder).verdict], folder, data)


if __name__ == "__main__":
    main()
