"""Scoring the live network through the path that `measure` runs, and choosing its thresholds."""

import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import nn

from leafgauge.inference.strategy import predict
from leafgauge.inference.views import Viewer
from leafgauge.labels.sample import Sample
from leafgauge.methods.base import Method
from leafgauge.model_folder.config import ModelConfig
from leafgauge.model_folder.runtime import CONTRACTS, Outputs, Runner, graph_inputs
from leafgauge.scoring.coco import InstanceScorecard
from leafgauge.scoring.scorecard import Scorecard

# For each kind of output, these are the threshold to tune and the values to try. The usual value comes first,
# and wins unless another is clearly better.
_CHOICES = {
    "maps": ("lesion", (0.5, 0.3, 0.4, 0.6)),
    "tiles": ("lesion", (0.5, 0.3, 0.7)),
    "instances": ("score", (0.5, 0.08, 0.15, 0.3, 0.7, 0.85)),
}
_CLEAR_GAIN = 0.002
_CHANCE_GAIN = 0.1  # One photo's score can gain this much by chance.
_SECONDS_PER_PX = 4e-8
_TIMED_SIDE = 672


@dataclass(frozen=True)
class LiveRunner:
    """Runs a PyTorch network through the same interface as its exported graph."""

    graph: nn.Module
    contract: str

    def __call__(self, photo: np.ndarray, min_score: float) -> Outputs:
        device = next(chain(self.graph.parameters(), self.graph.buffers())).device
        inputs = graph_inputs(self.contract, photo, min_score).values()
        with torch.no_grad():
            values = self.graph(*(torch.tensor(value, device=device) for value in inputs))
        named = zip(CONTRACTS[self.contract].outputs, as_tuple(values), strict=False)
        return {name: value.cpu().numpy() for name, value in named}


def as_tuple(values: torch.Tensor | Sequence[torch.Tensor]) -> tuple[torch.Tensor, ...]:
    return (values,) if isinstance(values, torch.Tensor) else tuple(values)


def live_runners(method: Method) -> dict[str, Runner]:
    return {contract: LiveRunner(graph, contract) for contract, graph in method.eval().graphs().items()}


@dataclass(frozen=True)
class Validation:
    runners: dict[str, Runner]
    config: ModelConfig
    samples: Sequence[Sample]
    with_ap: bool = False  # AP is slower to score, since it needs every candidate's mask.

    def __call__(self) -> dict[str, Any]:
        name, values = _CHOICES[self.config.output]
        choices = [self.config.thresholds.model_copy(update={name: value}) for value in values]
        configs = [self.config.model_copy(update={"thresholds": choice}) for choice in choices]
        cards = [Scorecard(self.config.class_table) for _ in configs]
        instance_card = InstanceScorecard(self.config.class_table) if self.with_ap else None
        for number, sample in enumerate(self.samples):
            min_score = 0.0 if self.with_ap else min(values)
            runners = {contract: _remembering(run, min_score) for contract, run in self.runners.items()}
            for card, config in zip(cards, configs, strict=True):
                class_map = predict(Viewer(sample.photo, runners, config, False), self._zoom).class_map
                card.add(str(number), sample.class_map, class_map, sample.unmarked)
            if instance_card:
                found = predict(Viewer(sample.photo, runners, self.config, True)).candidates
                instance_card.add(sample, found or ())
        headlines = [card.headline() for card in cards]
        scores = [_score(headline) for headline in headlines]
        best = int(np.argmax([scores[0] + max(_CLEAR_GAIN, _CHANCE_GAIN / len(self.samples)), *scores[1:]]))
        metrics = headlines[best] | (instance_card.headline() if instance_card else {})
        # Areas can be right while the instances are wrong, so whoever tracks AP also chooses by it.
        score = (metrics["box_ap"] or 0.0) if instance_card else scores[best]
        return {"score": score, "metrics": metrics, "thresholds": choices[best].model_dump()}

    @property
    def _zoom(self) -> float | None:
        return 1.0 if self.config.kind == "canopy" else None  # The samples are already at the working scale.

    def estimate_seconds(self) -> float:
        """Estimate how long a validation takes, by timing a few photos and allowing for each threshold."""
        per_px = []
        for sample in (self.samples[0], *self.samples[:4]):
            photo, started = np.ascontiguousarray(sample.photo[:_TIMED_SIDE, :_TIMED_SIDE]), time.monotonic()
            predict(Viewer(photo, self.runners, self.config, False), self._zoom)
            per_px.append((time.monotonic() - started) / photo[..., 0].size)
        thresholds = _SECONDS_PER_PX * len(_CHOICES[self.config.output][1])
        return (float(np.median(per_px[1:])) + thresholds) * sum(one.class_map.size for one in self.samples)


def _score(headline: dict[str, Any]) -> float:
    """Combine the figures into one score. The IoUs count most, being the steadiest on a small set."""
    weights = {"lesion_iou": 0.6, "leaf_iou": 0.6, "severity_ccc": 0.2, "grade_accuracy": 0.2}
    # Without leaves there is no grade, so the diagnosis is scored directly.
    if headline["grade_accuracy"] is None:
        weights["disease_accuracy"] = 0.1
    return sum(weight * (headline[name] or 0.0) for name, weight in weights.items())


def _remembering(runner: Runner, min_score: float) -> Runner:
    """Cache a runner's outputs, so that each view of a photo is run once for all the thresholds."""
    seen: dict[tuple[int, ...], Outputs] = {}

    def run(photo: np.ndarray, _: float) -> Outputs:
        key = (zlib.crc32(photo.tobytes()), *photo.shape)
        if key not in seen:
            seen[key] = runner(photo, min_score)
        return seen[key]

    return run
