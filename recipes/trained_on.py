"""List the looks of each bundled model's training photos, by which `evaluate` recognises them.

    python recipes/trained_on.py DATA NAME...

Each list goes into the bundled model's folder, and has the real photos that its sets are made of.
"""

import argparse
from functools import cache
from pathlib import Path

from general_set import NEVER_SEEN
from held_out import TRAINED_SCANS, is_held_out, split_scans
from look_alikes import HANDS, SOIL
from sets import UNLABELLED

from leafgauge.evaluation.trained_on import look_code, write_list
from leafgauge.labels.checks.duplicates import coarse_detail
from leafgauge.model_folder.config import LOOKS_FILE
from leafgauge.photos.decode import read_photo

MODELS = Path(__file__).parents[1] / "src/leafgauge/models"


def training_photos(data, name):
    sets, unlabelled = [name], list(UNLABELLED.get(name, ()))
    if name in ("general", "wheat-rust"):
        yield from sorted((data / "wheat-field").iterdir())[1:]
    if name == "general":
        sets = ["tomato", "potato", "coffee", "soy-rust", "field", "leaflets"]
        unlabelled = [path.name for path in (data / "unlabelled").iterdir() if path.name != NEVER_SEEN]
        yield from (path for scans in TRAINED_SCANS for path in split_scans(data / "scans" / scans)[0])
    if name == "wheat-rust":
        sets, unlabelled = ["wheat-fhb"], ["no_leaf"]
        yield from data.glob("wheat-classes/train/*/*.jpg")
        for folder, places in (*HANDS.items(), *SOIL.items()):
            paths = sorted((data / folder / "train/images").iterdir())
            yield from (paths[place] for place in places)
    for folder in sets:
        yield from (data / folder / "train/images").iterdir()
    for folder in unlabelled:
        yield from (path for path in (data / "unlabelled" / folder).glob("*.jpg") if not is_held_out(path))


@cache
def look(path):
    return look_code(coarse_detail(read_photo(path)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="+", choices=sorted(path.name for path in MODELS.iterdir()))
    arguments = parser.parse_args()
    for name in arguments.names:
        write_list(MODELS / name / LOOKS_FILE, map(look, training_photos(arguments.data, name)))
