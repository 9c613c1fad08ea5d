import numpy as np
import pytest
import torch
from instance_helpers import drawn_leaf, noise_photos, shaken, tiny, train_for

from leafgauge.core.errors import LeafgaugeError
from leafgauge.methods.ds_detr.batches import relative_boxes
from leafgauge.methods.ds_detr.boxes import corners
from leafgauge.methods.ds_detr.cached import CachedPatchBatches, CachedUpDetr
from leafgauge.methods.ds_detr.matching import match, match_in_blocks
from leafgauge.methods.ds_detr.method import DsDetr
from leafgauge.methods.ds_detr.patches import patch_boxes
from leafgauge.methods.ds_detr.position import cell_coordinates
from leafgauge.methods.ds_detr.pretext import UpDetr, block_mask, patch_of_query
from leafgauge.methods.ds_detr.pretext_scores import PatchValidation, patch_iou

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
    stages = task.stages(batch)
    before = task(batch, stages, task.patch_features(batch)).states
    batch["patches"][:, 3] = 255 - batch["patches"][:, 3]
    changed = (task(batch, stages, task.patch_features(batch)).states - before).abs().amax((0, 1, 3)) > 1e-6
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


def test_more_patches_than_queries_are_refused():
    with pytest.raises(LeafgaugeError, match="fewer patches"):
        pretext(patches=11)


@pytest.mark.parametrize("seed", range(5))
def test_a_patch_is_matched_with_the_best_of_its_own_queries(seed):
    torch.manual_seed(seed)
    logits, boxes, true_boxes = torch.randn(2, 3, 7, 2), torch.rand(2, 3, 7, 4), torch.rand(3, 3, 4)
    blocks = patch_of_query(7, 3)
    pairs = match_in_blocks(logits, boxes, true_boxes, blocks)
    assert pairs.target.tolist() == [list(range(9))] * 2
    for layer, photo, query, target in zip(*(each.flatten() for each in pairs), strict=True):
        own = torch.nonzero(blocks == target % 3)[:, 0]
        alone = [each[layer, photo, own][None, None] for each in (logits, boxes)]
        best = match(*alone, [torch.tensor([0])], [true_boxes[photo, target % 3][None]])
        assert (photo, query) == (target // 3, own[best.query.item()])


def test_patch_iou_takes_the_surest_query_and_not_the_luckiest():
    true_boxes = torch.tensor([[[0.5, 0.5, 0.4, 0.4]]])
    boxes = torch.tensor([[[[0.5, 0.5, 0.4, 0.4], [0.5, 0.5, 0.2, 0.2]]]])
    logits = torch.tensor([[[[0.0, 0.0], [1.0, 0.0]]]])
    assert patch_iou(logits, boxes, true_boxes, patch_of_query(2, 1)) == pytest.approx(0.25)


def test_pretraining_learns_to_use_its_patches_and_so_beats_the_blind_predictor():
    # Each cell's features are its coordinates, and each patch's are its box.
    rng, photo_wh = np.random.default_rng(0), np.array([256, 256])
    boxes = relative_boxes(patch_boxes(photo_wh, 2000, rng), photo_wh).view(200, 10, 4)
    cells = cell_coordinates(torch.zeros(4, 4)).T.reshape(2, 4, 4) - 1.5
    features = torch.cat([cells, cells.square() - 1.25]).expand(200, -1, -1, -1)
    cache = {"features": features, "patch_features": boxes, "boxes": boxes}
    settings = pretext(batch_size=8, patches=10, neutral_start=False, rate=2e-3).settings
    task, make = CachedUpDetr(settings, 4), CachedPatchBatches(cache, range(20, 200), settings)
    task.batch_maker = lambda _: make
    task.prepare([cache])
    validation = PatchValidation(task.eval(), [make.of(np.arange(20), rng)])
    before = validation()["metrics"]
    train_for(task, None, 150)
    after = validation()["metrics"]
    assert before["loss_held_out"] > before["loss_blind"] == after["loss_blind"]
    assert after["loss_held_out"] < 0.7 * after["loss_blind"]
    assert after["patch_iou"] > 0.5 and 0.2 < after["blind_iou"] < 0.35
