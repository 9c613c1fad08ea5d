"""`general` on real scans, against their references, and on the inputs that it once got wrong."""

import cv2
import numpy as np
import pandas as pd
import pytest

import leafgauge
from leafgauge.photos.decode import read_photo
from leafgauge.photos.drawn import draw_leaf
from leafgauge.scoring.agreement import agreement


def measured(shared_data, name):
    folder = shared_data / "scans" / name
    known = pd.read_csv(folder / "reference.csv", index_col="photo")
    return leafgauge.measure(folder / "images").to_pandas().set_index("photo").loc[known.index], known


@pytest.mark.parametrize(
    ("name", "column", "least"),
    [
        ("soybean", "severity_pct", 0.97),
        ("rice", "severity_pct", 0.97),
        ("septoria", "severity_pct", 0.9),
        ("eaten", "eaten_pct", 0.97),
    ],
)
def test_scans_agree_with_their_references(shared_data, name, column, least):
    found, known = measured(shared_data, name)
    assert found.leaves.tolist() == known.leaves.tolist()
    assert agreement(known[column].tolist(), found[column].tolist()).ccc > least


def test_cereal_leaves_from_edge_to_edge_are_counted_and_whole(shared_data):
    found, known = measured(shared_data, "cereal-rust")
    assert found.leaves.tolist() == known.leaves.tolist()
    assert found.leaf_px.tolist() == pytest.approx(known.leaf_px.tolist(), rel=0.04)


def test_a_turned_or_mirrored_photo_reads_the_same(shared_data):
    photos = [read_photo(path) for path in sorted((shared_data / "tomato/val/images").iterdir())[::10]]
    severities = [
        [row.severity_pct for row in leafgauge.measure([np.ascontiguousarray(turn(one)) for one in photos])]
        for turn in (np.asarray, np.fliplr, np.rot90)
    ]
    assert np.ptp(severities, axis=0).mean() < 0.15


def test_stickers_and_dirt_get_no_row():
    rng = np.random.default_rng(0)
    leaf, class_map = draw_leaf(rng, disease="early_blight")
    photo = np.full((256, 640, 3), 235, np.uint8)
    photo[:, :256][class_map > 0] = leaf[class_map > 0]
    cv2.circle(photo, (350, 80), 35, (40, 170, 70), -1)
    cv2.circle(photo, (460, 80), 35, (220, 40, 40), -1)
    for x, y in rng.normal((480, 200), 20, (60, 2)).astype(int).tolist():
        cv2.circle(photo, (x, y), int(rng.integers(1, 3)), (140, 95, 50), -1)
    row = leafgauge.measure(photo)[0]
    assert (row.leaves, row.leaf_px) == (1, pytest.approx(np.count_nonzero(class_map), rel=0.03))
