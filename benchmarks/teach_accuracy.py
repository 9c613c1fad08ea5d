"""What teaching gains on real photos, as Markdown tables. The strokes are simulated from people's masks.

python benchmarks/teach_accuracy.py DATA [--only swatches dabs hands masks barley]
"""

import argparse
import csv
from functools import cache
from pathlib import Path

import cv2
import numpy as np

import leafgauge
from leafgauge.core.classes import LEAF, UNMARKED
from leafgauge.inference.taught.lesions import with_lesson
from leafgauge.labels.dataset import read_dataset
from leafgauge.photos.decode import read_photo
from leafgauge.scoring.agreement import agreement
from leafgauge.teaching.examples import Examples, Pixels
from leafgauge.teaching.learning import learn_lesson
from leafgauge.teaching.sources import seen_by, spread, swatch_examples

DRAWS = 5
model = cache(leafgauge.load_model)


@cache
def dataset(name):
    return read_dataset(DATA / name)


@cache
def scored(base, name):
    """The model's predictions, and the true class maps."""
    return [
        (seen_by(model(base), one.photo), one.class_map) for one in (p.load() for p in dataset(name).scored)
    ]


def class_map(seen, lesson):
    if lesson is None:
        return seen.prediction.class_map
    return with_lesson(seen.photo, seen.prediction, lesson, seen.config.class_table, seen.config).class_map


def lesion_iou(base, name, lesson=None):
    both = either = 0
    for seen, truth in scored(base, name):
        found = class_map(seen, lesson) >= model(base).classes.first_disease
        true = truth >= dataset(name).classes.first_disease
        both, either = both + np.count_nonzero(found & true), either + np.count_nonzero(found | true)
    return both / either


def names_of(name):
    classes = dataset(name).classes
    return ("background" if classes.has_leaf else "unlabelled", *classes.names[1:])


def dabbed(truth, values, dabs, rng, stray_px=0, radius=None):
    """Round dabs at random places of each class, which reach `stray_px` past its true outline."""
    marks = np.full(truth.shape, UNMARKED, np.uint8)
    reach = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * stray_px + 1,) * 2)
    for value in values:
        region, dab = (truth == value).view(np.uint8), np.zeros_like(marks)
        points = np.argwhere(region)[:, ::-1]
        for point in rng.choice(points, dabs) if len(points) else ():
            centre = point + rng.integers(-stray_px, stray_px + 1, 2)
            cv2.circle(dab, centre.tolist(), radius or max(2, round(truth.size**0.5 / 180)), 1, -1)
        marks[(dab & cv2.dilate(region, reach)) > 0] = value
    return marks


def diseased_photos(name, count, rng):
    photos, found = dataset(name).train, []
    for index in rng.permutation(len(photos)):
        if np.mean((sample := photos[index].load()).class_map >= dataset(name).classes.first_disease) > 0.002:
            found.append(sample)
        if len(found) == count:
            return found
    return None


def dab_lessons(base, name, dabs, photos=3, sides=(0, 1), stray_px=0):
    """From training photos, with half of the dabs on healthy tissue and half on lesions."""
    classes = dataset(name).classes
    names = (*names_of(name)[: classes.first_disease], "lesion")
    for draw in range(DRAWS):
        rng, examples = np.random.default_rng(draw), []
        for sample in diseased_photos(name, photos, rng):
            truth = np.minimum(sample.class_map, classes.first_disease)
            marks = dabbed(truth, [classes.has_leaf + side for side in sides], dabs // 2, rng, stray_px)
            examples.append(seen_by(model(base), sample.photo).examples(marks, names))
        yield learn_lesson(examples, model(base).classes, "labels")


def mean_and_range(values):
    return f"{np.mean(values):.3f} ({min(values):.2f} to {max(values):.2f})"


def dabs():
    yield "model, photos", "photos x dabs", "lesion IoU, taught", "colour alone"
    for base, name in (("tomato", "coffee"), ("rice", "soy-rust")):
        yield f"{base}, {name}", 0, f"{lesion_iou(base, name):.3f}", ""
        for photos, count in ((1, 10), (3, 4), (3, 10), (3, 30), (3, 100), (10, 10)):
            lessons = list(dab_lessons(base, name, count, photos))
            alone = [lesson.model_copy(update={"model_weight": 0}) for lesson in lessons]
            ious = (
                mean_and_range([lesion_iou(base, name, one) for one in some]) for some in (lessons, alone)
            )
            yield "", f"{photos} x {count}", *ious


def hands():
    ways = {
        "exact": {},
        "2 px astray": {"stray_px": 2},
        "only healthy": {"sides": [0]},
        "only lesion": {"sides": [1]},
    }
    yield "model, photos", "untaught", *ways
    for base, name in (("tomato", "coffee"), ("general", "coffee"), ("general", "potato")):
        lessons = (dab_lessons(base, name, 30, **way) for way in ways.values())
        ious = [np.mean([lesion_iou(base, name, one) for one in some]) for some in lessons]
        yield f"{base}, {name}", *(f"{iou:.3f}" for iou in (lesion_iou(base, name), *ious))


def masks():
    yield "model, photos", "untaught", "worst of 20 draws of five masks", "mean", "draws that changed it"
    pairs = [("general", "tomato"), ("general", "coffee"), ("general", "field"), ("tomato", "tomato")]
    for base, name in [*pairs, ("coffee", "coffee"), ("tomato", "coffee"), ("rice", "soy-rust")]:
        before, ious, photos = lesion_iou(base, name), [], dataset(name).train
        for draw in range(20):
            five = [
                photos[i].load() for i in np.random.default_rng(draw).choice(len(photos), 5, replace=False)
            ]
            examples = [
                seen_by(model(base), one.photo).examples(one.class_map, names_of(name)) for one in five
            ]
            lesson = learn_lesson(examples, model(base).classes, "labels")
            is_changed = lesson.lesion or lesson.not_leaf or lesson.also_leaf
            ious.append(lesion_iou(base, name, lesson) if is_changed else before)
        changed = sum(iou != before for iou in ious)
        yield f"{base}, {name}", *(f"{iou:.3f}" for iou in (before, min(ious), np.mean(ious))), changed


def barley():
    """Of the pixels that both call lesion, the share of each kind that gets the right name."""
    yield "taught on", "rust named rightly", "ramularia named rightly", "rust IoU", "ramularia IoU"
    leaves = scored("general", "scans/barley")
    for number, (seen, truth) in enumerate(leaves):
        figures, (other, its_truth) = [], leaves[1 - number]
        for draw in range(DRAWS):
            cores = truth * (cv2.morphologyEx(truth, cv2.MORPH_GRADIENT, np.ones((3, 3))) == 0)
            marks = dabbed(cores, (1, 2, 3), 15, np.random.default_rng(draw), radius=3)
            examples = [seen.examples(marks, names_of("scans/barley"))]
            found = class_map(other, learn_lesson(examples, model("general").classes, "labels"))
            named = [np.mean(found[(its_truth == kind) & (found > LEAF)] == kind) for kind in (2, 3)]
            ious = [np.mean((found == its_truth)[(its_truth == kind) | (found == kind)]) for kind in (2, 3)]
            figures.append(named + ious)
        yield f"leaf {number:02}", *(f"{figure:.2f}" for figure in np.mean(figures, 0))


def model_labelled_swatches(photos):
    """The colours well inside what `general` marks on five photos, as if someone had cut them out."""
    seen = [seen_by(model("general"), photos[index]) for index in spread(len(photos), 5)]
    for value, name in enumerate(("background", "leaf", "lesion")):
        inside = [cv2.erode(np.uint8(one.prediction.class_map == value), np.ones((3, 3))) > 0 for one in seen]
        colours = np.vstack([one.photo[mask] for one, mask in zip(seen, inside, strict=True)])
        yield Examples("swatch", {name: Pixels.of_colours(colours, is_tissue=value > 0).sample(3000)})


def swatches():
    yield "scans", "swatches", "model", "severity CCC, untaught", "taught", "colour alone"
    for name in ("soybean", "rice", "septoria"):
        folder = DATA / "scans" / name
        rows = list(csv.DictReader((folder / "reference.csv").read_text().splitlines()))
        photos = [read_photo(folder / "images" / row["photo"]) for row in rows]
        files = {path.stem: path for path in sorted(folder.glob("swatches/*"))}
        own = swatch_examples(files) or list(model_labelled_swatches(photos))
        for base in ("general", "tomato"):
            seen = [seen_by(model(base), photo) for photo in photos]
            examples = [*own, *(seen[index].examples() for index in spread(len(seen), 8))]
            lesson, cccs = learn_lesson(examples, model(base).classes, "swatches"), []
            for tried in (None, lesson, lesson.model_copy(update={"model_weight": 0})):
                maps = [class_map(one, tried) for one in seen]
                found = [100 * np.mean(one[one > 0] > LEAF) if one.any() else None for one in maps]
                ccc = agreement([float(row["severity_pct"]) for row in rows], found).ccc
                lost = f" ({found.count(None)} with no leaf)" if None in found else ""
                cccs.append(("" if ccc is None else f"{ccc:.3f}") + lost)
            yield name, "pliman's" if files else "model-labelled", base, *cccs


if __name__ == "__main__":
    parts = {part.__name__: part for part in (swatches, dabs, hands, masks, barley)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    DATA = options.data
    for part in options.only:
        print()
        for number, row in enumerate(parts[part]()):
            print("|", " | ".join(map(str, row)), "|", flush=True)
            if number == 0:
                print("|---" * len(row) + "|")
