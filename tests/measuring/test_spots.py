import cv2
import numpy as np
import pytest

from leafgauge.measuring.regions import find_regions
from leafgauge.measuring.spots import spots_in


def spots_of(marked):
    return [spot for region in find_regions(marked) for spot in spots_in(region)]


@pytest.mark.parametrize("seed", range(30))
def test_a_chain_of_touching_spots_is_counted_and_keeps_every_pixel(seed):
    rng, marked = np.random.default_rng(seed), np.zeros((300, 300), np.uint8)
    radius, count, angle = rng.integers(4, 12), rng.integers(1, 6), rng.uniform(0, 2 * np.pi)
    centre = np.array([150.0, 150.0])
    for _ in range(count):
        cv2.circle(marked, centre.round().astype(int).tolist(), int(radius), 1, -1)
        angle += rng.uniform(-0.6, 0.6)
        centre += 1.85 * radius * np.array([np.cos(angle), np.sin(angle)])
    spots, covered = spots_of(marked), np.zeros_like(marked)
    for spot in spots:
        spot.crop(covered)[:] += spot.mask()
    assert len(spots) == count
    assert np.array_equal(covered, marked)


def test_streaks_rings_and_ragged_blotches_stay_whole():
    marked = np.zeros((200, 400), np.uint8)
    cv2.ellipse(marked, (50, 30), (30, 5), 20, 0, 360, 1, -1)
    cv2.circle(marked, (50, 120), 30, 1, 8)
    cv2.polylines(marked, [np.array([(120, 20), (150, 90), (190, 30)])], False, 1, 9)
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    radii = 50 + np.random.default_rng(0).uniform(-12, 12, 60)
    cv2.fillPoly(
        marked, [np.int32(np.column_stack([300 + radii * np.cos(angles), 100 + radii * np.sin(angles)]))], 1
    )
    assert len(spots_of(marked)) == len(find_regions(marked)) == 4
