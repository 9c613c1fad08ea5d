"""A model folder, ready to run."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.prediction import Prediction
from leafgauge.inference import strategy
from leafgauge.inference.catalog import model_folder
from leafgauge.inference.config import GRAPH_FILE, ModelConfig, read_config
from leafgauge.inference.runtime import OnnxRunner
from leafgauge.inference.views import Viewer


@dataclass(frozen=True)
class Model:
    name: str
    folder: Path
    config: ModelConfig
    threads: int | None = None  # for each call of `predict`; None is every core

    @property
    def classes(self) -> Classes:
        return self.config.class_table

    @cached_property
    def hash(self) -> str:
        """SHA-256 of all that decides a result: the graph, classes, scale and thresholds."""
        with (self.folder / GRAPH_FILE).open("rb") as graph:
            digest = hashlib.file_digest(graph, "sha256")
        digest.update(self.config.model_dump_json(include={"classes", "scale", "thresholds"}).encode())
        return digest.hexdigest()

    @cached_property
    def runner(self) -> OnnxRunner:
        return OnnxRunner(self.folder / GRAPH_FILE, self.config.output, self.threads)

    def with_threads(self, threads: int | None) -> "Model":
        """The same model, with its graph loaded, so that a damaged one is noticed here."""
        model = self if threads == self.threads else replace(self, threads=threads)
        _ = model.runner
        return model

    def predict(self, photo: np.ndarray, *, candidates: bool = False) -> Prediction:
        """`photo` is (H, W, 3) uint8 RGB. Any number of threads may call this at once."""
        return strategy.predict(Viewer(photo, self.runner, self.config, candidates))


def load_model(model: str | Path | Model, *, threads: int | None = None) -> Model:
    """Open a bundled model by name, a model folder, or `hf:OWNER/REPO`."""
    if isinstance(model, Model):
        return model if threads is None else model.with_threads(threads)
    folder = model_folder(model)
    config = read_config(folder)
    if not (folder / GRAPH_FILE).is_file():
        raise LeafgaugeError(f"{folder} is not a whole model folder: it has no {GRAPH_FILE}.")
    name = str(model) if str(model).startswith("hf:") else folder.resolve().name
    return Model(name, folder, config).with_threads(threads)
