import csv
import shutil

import pytest
from drawn_sets import write_drawn_set
from PIL import Image

import leafgauge
from leafgauge import LeafgaugeError
from leafgauge.methods.ds_detr.patches import PatchBatches
from leafgauge.training.pretrain import StoredPhotos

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


def test_pretraining_reads_every_photo_from_disk_and_scores_on_those_it_never_trains_on(
    tmp_path, monkeypatch
):
    (tmp_path / "photos").mkdir()
    for number in range(20):
        Image.new("RGB", (64, 64), (10 * number, 0, 255)).save(tmp_path / f"photos/{number}.png")
    drawn, views = [], PatchBatches._views

    def watched(self, photos, rng):
        assert isinstance(self.photos, StoredPhotos)
        assert all(photo[0, 0, 2] > 250 for photo in photos)
        drawn.append((len(self.photos), {round(photo[0, 0, 0] / 10) for photo in photos}))
        return views(self, photos, rng)

    monkeypatch.setattr(PatchBatches, "_views", watched)
    settings = TINY | {"batch_size": 2, "size": 800}
    leafgauge.pretrain(tmp_path / "photos", tmp_path / "out", steps=40, settings=settings)
    trained, held_out = (set().union(*(seen for size, seen in drawn if size == n)) for n in (18, 2))
    assert (len(trained), len(held_out), len(trained | held_out)) == (18, 2, 20)
    with (tmp_path / "out/history.csv").open(encoding="utf-8") as table:
        last = list(csv.DictReader(table))[-1]
    assert 0.1 < float(last["blind_iou"]) < 0.4
    assert float(last["loss_blind"]) > 0 < float(last["patch_iou"])
