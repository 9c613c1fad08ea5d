"""Samples on disk, and the workers that read them."""

import gc
import io
import pickle
import subprocess
import sys

import numpy as np
from drawn_sets import write_drawn_set

from leafgauge.labels.sample import Sample
from leafgauge.training.data import mapped_arrays
from leafgauge.training.data.disk_samples import DiskSamples
from leafgauge.training.data.mapped_arrays import SCRATCH, LocationPickler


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


def test_a_store_and_its_arrays_pickle_without_their_pixels(tmp_path, monkeypatch):
    monkeypatch.setattr(mapped_arrays, "_FILE_BYTES", 150_000)
    store, samples = filled(tmp_path)
    LocationPickler(packed := io.BytesIO()).dump((store, list(store)))
    assert packed.tell() < 10_000
    for copy in pickle.loads(packed.getvalue()):
        np.testing.assert_equal([vars(one) for one in copy], [vars(one) for one in samples])


def test_only_the_first_files_stay_mapped(tmp_path, monkeypatch):
    monkeypatch.setattr(mapped_arrays, "_FILE_BYTES", 1)
    store, _ = filled(tmp_path)
    assert len(list(store)) == 9
    assert sum(path.is_relative_to(tmp_path) for path in mapped_arrays._mapped) == mapped_arrays._KEPT_FILES


def test_files_go_with_their_store_and_a_killed_run_s_with_the_next(tmp_path):
    (left := tmp_path / SCRATCH / "killed").mkdir(parents=True)
    (left / "0").write_bytes(b"pixels")
    (first, samples), (second, _) = filled(tmp_path), filled(tmp_path)
    assert not left.exists()
    copy = pickle.loads(pickle.dumps(first))
    del copy, second
    gc.collect()
    assert len(list((tmp_path / SCRATCH).iterdir())) == 1
    np.testing.assert_array_equal(first[0].photo, samples[0].photo)
    del first
    gc.collect()
    assert not list(tmp_path.iterdir())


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
