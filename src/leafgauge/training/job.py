"""What `train` was asked for, and the network that follows from it."""

from dataclasses import dataclass
from pathlib import Path

import torch

from leafgauge.labels.dataset import Dataset
from leafgauge.methods.base import Method, Settings
from leafgauge.methods.registry import method_type
from leafgauge.model_folder.config import Kind
from leafgauge.training.data.preparation import TrainingData
from leafgauge.training.export.card import About
from leafgauge.training.run import Run
from leafgauge.training.starting_point import StartingModel, built, first_weights, read_starting_model
from leafgauge.training.teacher import load_teacher


@dataclass(frozen=True)
class Job:
    dataset: Dataset
    method: str
    kind: Kind
    why_kind: str
    settings: Settings
    source: StartingModel | None
    init: str | Path | None
    teacher: str | Path | None
    about: About
    with_ap: bool

    def network(self, data: TrainingData, run: Run) -> tuple[Method, str]:
        """Build the network with its first weights. Return it, and a phrase that says what it starts from."""
        torch.manual_seed(run.seed)
        network = built(method_type(self.method), data.classes, self.settings, self.source)
        network.kind = self.kind
        start = first_weights(network, self.source, self.init)
        run.hardware.adopt(network)
        if self.teacher:
            network.learn_from(load_teacher(self.teacher, run.hardware))
        return network, start

    def notes(self, network: Method, data: TrainingData) -> list[str]:
        notes = [f"Instances: {self.dataset.instance_source}."] if network.output == "instances" else []
        notes += network.data_notes(data.samples)
        if data.classes.diseases != self.dataset.classes.diseases:
            notes.append(
                f"{self.method} can't name diseases that lie close together, so all are called lesion."
            )
        for source in (self.source, read_starting_model(self.teacher) if self.teacher else None):
            if source and source.is_taught:
                notes.append(
                    f"Only the network of '{source.folder.resolve().name}' is used. What it was taught is "
                    "not kept, so the masks alone say what is a lesion."
                )
        return notes
