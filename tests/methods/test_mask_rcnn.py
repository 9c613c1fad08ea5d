import numpy as np
import pytest
import torch
from instance_helpers import (
    CLASSES,
    assert_export_agrees,
    class_ious,
    drawn_leaf,
    noise_photos,
    sample_of,
    shaken,
    tiny,
    train_for,
)
from torchvision.models.detection import maskrcnn_resnet50_fpn

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.methods.base import normalised
from leafgauge.methods.baselines.mask_rcnn import MaskRcnn
from leafgauge.methods.baselines.mask_rcnn_network import pasted


def test_the_tiny_preset_learns_drawn_leaves_and_exports(tmp_path):
    leaves = [drawn_leaf(seed) for seed in range(4)]
    method = train_for(tiny(MaskRcnn, batch_size=2), leaves, 200)
    assert class_ious(method, leaves).min() > 0.6
    assert_export_agrees(method, tmp_path / "model.onnx")


def test_a_mask_is_stretched_over_its_box():
    logits = torch.tensor([[[1.0, 2], [3, 4]]])
    canvas = pasted(logits, torch.tensor([[4.0, 2, 8, 6]]), torch.zeros(1, 3, 8, 12))[0]
    assert canvas.shape == (4, 6) and torch.equal(canvas[1:3, 2:4], logits[0]) and (canvas > 0).sum() == 4


@pytest.mark.parametrize("sample", [drawn_leaf(0, 70, 100), sample_of(np.zeros((64, 64), np.uint8))])
def test_padded_and_empty_photos_give_finite_losses_under_autocast(sample):
    method = tiny(MaskRcnn, augmentation="paper", copy_paste=True)
    with torch.autocast("cpu", torch.bfloat16):
        terms = method.losses(method.batch_maker([sample])(np.random.default_rng(0)))
    assert 0 < sum(terms.values()) < 100
    assert (terms["mask"] > 0) == sample.class_map.any()


def test_classes_keep_their_rows_by_name():
    old, new = shaken(tiny(MaskRcnn)), tiny(MaskRcnn, Classes(("background", "leaf", "late_blight")))
    new.load_trained(old.state_dict(), CLASSES)
    before, after = (each.network.roi_heads.box_predictor.bbox_pred.weight for each in (old, new))
    assert torch.equal(after[8:], before[12:])
    with pytest.raises(LeafgaugeError, match="ds-detr"):
        new.load_pretrained({})


@torch.no_grad()
def test_init_takes_torchvisions_checkpoint(tmp_path):
    original = maskrcnn_resnet50_fpn(weights=None, weights_backbone=None).eval()
    torch.save(original.state_dict(), path := tmp_path / "coco.pth")
    with pytest.raises(LeafgaugeError, match="width=256"):
        tiny(MaskRcnn).load_published(path)
    method = tiny(MaskRcnn, preset="paper")
    assert method.load_published(path).endswith("new: bbox_pred, cls_score, mask_fcn_logits")
    images = normalised(noise_photos(1, 32, 32))
    wanted = original.backbone(images)["0"]
    assert (method.network.pyramid(images)["0"] - wanted).abs().max() < 1e-3 * wanted.abs().max()
