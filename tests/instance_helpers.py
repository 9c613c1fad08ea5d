"""Drawn leaves and small networks for the tests of the instance methods."""

import warnings

import cv2
import numpy as np
import torch

from leafgauge.core.classes import Classes
from leafgauge.labels.sample import Sample

CLASSES = Classes(("background", "leaf", "early_blight", "late_blight"))
COLOURS = np.array([(225, 225, 225), (40, 140, 40), (150, 90, 30), (110, 40, 130)], np.uint8)
PLAIN = {"smca": False, "irpe": False, "multi_scale": False}


def sample_of(class_map):
    planes = [cv2.connectedComponents((class_map > floor).astype(np.uint8))[1] for floor in (0, 1)]
    return Sample(COLOURS[class_map], class_map, np.stack(planes, -1).astype(np.uint16))


def drawn_leaf(seed, height=64, width=64):
    """An oval leaf with one spot, of either disease."""
    rng = np.random.default_rng(seed)
    class_map = np.zeros((height, width), np.uint8)
    centre = np.array([width, height]) // 2 + rng.integers(-3, 4, 2)
    cv2.ellipse(class_map, centre.tolist(), (width * 2 // 5, height * 2 // 5), 0, 0, 360, 1, -1)
    cv2.circle(class_map, (centre + rng.integers(-9, 10, 2)).tolist(), 9, 2 + seed % 2, -1)
    return sample_of(class_map)


def tiny(method_type, classes=CLASSES, **given):
    torch.manual_seed(0)
    return method_type(classes, method_type.settings_type.resolve({"preset": "tiny", **given}))


def noise_photos(count, height, width):
    return torch.from_numpy(np.random.default_rng(0).integers(0, 256, (count, height, width, 3), np.uint8))


def shaken(module):
    """Move every weight a little, so that parts which start at zero take part."""
    with torch.no_grad():
        for parameter in module.parameters():
            parameter.add_(0.02 * torch.randn_like(parameter))
    return module.eval()


def train_for(task, data, steps):
    plan, make, rng = task.plan(), task.batch_maker(data), np.random.default_rng(0)
    schedule = torch.optim.lr_scheduler.LambdaLR(plan.optimizer, lambda step: plan.rate_factor(step / steps))
    for _ in range(steps):
        plan.optimizer.zero_grad()
        sum(task.train().losses(make(rng)).values()).backward()
        torch.nn.utils.clip_grad_norm_(task.parameters(), plan.clip_norm)
        plan.optimizer.step()
        schedule.step()
    return task.eval()


def class_ious(method, samples):
    """Pooled IoU of the leaf and of each disease, from the graph's instances that score 0.5."""
    both, either = np.zeros(3), np.zeros(3)
    for sample in samples:
        with torch.no_grad():
            scores, classes, _, masks = method.graph()(
                torch.from_numpy(sample.photo)[None], torch.tensor(0.5)
            )
        masks = torch.nn.functional.interpolate(masks[None], sample.class_map.shape, mode="bilinear")[0] > 0
        for index, truth in enumerate([sample.class_map > 0, sample.class_map == 2, sample.class_map == 3]):
            found = masks[(classes == index + 1) & (scores >= 0.5)].any(0).numpy()
            both[index] += (found & truth).sum()
            either[index] += (found | truth).sum()
    return both / either


def assert_export_agrees(method, path):
    """Trace at one size, then compare at others, with all, some and none of the instances kept."""
    graph = method.graph().eval()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            graph,
            (noise_photos(1, 64, 96), torch.tensor(0.0)),
            path,
            dynamo=False,
            opset_version=17,
            input_names=["photo", "min_score"],
            dynamic_axes={"photo": {1: "height", 2: "width"}},
        )
    import onnxruntime  # only after leafgauge, which switches its telemetry off

    session = onnxruntime.InferenceSession(path)
    for size in [(160, 96), (32, 128)]:
        photo = noise_photos(1, *size)
        with torch.no_grad():
            scores = graph(photo, torch.tensor(0.0))[0].sort().values
            for min_score in [torch.tensor(0.0), scores[-3:-1].mean(), torch.tensor(1.0)]:
                wanted = graph(photo, min_score)
                got = session.run(None, {"photo": photo.numpy(), "min_score": min_score.numpy()})
                assert len(got[0]) == max(1, (scores >= min_score).sum())
                assert got[3].shape[1] * size[1] == got[3].shape[2] * size[0]
                for ours, theirs in zip(wanted, got, strict=True):
                    np.testing.assert_allclose(theirs, ours.numpy(), atol=5e-3, rtol=1e-3)
