"""What `leafgauge evaluate` can't show of the bundled canopy models: false alarms, and other scales.

python recipes/check_canopy.py DATA [FOLDER_OF_MODELS]
"""

import sys
from pathlib import Path

import cv2
import look_alikes
import numpy as np
from held_out import is_held_out

import leafgauge
from leafgauge.inference.stands.canopy import shows_detached_leaves
from leafgauge.photos.decode import read_photo

FOUND_PCT = 1.0
PITCH = 600  # Pasted crops are cut to this height, in pixels.
# These are indices into the sorted validation photos, picked from contact sheets.
UNSEEN = {
    "hands": {"field": (51, 58, 62, 63), "leaflets": (58, 59)},
    "soil and straw": {"field": (0, 2, 3), "leaflets": (0, 7, 12, 15, 29, 33, 36, 40)},
}
# A photo that is pasted into the stand gets this side, about that of a hand in front of the camera.
HELD_SIDE = 1500
FLARES = 6
DETACHED = ("scans/*/images", "coffee/val/images", "tomato/val/images")
ON_THE_PLANT = (
    "wheat-field",
    "wheat-fhb/*/images",
    "wheat-classes/val/*",
    "rice/val/images",
    "soy-rust/val/images",
)


def cover_pct(model, photo):
    return 100 * np.mean(model.predict(photo).class_map > 0)


def enlarged(photo, zoom):
    return cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)


def found_in_stand(model, stand, crops, zoom):
    """Return the share of the crops whose rust is found when they are pasted six to a photo."""
    found = []
    for first in range(0, len(crops), 6):
        photo, places = stand.copy(), []
        for number, crop in enumerate(crops[first : first + 6]):
            crop = enlarged(crop, zoom)[:PITCH]
            y = 300 + number * (PITCH + 100)
            places.append(np.s_[y : y + len(crop), 400 : 400 + crop.shape[1]])
            photo[places[-1]] = crop
        class_map = model.predict(photo).class_map
        found += [100 * np.mean(class_map[place] > 0) >= FOUND_PCT for place in places]
    return np.mean(found)


def with_pasted(stand, photo):
    stand, photo = stand.copy(), enlarged(photo, HELD_SIDE / max(photo.shape))
    stand[: len(photo), : photo.shape[1]] = photo
    return stand


def check_look_alikes(model, data, stand):
    """Print the cover found in photos that have no rust, and were not trained on."""

    def report(name, photos):
        covers = [cover_pct(model, photo) for photo in photos]
        print(f"{name}, {len(covers)} photos: mean cover {np.mean(covers):.3f} %, most {max(covers):.3f} %")

    for name, places in UNSEEN.items():
        photos = list(look_alikes.picked(data, places, "val"))
        report(name, photos)
        report(f"{name} pasted into the stand", (with_pasted(stand, photo) for photo in photos))
    rngs = map(np.random.default_rng, range(FLARES))
    report("the stand with drawn flare", (look_alikes.flared(stand, rng) for rng in rngs))
    report("leafless scenes", map(read_photo, filter(is_held_out, (data / "unlabelled/no_leaf").iterdir())))
    report("ripening wheat", map(read_photo, (data / "wheat-fhb/val/images").iterdir()))


def count_detached(data):
    for folders in (*DETACHED, *ON_THE_PLANT):
        flagged = [shows_detached_leaves(read_photo(path)) for path in data.glob(f"{folders}/*")]
        print(f"{folders}: {sum(flagged)} of {len(flagged)} flagged detached_leaves")


def compare_enlarged(model, photos):
    alone, large = (
        np.array([cover_pct(model, enlarged(photo, zoom)) for photo in photos]) for zoom in (1, 4)
    )
    changes = np.abs(large / np.maximum(alone, 1e-9) - 1)[alone > 0]
    print(f"{model.name}, enlarged 4x: cover {large.sum() / alone.sum() - 1:+.1%} in all;", end=" ")
    print(f"{np.sum(changes <= 0.1)} of {len(changes)} photos within a tenth")


if __name__ == "__main__":
    data = Path(sys.argv[1])
    models = {
        name: leafgauge.load_model(Path(sys.argv[2], name) if sys.argv[2:] else name)
        for name in ("wheat-rust", "rice", "soy-rust")
    }
    wheat, crops = models["wheat-rust"], {}
    for folder in ("yellow_rust", "brown_rust", "healthy"):
        crops[folder] = [
            read_photo(path) for path in sorted((data / "wheat-classes/val" / folder).glob("*.jpg"))
        ]
        found = sum(cover_pct(wheat, crop) >= FOUND_PCT for crop in crops[folder])
        print(f"{folder}: {found} of {len(crops[folder])} crops at {FOUND_PCT} % cover or more")
    stands = [read_photo(path) for path in sorted((data / "wheat-field").iterdir())]
    print("rust-free stands, the first unseen:", [f"{cover_pct(wheat, stand):.3f} %" for stand in stands])
    check_look_alikes(wheat, data, stands[0])
    for zoom in (1, 2, 3):
        share = found_in_stand(wheat, stands[0], crops["yellow_rust"], zoom)
        print(f"yellow rust pasted at {zoom}x: {share:.0%} found")
    compare_enlarged(wheat, crops["yellow_rust"])
    for name in ("rice", "soy-rust"):
        paths = sorted((data / name / "val/images").iterdir())
        compare_enlarged(models[name], [read_photo(path) for path in paths[:: 1 + len(paths) // 50]])
    count_detached(data)
