import numpy as np
import pytest
from spotted_sets import RUSTS, painted, spotted

from leafgauge import LeafgaugeError
from leafgauge.methods.rdm.augmentations import GAMMA_2, shaken, varied
from leafgauge.methods.rdm.batches import GroupBatches, JointBatches
from leafgauge.methods.rdm.method import Rdm
from leafgauge.methods.rdm.settings import RdmSettings
from leafgauge.methods.rdm.tiles import TileSet, groups_of, is_mixed


def tiles_of(*class_maps, side=224, augment=False):
    return TileSet([painted(class_map) for class_map in class_maps], RUSTS, side, augment=augment)


def with_lesion(pixels, shape=(224, 224)):
    class_map = np.zeros(shape, np.uint8)
    class_map.ravel()[:pixels] = 1
    return class_map


@pytest.mark.parametrize(("pixels", "diseased"), [(150, 0), (151, 1)])
def test_the_150_pixel_rule(pixels, diseased):
    tiles = tiles_of(with_lesion(pixels))
    assert (len(tiles.lesion), len(tiles.clear)) == (diseased, 1 - diseased)


def test_mirrored_padding_does_not_count_towards_the_rule():
    assert len(tiles_of(with_lesion(150, (20, 20))).lesion) == 0


def test_the_six_augmentations():
    tile = spotted(0, shape=(224, 224))
    photos, masks = (
        [varied(image, variant) for variant in range(1, 7)] for image in (tile.photo, tile.class_map)
    )
    assert {photo.shape for photo in photos} == {(224, 224, 3)}
    assert len({photo.tobytes() for photo in photos}) == 6
    assert GAMMA_2[[0, 128, 255]].tolist() == [0, 64, 255]
    assert np.array_equal(photos[0], GAMMA_2[tile.photo[:, ::-1]])
    for variant in (2, 3):
        assert np.array_equal(varied(varied(tile.photo, variant), variant), tile.photo)
    assert [mask.sum() for mask in masks[:3]] == [tile.class_map.sum()] * 3
    for photo, mask in zip(photos, masks, strict=True):
        assert set(np.unique(mask)) == {0, 1}
        assert np.count_nonzero((photo[..., 0] > 145) != mask) < 0.05 * mask.sum()


@pytest.mark.parametrize(("variant", "lands_yx"), [(4, (132, 152)), (5, (152, 132)), (6, (112, 140))])
def test_shears_and_the_turn_are_45_degrees_about_the_centre(variant, lands_yx):
    mask = np.zeros((224, 224), np.uint8)
    mask[131:134, 131:134] = 1  # 20 px right of the centre, and 20 below
    assert np.argwhere(varied(mask, variant)).mean(0) == pytest.approx(lands_yx, abs=0.6)
    assert not varied(np.full((224, 224, 3), 255, np.uint8), variant).all()  # black corners


@pytest.mark.parametrize("segmenter", ["dcfm", "gconet-plus"])
def test_random_views_keep_the_mask_on_the_lesion(segmenter):
    class_map = np.zeros((224, 224), np.uint8)
    class_map[70:150, 90:130] = 1
    for seed in range(20):
        view = shaken(painted(class_map), np.random.default_rng(seed), segmenter)
        is_yellow = view.photo[..., 0] > 0.8 * view.photo[..., 1]
        assert np.count_nonzero(is_yellow != view.class_map) < 0.2 * class_map.sum()


def test_a_variant_that_loses_its_lesion_is_discarded_and_clear_tiles_are_varied_alike():
    class_map = np.zeros((224, 448), np.uint8)
    class_map[:15, :15] = 1
    tiles = tiles_of(class_map, augment=True)
    assert tiles.lesion["variant"].tolist() == [0, 1, 2, 3]
    assert tiles.clear[["column", "variant"]].tolist() == [(1, variant) for variant in range(7)]


@pytest.mark.parametrize("clear", [1, 9])
def test_balancing_makes_the_classes_equal(clear):
    tiles, rng = tiles_of(*[with_lesion(200)] * 3, *[with_lesion(0)] * clear), np.random.default_rng(0)
    balanced = tiles.for_classifier(rng, balance=True)
    assert np.bincount(balanced["label"]).tolist() == [3, 3]
    assert len(set(balanced["photo"])) == 3 + min(3, clear)
    assert np.bincount(tiles.for_classifier(rng, balance=False)["label"]).tolist() == [clear, 3]


def test_groups_keep_to_a_photo_and_always_to_a_disease():
    tiles = TileSet([spotted(seed, 1 + seed % 2) for seed in range(4)], RUSTS, 64, augment=False).lesion
    by_photo, across = groups_of(tiles, 12), groups_of(tiles, 12, np.random.default_rng(0))
    assert sorted(tuple(set(group["photo"])) for group in by_photo) == [(0,), (1,), (2,), (3,)]
    assert {tuple(sorted(set(group["photo"]))) for group in across} == {(0, 2), (1, 3)}
    for groups in (by_photo, across):
        assert sorted(np.concatenate(groups).tolist()) == sorted(tiles.tolist())


def test_a_tile_teaches_only_the_disease_that_it_is_named_after():
    class_map = np.zeros((224, 224), np.uint8)
    class_map[:40, :100], class_map[100:110, :10] = 2, 1
    tiles = tiles_of(class_map)
    assert tiles.lesion["label"].tolist() == [2]
    assert np.array_equal(tiles.load(tiles.lesion[0]).class_map, class_map == 2)


@pytest.mark.parametrize(("alone_px", "mixed"), [(0, True), (1899, True), (1900, False)])
def test_a_set_is_mixed_if_over_5_percent_of_any_one_disease_is_outvoted(alone_px, mixed):
    """The 100 outvoted pixels are under 1 % of all lesion pixels."""
    shared = 2 * with_lesion(20_000)
    shared[-1, :100] = 1
    assert is_mixed([shared, with_lesion(alone_px)], RUSTS, 224) == mixed


def test_a_disease_that_fills_no_tile_is_named_in_the_notes():
    method = Rdm(RUSTS, RdmSettings.resolve({"preset": "tiny", "tile": 224}))
    notes = method.data_notes([painted(with_lesion(151)), painted(2 * with_lesion(150))])
    assert notes[1:] == ["No tile has enough brown_rust to count, so the model will find none."]


def test_no_diseased_tile_is_a_clear_message():
    with pytest.raises(LeafgaugeError, match="No 224 px tile"):
        tiles_of(with_lesion(150)).check_learnable()


def test_a_paired_batch_has_a_clear_group_of_equal_size_for_each_group():
    tiles = TileSet([spotted(0)], RUSTS, 64, augment=True)
    settings = RdmSettings(groups_per_step=2, drawn_tiles=5)
    batch = GroupBatches(tiles, settings, 0, paired=True)(np.random.default_rng(0))
    assert batch["group_sizes"] == [2] * 10
    assert batch["group_labels"].tolist() == [1] * 10 + [0] * 10
    assert batch["group_masks"][:10].any() and not batch["group_masks"][10:].any()


def test_each_stage_takes_its_own_share_of_the_steps():
    joint = JointBatches([(lambda _: {"long": 1}, 100), (lambda _: {"short": 1}, 25)])
    batches = [joint(np.random.default_rng(step)) for step in range(1000)]
    assert all("long" in batch for batch in batches)
    assert sum("short" in batch for batch in batches) == pytest.approx(250, abs=40)
