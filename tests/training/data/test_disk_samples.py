"""Samples on disk, and the workers that read them."""

import pickle
import subprocess
import sys
import weakref

import numpy as np
from drawn_sets import write_drawn_set

from leafgauge.labels.sample import Sample
from leafgauge.methods.swift.leaf_batches import SwiftBatches
from leafgauge.methods.swift.settings import SwiftSettings
from leafgauge.photos.drawn import DRAWN_CLASSES
from leafgauge.training.data.disk_samples import DiskSamples
from leafgauge.training.workspace import SCRATCH, holding


def filled(folder, count=9):
    rng, store, samples = np.random.default_rng(0), DiskSamples(folder), []
    for number in range(count):
        size = tuple(rng.integers(101, 200, 2))
        ids = rng.integers(0, 60000, (*size, 2), np.uint16) if number % 2 else None
        photo, class_map = rng.integers(0, 256, (*size, 3), np.uint8), rng.integers(0, 4, size, np.uint8)
        samples.append(Sample(photo[::-1], class_map, ids))
        store.append(samples[-1])
        np.testing.assert_array_equal(store[-1].photo, photo[::-1])
    return store, samples


def test_samples_and_their_slices_pickle_without_their_pixels(tmp_path):
    store, samples = filled(tmp_path)
    packed = pickle.dumps((store, store[1::3]))
    assert len(packed) < 10_000
    for copy, expected in zip(pickle.loads(packed), (samples, samples[1::3]), strict=True):
        np.testing.assert_equal([vars(one) for one in copy], [vars(one) for one in expected])


def test_samples_in_use_share_one_map_which_goes_with_them(tmp_path):
    held = list(filled(tmp_path)[0])
    assert len({id(array.base) for one in held for array in (one.photo, one.class_map)}) == 1
    assert not held[0].photo.flags.writeable
    mapping = weakref.ref(held[0].photo.base)
    del held
    assert mapping() is None


def test_swift_keeps_no_photo_of_an_empty_scene_in_its_batch_maker(tmp_path):
    store = DiskSamples(tmp_path)
    store.append(Sample(np.full((200, 200, 3), 7, np.uint8), np.zeros((200, 200), np.uint8)))
    packed = pickle.dumps(SwiftBatches(store, DRAWN_CLASSES, SwiftSettings()))
    assert len(packed) < 10_000
    assert [scene.mean() for scene in pickle.loads(packed)._scenes] == [7]


def test_files_go_with_their_run_and_a_killed_run_s_with_the_next(tmp_path):
    (tmp_path / SCRATCH).mkdir()
    (left := tmp_path / SCRATCH / "killed").write_bytes(b"pixels")
    with holding(tmp_path):
        assert not left.exists()
        (first, samples), _ = filled(tmp_path), filled(tmp_path)
        np.testing.assert_array_equal(first[0].photo, samples[0].photo)
    assert not (tmp_path / SCRATCH).exists()


UNGUARDED = """
import os, sys, leafgauge
from leafgauge.training.hardware import Hardware
os.fork = None
print("started")
for Hardware.loader_workers in (0, 2):
    out, settings = f"{sys.argv[2]}/{Hardware.loader_workers}", {"crop": 64, "batch_size": 2}
    leafgauge.train(sys.argv[1], out, kind="canopy", steps=4, settings=settings, device="cpu", say=len)
"""


def test_spawned_workers_need_no_main_guard_and_change_no_weight(tmp_path):
    (script := tmp_path / "script.py").write_text(UNGUARDED)
    data = write_drawn_set(tmp_path / "data", 6, size=64)
    assert subprocess.check_output([sys.executable, script, data, tmp_path], text=True) == "started\n"
    alone, helped = ((tmp_path / workers / "weights.safetensors").read_bytes() for workers in "02")
    assert alone == helped
    assert not (tmp_path / "2" / SCRATCH).exists()
