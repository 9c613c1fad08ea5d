"""Pre-training and training a small DETR on cached features, for the ablation."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from leafgauge.core.classes import LEAF, Classes
from leafgauge.core.prediction import Instance
from leafgauge.methods.base import BatchMaker, Task
from leafgauge.methods.checkpoints import load_exactly, under
from leafgauge.methods.ds_detr.activity import activity
from leafgauge.methods.ds_detr.boxes import corners
from leafgauge.methods.ds_detr.cached import (
    Cache,
    CachedBatches,
    CachedDetr,
    CachedPatchBatches,
    CachedUpDetr,
)
from leafgauge.methods.ds_detr.presets import DsDetrSettings
from leafgauge.methods.ds_detr.pretext_scores import PatchValidation
from leafgauge.methods.ds_detr.weights import SWITCHED_PARTS
from leafgauge.model_folder.config import WEIGHTS_FILE
from leafgauge.scoring.coco import InstanceScorecard
from leafgauge.training.data.feature_cache import PASTED, TRAIN, UNLABELLED, VAL, read_cache
from leafgauge.training.export.curves import write_curves
from leafgauge.training.hardware import Hardware
from leafgauge.training.loop.budget import Budget
from leafgauge.training.loop.fit import fit
from leafgauge.training.loop.monitor import Validate
from leafgauge.training.run import Run
from leafgauge.training.weight_files import load_tensors, save_tensors

_CHECKS = 6
_HELD_OUT_SHARE = 0.1
_PHOTOS_AT_ONCE = 32
_SCORED_SIDE = 256  # AP does not depend on this size.
_NO_MASK = np.ones((1, 1), bool)


@dataclass(frozen=True)
class CachedRun:
    """It writes its best weights and its history to `folder`. Repeating a call resumes it."""

    caches: Path
    folder: Path
    settings: DsDetrSettings
    steps: int
    seed: int
    say: Callable[[str], None]

    def pretrain(self) -> None:
        cache, rng = read_cache(self.caches, UNLABELLED), np.random.default_rng(0)
        photos, channels = cache["features"].shape[:2]
        held_out = np.arange(max(1, int(_HELD_OUT_SHARE * photos)))
        make_batch = CachedPatchBatches(cache, range(len(held_out), photos), self.settings)
        torch.manual_seed(self.seed)
        task = CachedUpDetr(self.settings, channels)
        task.prepare([{"patch_features": cache["patch_features"][len(held_out) :]}])
        groups = np.array_split(held_out, max(1, len(held_out) // _PHOTOS_AT_ONCE))
        self._fit(task, make_batch, PatchValidation(task, [make_batch.of(rows, rng) for rows in groups]))

    def train(self, classes: Classes, pretrained: Path | None) -> None:
        names = (TRAIN, PASTED) if self.settings.copy_paste else (TRAIN,)
        make_batch = CachedBatches(
            [read_cache(self.caches, name) for name in names], self.settings.batch_size
        )
        val = read_cache(self.caches, VAL)
        torch.manual_seed(self.seed)
        task = CachedDetr(len(classes.names) - LEAF, self.settings, val["features"].shape[1])
        if pretrained:
            tensors = under("detector.", load_tensors(pretrained / WEIGHTS_FILE)[0])
            tensors = {name: value for name, value in tensors.items() if not name.startswith("class_head.")}
            load_exactly(task.detector, tensors, "the pre-training", (*SWITCHED_PARTS, "class_head"))
        self._fit(task, make_batch, lambda: box_validation(task, val, classes))

    def _fit(self, task: Task, make_batch: BatchMaker, validate: Validate) -> None:
        self.folder.mkdir(exist_ok=True)
        hardware = Hardware(torch.device("cpu"), bf16=False)  # So small a network is slower in bf16.
        run = Run(Budget(steps=self.steps), self.seed, self.folder, hardware, self.say)
        with run.holding_folder():
            record = fit(task, make_batch, 0, run, validate, _CHECKS)
            write_curves(self.folder, record.history)
            save_tensors(self.folder / WEIGHTS_FILE, task.state_dict())
            run.checkpoint.unlink()


@torch.no_grad()
def box_validation(task: CachedDetr, val: Cache, classes: Classes) -> dict[str, Any]:
    """COCO's box figures, the same for lesions alone, and how active SMCA and iRPE are. The score is AP."""
    card, groups = InstanceScorecard(classes), val["features"].split(_PHOTOS_AT_ONCE)
    outputs = [(found.logits[-1], found.boxes[-1]) for found in map(task, groups)]
    logits, boxes = (torch.cat(each) for each in zip(*outputs, strict=True))
    scores, labels = logits.softmax(-1)[..., :-1].max(-1)
    for photo, true_labels in enumerate(val["labels"]):
        labelled = _instances(true_labels, val["boxes"][photo], torch.ones(len(true_labels)))
        predicted = _instances(labels[photo], boxes[photo], scores[photo])
        card.photos.append(card.encode((_SCORED_SIDE, _SCORED_SIDE), labelled, predicted))
    figures = card.metrics()
    by_class = figures["instances"]["classes"]
    diseases = [by_class[name] for name in classes.diseases if by_class[name]["labelled"]]
    metrics = {name: figures[name] for name in ("box_ap", "box_ap50", "box_ap75", "box_recall")}
    for name in ("ap", "ap50", "recall"):
        metrics[f"lesion_{name}"] = (
            float(np.mean([each[f"box_{name}"] for each in diseases])) if diseases else None
        )
    metrics |= activity(task.detector, lambda: task(groups[0]))
    return {"score": metrics["box_ap"] or 0.0, "metrics": metrics}


def _instances(labels: Tensor, boxes: Tensor, scores: Tensor) -> list[Instance]:
    boxes_xyxy = corners(boxes).clamp(0, 1) * _SCORED_SIDE
    return [
        Instance(label + LEAF, _NO_MASK, (0, 0), tuple(box), score)
        for label, box, score in zip(labels.tolist(), boxes_xyxy.tolist(), scores.tolist(), strict=True)
    ]
