import numpy as np
import pytest
from labelled_sets import leaf_map, write_set
from spotted_sets import write_spotted_set

from leafgauge.inference.leaves.width import labelled_leaf_width
from leafgauge.labels.dataset import read_dataset
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.methods.rdm.method import Rdm
from leafgauge.methods.rdm.settings import RdmSettings
from leafgauge.methods.swift.method import Swift
from leafgauge.methods.swift.settings import SwiftSettings
from leafgauge.training.data.preparation import load_training_data, split_for_training


def loaded(folder, maps, size=None):
    dataset = read_dataset(write_set(folder, {str(number): one for number, one in enumerate(maps)}))
    split = dataset.train, dataset.train[:1]
    return load_training_data(split, Swift, SwiftSettings(size=size), "leaf", folder)


@pytest.mark.parametrize(("zoom", "size", "width"), [(1, None, 100), (8, None, 160), (8, 320, 200)])
def test_the_working_scale_follows_the_leaves(tmp_path, zoom, size, width):
    data = loaded(tmp_path, [leaf_map(10).repeat(zoom, 0).repeat(zoom, 1)] * 2, size)
    assert data.scale.leaf_width_px[1] == pytest.approx(width, rel=0.08)  # sides are multiples of 32


@pytest.mark.parametrize(("singles", "scans"), [(3, 2), (2, 2), (1, 3)])
def test_scans_and_single_leaves_in_one_set_train_at_one_scale(tmp_path, singles, scans):
    data = loaded(tmp_path, [leaf_map(10)] * singles + [np.tile(leaf_map(10), (4, 3))] * scans)
    widths = [labelled_leaf_width(sample.class_map) for sample in data.samples]
    assert widths == pytest.approx([100] * len(widths), rel=0.05)


def test_thresholds_come_from_the_labels(tmp_path):
    both = leaf_map(10)
    both[80:84, 40:45] = 3
    faint = leaf_map()
    faint[50:54, 40:45] = 3  # 0.2 % of the leaf
    assert not loaded(tmp_path / "both", [both]).thresholds.one_disease_per_leaf
    thresholds = loaded(tmp_path / "faint", [faint, leaf_map()]).thresholds
    assert (thresholds.one_disease_per_leaf, thresholds.min_severity_pct) == (True, 0.1)


@pytest.mark.parametrize("seed", range(6))
def test_the_own_split_keeps_lesions_to_learn_from_and_to_validate_on(tmp_path, seed):
    maps = {str(number): np.roll(leaf_map(10 * (number < 2)), number) for number in range(5)}
    for side in split_for_training(read_dataset(write_set(tmp_path, maps)), seed):
        assert any(photo.name in ("0.png", "1.png") for photo in side)


@pytest.mark.parametrize(("named", "diseases"), [(False, ("lesion",)), (True, ("yellow_rust", "brown_rust"))])
def test_rdm_decodes_each_photo_once(tmp_path, monkeypatch, named, diseases):
    dataset, decoded, decode = read_dataset(write_spotted_set(tmp_path, 2, 1)), [], LabelledPhoto.photo
    monkeypatch.setattr(LabelledPhoto, "photo", lambda photo: decoded.append(photo.name) or decode(photo))
    settings = RdmSettings(name_diseases=named)
    data = load_training_data((dataset.train, dataset.val), Rdm, settings, "canopy", tmp_path)
    assert sorted(decoded) == ["0.png", "1.png", "2.png"]
    assert data.classes.diseases == diseases
    assert [sample.class_map.max() for sample in data.samples] == [1, len(diseases)]
