import numpy as np
import pytest
import torch
from instance_helpers import drawn_leaf, noise_photos, shaken, tiny, train_for

from leafgauge.core.errors import LeafgaugeError
from leafgauge.methods.ds_detr.boxes import corners
from leafgauge.methods.ds_detr.method import DsDetr
from leafgauge.methods.ds_detr.pretext import UpDetr, block_mask

PHOTOS = [drawn_leaf(0).photo, drawn_leaf(1, 50, 90).photo]


def pretext(**given):
    torch.manual_seed(0)
    return UpDetr(UpDetr.settings_type.resolve({"preset": "tiny", "batch_size": 2, **given}))


@pytest.mark.parametrize("augmentation", ["turns", "paper"])
def test_each_box_reproduces_its_patch(augmentation, monkeypatch):
    cut = []

    def record(patch, side_px, rng):
        cut.append(patch)
        return np.zeros((side_px, side_px, 3), np.uint8)

    monkeypatch.setattr("leafgauge.methods.ds_detr.patches.disguised", record)
    make = pretext(augmentation=augmentation).batch_maker(list(noise_photos(2, 60, 90).numpy()))
    batch = make(np.random.default_rng(0))
    sizes_wh = batch.get("sizes_wh", torch.tensor([batch["photos"].shape[2:0:-1]] * 2))
    for index, patch in enumerate(cut):
        photo, box = divmod(index, 5)
        x0, y0, x1, y1 = (corners(batch["boxes"][photo][box]) * sizes_wh[photo].repeat(2)).round().long()
        assert np.array_equal(batch["photos"][photo, y0:y1, x0:x1], patch) and min(patch.shape[:2]) >= 8
    assert len(cut) == 10


@pytest.mark.parametrize("queries", [100, 50])
def test_the_mask_opens_one_block_per_patch(queries):
    is_open = block_mask(queries, 10) == 0
    assert is_open.sum() == 10 * (queries // 10) ** 2 and is_open.any(1).all()


@torch.no_grad()
def test_a_patch_reaches_only_its_own_block():
    task = shaken(pretext())
    batch = task.batch_maker(PHOTOS)(np.random.default_rng(0))
    before = task(batch)[0].states
    batch["patches"][:, 3] = 255 - batch["patches"][:, 3]
    changed = (task(batch)[0].states - before).abs().amax((0, 1, 3)) > 1e-6
    assert changed.nonzero().flatten().tolist() == [6, 7]


def test_a_shuffle_is_a_permutation():
    rows = pretext(query_shuffle=True).batch_maker(PHOTOS)(np.random.default_rng(0))["query_rows"].tolist()
    assert rows != sorted(rows) == list(range(10))


def test_the_backbone_stays_and_the_rest_transfers():
    before, task = pretext().state_dict(), train_for(pretext(), PHOTOS, 2)
    changed = {name for name, value in task.state_dict().items() if not torch.equal(value, before[name])}
    assert "detector.queries" in changed and not any("backbone" in name for name in changed)

    method, tensors = tiny(DsDetr), task.transferable()
    account = method.load_pretrained(tensors)
    assert account.endswith(
        "new: class_head, disease_prior, irpe, mask_head, pixel_prior, smca, summary_norm"
    )
    assert all(torch.equal(method.state_dict()[name], value) for name, value in tensors.items())


def test_photos_too_small_to_cut_are_refused():
    with pytest.raises(LeafgaugeError, match="16 pixels"):
        pretext().batch_maker([np.zeros((16, 200, 3), np.uint8)])
