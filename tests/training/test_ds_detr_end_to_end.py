import csv
import shutil

import pytest
from drawn_sets import write_drawn_set

import leafgauge
from leafgauge import LeafgaugeError

TINY = {"preset": "tiny"}


@pytest.fixture(scope="module")
def leaves(tmp_path_factory):
    """Four leaves to learn by heart: they are the validation photos too."""
    folder = tmp_path_factory.mktemp("leaves")
    write_drawn_set(folder / "train", 4, size=64, diseases=["late_blight", None])
    shutil.copytree(folder / "train", folder / "val")
    return folder


def test_a_tiny_ds_detr_is_pretrained_learns_drawn_leaves_and_measures_them(leaves, tmp_path):
    said = []
    start = leafgauge.pretrain(
        leaves / "train/images", tmp_path / "start", steps=8, settings=TINY, say=said.append
    )
    with pytest.raises(LeafgaugeError, match="only pre-trained"):
        leafgauge.load_model(start)
    model = leafgauge.train(leaves, tmp_path / "model", start_from=start, steps=240, say=said.append)
    assert model.config.method == "ds-detr"
    assert any("tensors from the pre-training; new: class_head" in line for line in said)

    results = leafgauge.measure(leaves / "val/images", model.folder, out=tmp_path / "out")
    assert [row.disease for row in results] == ["late_blight", None] * 2
    with (tmp_path / "out/lesions.csv").open(encoding="utf-8") as table:
        scores = [float(row["score"]) for row in csv.DictReader(table)]
    assert len(scores) == 2
    assert min(scores) > 0.3
    metrics = leafgauge.evaluate(leaves, model=model).metrics
    assert metrics["lesion_iou"] > 0.7
    assert metrics["mask_ap50"] > 0.9
    assert metrics["grade_accuracy"] == 1


def test_pretraining_passes_over_a_broken_photo_and_says_so(leaves, tmp_path):
    photos, said = shutil.copytree(leaves / "train/images", tmp_path / "photos"), []
    (photos / "broken.jpg").write_bytes(b"not a photo")
    leafgauge.pretrain(photos, tmp_path / "out", steps=1, settings=TINY, say=said.append)
    assert sum("Left out" in line and "broken.jpg" in line for line in said) == 1
    assert (tmp_path / "out/weights.safetensors").exists()
