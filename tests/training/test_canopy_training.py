"""swift on crop stands."""

import cv2
import numpy as np
import pytest
from labelled_sets import save

import leafgauge
from leafgauge import LeafgaugeError
from leafgauge.core.classes import Classes
from leafgauge.labels.sample import Sample
from leafgauge.methods.swift.canopy_batches import CanopyBatches, find_false_alarms
from leafgauge.methods.swift.settings import SwiftSettings

COLOURS = np.uint8([(50, 120, 50), (200, 130, 30), (90, 40, 110)])
SETTINGS = SwiftSettings(crop=64, batch_size=16)


def stand(seed, side=160, classes=(1, 1, 2)):
    rng, class_map = np.random.default_rng(seed), np.zeros((side, side), np.uint8)
    for class_id in classes:
        cv2.circle(class_map, rng.integers(15, side - 15, 2).tolist(), int(rng.integers(7, 14)), class_id, -1)
    return Sample(COLOURS[class_map] + rng.integers(0, 30, (side, side, 1), np.uint8), class_map)


def write_stands(folder, names, relabel):
    for seed in range(10):
        sample = stand(seed)
        save(folder / "images" / f"{seed}.png", sample.photo)
        save(folder / "masks" / f"{seed}.png", np.uint8(relabel)[sample.class_map])
    save(folder / "classes.json", dict(enumerate(names)))
    return folder


def examples(make_batch, count=12):
    batches = [make_batch(np.random.default_rng(seed)) for seed in range(count)]
    return [
        pair
        for batch in batches
        for pair in zip(batch["photos"].numpy(), batch["class_maps"].numpy(), strict=True)
    ]


def test_one_small_lesion_of_a_rare_class_is_shown_as_often_as_a_common_class():
    samples = [stand(seed, 800, [1] * 5) for seed in range(9)] + [stand(9, 800, [2])]
    shown = examples(CanopyBatches(samples, SETTINGS))
    assert 0.15 < np.mean([(class_map == 2).any() for _, class_map in shown]) < 0.35
    for photo, class_map in shown:
        if (class_map == 1).sum() > 100:
            red, _, blue = photo[class_map == 1].mean(0)
            assert red > blue + 50  # the labels moved with the pixels


def test_false_alarms_are_found_and_then_shown():
    sample = stand(0, 1000, [1])
    sample.photo[480:520, 880:920] = 255

    def bright(photos):
        return photos[:, ::2, ::2].max(-1) > 190  # the lesion too

    found = find_false_alarms([sample], bright, SETTINGS, np.random.default_rng(0))
    assert len(found) and (np.abs(found - (0, 900, 500)) <= 20).all()
    before, after = (
        np.mean(
            [photo.min(-1).max() > 170 for photo, _ in examples(CanopyBatches([sample], SETTINGS, alarms))]
        )
        for alarms in (None, found)
    )
    assert before < 0.05 < 0.1 < after


def test_labels_without_leaves_give_a_canopy_model_that_carries_over_to_a_large_photo(tmp_path):
    data, said = write_stands(tmp_path / "data", ("unlabelled", "rust", "blotch"), (0, 1, 2)), []
    model = leafgauge.train(data, tmp_path / "out", steps=80, settings={"crop": 64}, say=said.append)
    assert model.config.kind == "canopy"
    assert any("canopy model, since the labels mark no leaves" in line for line in said)
    small, large = stand(99), stand(99, 1200, [1, 2] * 15)
    assert np.mean((model.predict(small.photo).class_map == small.class_map)[small.class_map > 0]) > 0.8
    found, marked = model.predict(large.photo).class_map > 0, large.class_map > 0
    assert (found & marked).sum() / (found | marked).sum() > 0.45


def test_kind_overrides_the_labels(tmp_path):
    options = {"steps": 1, "settings": {"crop": 64}, "say": lambda line: None}
    leaves = write_stands(tmp_path / "leaves", ("background", "leaf", "rust"), (1, 2, 0))
    assert leafgauge.train(leaves, tmp_path / "a", kind="canopy", **options).classes.names == (
        "unlabelled",
        "rust",
    )
    spots = write_stands(tmp_path / "spots", ("unlabelled", "rust"), (0, 1, 0))
    assert leafgauge.train(spots, tmp_path / "b", kind="leaf", **options).config.kind == "leaf"
    with pytest.raises(LeafgaugeError, match="rdm trains only canopy"):
        leafgauge.train(spots, tmp_path / "c", kind="leaf", method="rdm", steps=1)


def test_rdm_calls_all_diseases_lesion_by_default(tmp_path):
    data = write_stands(tmp_path / "data", ("unlabelled", "rust", "blotch"), (0, 1, 2))
    model = leafgauge.train(
        data,
        tmp_path / "out",
        method="rdm",
        steps=1,
        settings={"preset": "tiny", "tile": 160},
        say=lambda line: None,
    )
    assert model.classes.diseases == ("lesion",)
    assert "all are called lesion" in (model.folder / "README.md").read_text()


def test_classes_map_onto_coarser_ones():
    classes = Classes(("background", "leaf", "rust", "blotch"))
    coarser = (classes, classes.without_leaf, Classes(("unlabelled", "lesion")))
    assert [classes.indices_in(other)[:4].tolist() for other in coarser] == [
        [0, 1, 2, 3],
        [0, 0, 1, 2],
        [0, 0, 1, 1],
    ]
