import tracemalloc

import numpy as np
import pytest
from spotted_sets import RUSTS, painted, spotted

from leafgauge.inference.stands import two_stage
from leafgauge.inference.stands.tile_grid import cut, grid_shape, in_groups, paste
from leafgauge.inference.views import Viewer
from leafgauge.model_folder.config import ModelConfig, Scale, Thresholds


def predict(photo, zoom=None, tile=64, sureness=1.0, logit=9, threshold=0.5):
    """With graphs that go by colour. Also returns the size of each group that was segmented."""
    groups = []

    def classify(tiles, _):
        red = tiles[..., 0].max((1, 2))
        verdict = np.eye(3)[np.select([red > 200, red > 100], [1, 2], 0)]
        return {"classes": sureness * verdict + (1 - sureness) * verdict[:, [0, 2, 1]]}

    def segment(tiles, _):
        groups.append(len(tiles))
        return {"masks": np.where(tiles[..., 0] > 100, logit, -9).astype(np.float32)}

    config = ModelConfig(
        method="rdm",
        kind="canopy",
        output="tiles",
        classes=dict(enumerate(RUSTS.names)),
        scale=Scale(photo_px=128**2, framing_px=(128**2, 160**2)),
        thresholds=Thresholds(lesion=threshold, unsure=0.01),
        settings={"tile": tile, "group_size": 12},
    )
    return two_stage.predict(
        Viewer(photo, {"tile_classes": classify, "tile_masks": segment}, config, False), zoom
    ), groups


@pytest.mark.parametrize(("shape", "whole", "padded"), [((4000, 6016), 442, 486), ((3456, 4608), 300, 336)])
def test_the_papers_tiles_and_a_row_and_column_for_the_borders(shape, whole, padded):
    rows, columns = grid_shape(shape, 224)
    assert ((rows - 1) * (columns - 1), rows * columns) == (whole, padded)


@pytest.mark.parametrize("shape", [(1, 1), (30, 200), (200, 30), (64, 128), (65, 129)])
def test_cutting_then_stitching_is_the_identity(shape):
    photo = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    stitched = np.zeros_like(photo)
    for row, column in np.ndindex(grid_shape(shape, 64)):
        tile = cut(photo, row, column, 64)
        assert tile.shape == (64, 64, 3)
        paste(stitched, row, column, tile)
    assert np.array_equal(stitched, photo)


@pytest.mark.parametrize(
    ("count", "sizes"), [(0, []), (5, [5]), (12, [12]), (23, [23]), (24, [12, 12]), (40, [12, 12, 16])]
)
def test_groups(count, sizes):
    assert [item for group in in_groups(np.arange(count), 12) for item in group] == list(range(count))
    class_map = np.zeros((64 * 5, 64 * 9), np.uint8)
    class_map[::64, ::64].flat[:count] = 1
    found, segmented = predict(painted(class_map).photo)
    assert segmented == sizes
    assert np.array_equal(found.class_map, class_map)


@pytest.mark.parametrize("shape", [(9, 5), (150, 70), (70, 150)])
def test_borders_are_covered_and_each_disease_keeps_its_name(shape):
    class_map = np.zeros(shape, np.uint8)
    class_map[-3:, -3:] = 2
    class_map[:3, :3] = 1 if min(shape) > 64 else 2
    assert np.array_equal(predict(painted(class_map).photo)[0].class_map, class_map)


def test_doubt_between_diseases_does_not_clear_a_tile():
    assert two_stage.verdicts(np.array([[0.4, 0.25, 0.35], [0.6, 0.4, 0]])).tolist() == [2, 0]


@pytest.mark.parametrize(
    ("given", "is_doubted"),
    [
        ({}, False),
        ({"sureness": 0.8}, True),  # of which disease it is
        ({"logit": 1}, True),
        ({"logit": 1, "threshold": 0.3}, False),
        ({"logit": -2, "threshold": 0.3}, True),
    ],
)
def test_doubt_is_what_either_stage_could_have_decided_otherwise(given, is_doubted):
    sample = spotted(0)
    found, _ = predict(sample.photo, **given)
    assert found.doubt == pytest.approx(is_doubted * sample.class_map.mean())
    assert found.flags == ("unsure",) * is_doubted


@pytest.mark.parametrize(("tile", "zoom", "pixels"), [(224, None, 150), (448, None, 600), (224, 0.5, 600)])
def test_the_smallest_lesion_looked_for_is_that_of_the_150_pixel_rule(tile, zoom, pixels):
    assert predict(spotted(0).photo, zoom, tile)[0].smallest_lesion_px == pixels


def test_zoom_brings_an_enlarged_photo_back_into_scale():
    sample = spotted(0)
    large = sample.photo.repeat(4, 0).repeat(4, 1)
    found, _ = predict(large, zoom=0.25)
    assert (found.flags, found.tiles.side_px, found.class_map.shape) == ((), 256, (512, 640))
    assert found.tiles.has_lesion.tolist() == [[True, True, False], [False] * 3]
    assert found.class_map.mean() == pytest.approx(sample.class_map.mean(), rel=0.03)
    assert predict(large)[0].flags == ("out_of_scale",)


def test_a_large_photo_that_is_all_lesion_needs_a_few_bytes_a_pixel():
    photo = np.full((4000, 6016, 3), 230, np.uint8)
    tracemalloc.start()
    found, groups = predict(photo, tile=224)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.class_map.all() and max(groups) == 18
    assert peak < 6 * found.class_map.size
