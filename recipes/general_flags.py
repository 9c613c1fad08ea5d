"""The limits from which `general` flags a leaf, set on photos that it was not trained on."""

import csv

import numpy as np
from held_out import TRAINED_SCANS, split_scans

from leafgauge.labels.dataset import read_dataset
from leafgauge.photos.decode import read_photo

RIGHT_POINTS = 3
# This share of the leaves that are measured within RIGHT_POINTS is still flagged as unsure.
UNSURE_SHARE = 0.12
UNFAMILIAR_SHARE = 0.01  # This share of all the photos is flagged as unfamiliar.


def known_photos(data):
    """Yield each held-out photo's path, with its severity, or NaN if that is unknown."""
    for name in ("tomato", "potato", "coffee"):
        for one in read_dataset(data / name).val:
            yield one.photo_path, severity_pct(one.class_map())
    for name in ("field", "leaflets"):
        yield from ((path, np.nan) for path in sorted((data / name / "val" / "images").iterdir()))
    for name in TRAINED_SCANS:
        table = data / "scans" / name / "reference.csv"
        rows = csv.DictReader(table.read_text().splitlines()) if table.exists() else ()
        known = {row["photo"]: float(row.get("severity_pct", "nan")) for row in rows}
        yield from ((path, known.get(path.name, np.nan)) for path in split_scans(table.parent)[1])


def severity_pct(class_map):
    return 100 * np.mean(class_map[class_map > 0] > 1)


def flag_limits(data, model):
    rows = []
    for path, true_pct in known_photos(data):
        if (found := model.predict(read_photo(path))).doubt is not None:
            rows.append((abs(severity_pct(found.class_map) - true_pct), found.doubt, found.strangeness))
    errors, doubts, strangeness = np.array(rows).T
    return {
        "unsure": round(float(np.quantile(doubts[errors <= RIGHT_POINTS], 1 - UNSURE_SHARE)), 5),
        "unfamiliar": round(float(np.quantile(strangeness, 1 - UNFAMILIAR_SHARE)), 5),
    }
