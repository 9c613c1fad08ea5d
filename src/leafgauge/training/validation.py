"""Scoring the live network through the path that `measure` runs, and choosing its thresholds."""

import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from leafgauge.inference.config import ModelConfig
from leafgauge.inference.runtime import OUTPUT_NAMES, Outputs, Runner, graph_inputs
from leafgauge.inference.strategy import predict
from leafgauge.inference.views import Viewer
from leafgauge.labels.sample import Sample
from leafgauge.scoring.coco import InstanceScorecard
from leafgauge.scoring.scorecard import Scorecard

# The usual value comes first, and wins unless another is clearly better.
_CHOICES = {
    "maps": ("lesion", (0.5, 0.3, 0.4, 0.6)),
    "instances": ("score", (0.5, 0.08, 0.15, 0.3, 0.7, 0.85)),
}
_CLEAR_GAIN = 0.002
_SECONDS_PER_PX = 4e-8


@dataclass(frozen=True)
class LiveRunner:
    """A network in the place of its exported graph."""

    graph: nn.Module
    output: str

    def __call__(self, photo: np.ndarray, min_score: float) -> Outputs:
        device = next(self.graph.parameters()).device
        inputs = graph_inputs(self.output, photo, min_score).values()
        with torch.no_grad():
            values = self.graph(*(torch.tensor(value, device=device) for value in inputs))
        return {name: t.cpu().numpy() for name, t in zip(OUTPUT_NAMES[self.output], values, strict=True)}


@dataclass(frozen=True)
class Validation:
    runner: LiveRunner
    config: ModelConfig
    samples: Sequence[Sample]
    with_ap: bool = False  # slower: it needs every candidate's mask

    def __call__(self) -> dict[str, Any]:
        name, values = _CHOICES[self.config.output]
        choices = [self.config.thresholds.model_copy(update={name: value}) for value in values]
        configs = [self.config.model_copy(update={"thresholds": choice}) for choice in choices]
        cards = [Scorecard(self.config.class_table) for _ in configs]
        instance_card = InstanceScorecard(self.config.class_table) if self.with_ap else None
        for number, sample in enumerate(self.samples):
            runner = _remembering(self.runner, 0.0 if self.with_ap else min(values))
            for card, config in zip(cards, configs, strict=True):
                class_map = predict(Viewer(sample.photo, runner, config, False)).class_map
                card.add(str(number), sample.class_map, class_map)
            if instance_card:
                found = predict(Viewer(sample.photo, runner, self.config, True)).candidates
                instance_card.add(sample, found or ())
        headlines = [card.headline() for card in cards]
        scores = [_score(headline) for headline in headlines]
        best = int(np.argmax([scores[0] + _CLEAR_GAIN, *scores[1:]]))
        metrics = headlines[best] | (instance_card.headline() if instance_card else {})
        return {"score": scores[best], "metrics": metrics, "thresholds": choices[best].model_dump()}

    def estimate_seconds(self) -> float:
        """From the network's time on a few photos, and a guess for all that follows it."""
        self.runner(self.samples[0].photo, 0.5)
        times = []
        for sample in self.samples[:5]:
            started = time.monotonic()
            self.runner(sample.photo, 0.5)
            times.append(time.monotonic() - started)
        after_network = _SECONDS_PER_PX * self.config.scale.photo_px * len(_CHOICES[self.config.output][1])
        return (1.3 * float(np.median(times)) + after_network) * len(self.samples)


def _score(headline: dict[str, Any]) -> float:
    """The overlaps count most, being the steadiest on a small set."""
    weights = {"lesion_iou": 0.6, "leaf_iou": 0.6, "severity_ccc": 0.2, "grade_accuracy": 0.2}
    return sum(weight * (headline[name] or 0.0) for name, weight in weights.items())


def _remembering(runner: Runner, min_score: float) -> Runner:
    """Runs the network once for each view of a photo, however many thresholds are tried."""
    seen: dict[tuple[int, ...], Outputs] = {}

    def run(photo: np.ndarray, _: float) -> Outputs:
        key = (zlib.crc32(photo.tobytes()), *photo.shape)
        if key not in seen:
            seen[key] = runner(photo, min_score)
        return seen[key]

    return run
