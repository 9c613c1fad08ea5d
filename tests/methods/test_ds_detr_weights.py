import pytest
import timm
import torch
from instance_helpers import CLASSES, PLAIN, drawn_leaf, noise_photos, shaken, tiny

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.methods.base import normalised
from leafgauge.methods.checkpoints import COCO_DETR, fetch, load_exactly
from leafgauge.methods.ds_detr.activity import activity
from leafgauge.methods.ds_detr.detector import Detector
from leafgauge.methods.ds_detr.method import DsDetr
from leafgauge.methods.ds_detr.presets import DsDetrSettings
from leafgauge.methods.ds_detr.weights import coco_tensors


@pytest.fixture(scope="module")
def coco():
    try:
        return fetch(COCO_DETR)
    except LeafgaugeError:
        pytest.skip(f"{COCO_DETR} can't be fetched")


@torch.no_grad()
def test_plain_detr_gives_the_boxes_of_transformers(coco):
    transformers = pytest.importorskip("transformers")
    ours = Detector(91, DsDetrSettings(**PLAIN)).eval()
    assert load_exactly(ours, coco_tensors(ours, coco, "COCO"), "COCO") == "424 of 424 tensors from COCO"
    theirs = transformers.DetrForObjectDetection.from_pretrained(COCO_DETR).eval()
    photos = torch.stack([torch.from_numpy(drawn_leaf(seed, 128, 192).photo) for seed in (0, 1)])
    real = torch.ones(2, 128, 192, dtype=torch.int64)
    real[1, 96:] = real[1, :, 128:] = 0
    for sizes_wh, pixel_mask in [(None, None), (torch.tensor([[192, 128], [128, 96]]), real)]:
        wanted, got = theirs(normalised(photos), pixel_mask), ours(photos, sizes_wh)
        torch.testing.assert_close(got.boxes[-1], wanted.pred_boxes, atol=2e-4, rtol=0)
        torch.testing.assert_close(got.logits[-1], wanted.logits, atol=5e-3, rtol=0)


@torch.no_grad()
def test_irpe_and_multi_scale_leave_cocos_boxes_as_they_are(coco):
    photos, boxes = torch.from_numpy(drawn_leaf(0, 256, 256).photo)[None], []
    for switches in (PLAIN, PLAIN | {"irpe": True, "multi_scale": True}):
        method = DsDetr(CLASSES, DsDetrSettings(**switches)).eval()
        assert method.load_published(None).startswith("422 of ")
        boxes.append(method.network.detector(photos).boxes)
    torch.testing.assert_close(*boxes, atol=2e-4, rtol=0)


@torch.no_grad()
def test_smca_starts_narrow_and_at_the_places_of_cocos_queries(coco):
    leaf = drawn_leaf(0, 160, 160)
    method = DsDetr(CLASSES, DsDetrSettings(smca=True, augmentation="flips")).eval()
    method.load_published(None)
    detector, photos = method.network.detector, torch.from_numpy(leaf.photo)[None]
    at_centre = activity(detector, lambda: detector(photos))
    method.prepare([leaf])
    anchored = activity(detector, lambda: detector(photos))
    assert anchored["smca_width_cells"] == 2
    assert anchored["smca_distance_cells"] < 0.5 * at_centre["smca_distance_cells"]


@torch.no_grad()
def test_init_takes_a_resnet_saved_as_swav_saves_it(tmp_path):
    resnet = timm.create_model("resnet18", channels=(8, 16, 32, 64))
    resnet(torch.randn(2, 3, 64, 64))  # gives BatchNorm statistics of its own
    tensors = {f"module.{name}": value for name, value in shaken(resnet).state_dict().items()}
    torch.save(tensors | {"module.prototypes.weight": torch.zeros(3)}, tmp_path / "swav.pth")
    method, images = tiny(DsDetr), normalised(noise_photos(1, 64, 64))
    assert (
        method.load_published(tmp_path / "swav.pth") == "the backbone alone, 63 of 63 tensors from swav.pth"
    )
    got = method.network.detector.backbone(images)[-1]
    torch.testing.assert_close(got, resnet.forward_features(images), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["weights.pth", "weights.safetensors"])
@pytest.mark.parametrize("content", [b"", b"not weights"])
def test_init_refuses_other_files(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(LeafgaugeError, match="not a file of weights"):
        tiny(DsDetr).load_published(tmp_path / name)


def test_classes_keep_their_rows_by_name():
    old = shaken(tiny(DsDetr))
    new = tiny(
        DsDetr, Classes(("background", "leaf", "late_blight", "mould", "rust")), irpe=False, queries=12
    )
    assert new.load_trained(old.state_dict(), CLASSES).endswith("not used: irpe")
    before, after = old.network.detector, new.network.detector
    assert torch.equal(after.class_head.weight[[0, 1, 4]], before.class_head.weight[[0, 2, 3]])
    assert not after.class_head.weight[2:4].any()
    assert torch.equal(after.queries[:10], before.queries) and len(after.queries.unique(dim=0)) == 12


@pytest.mark.parametrize(
    ("given", "problem"),
    [({"decoder_layers": 1}, "missing"), ({"decoder_layers": 3}, "extra"), ({"hidden": 32}, "has shape")],
)
def test_weights_of_another_size_are_refused(given, problem):
    with pytest.raises(LeafgaugeError, match=problem):
        tiny(DsDetr).load_trained(tiny(DsDetr, **given).state_dict(), CLASSES)


def test_a_detector_under_other_names_is_refused():
    with pytest.raises(LeafgaugeError, match="missing"):
        tiny(DsDetr).load_pretrained(tiny(DsDetr).network.detector.state_dict())
