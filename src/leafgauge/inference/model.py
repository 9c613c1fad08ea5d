"""A model folder, ready to run."""

import hashlib
from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.prediction import Prediction
from leafgauge.inference import strategy
from leafgauge.inference.taught.lesions import with_lesson
from leafgauge.inference.views import Viewer
from leafgauge.model_folder.catalog import HUB_PREFIX, model_folder
from leafgauge.model_folder.config import ModelConfig, read_config
from leafgauge.model_folder.contract import CheckedRunner
from leafgauge.model_folder.runtime import CONTRACTS, OnnxRunner, Runner, contracts_of

_ZOOM_RANGE = (0.01, 4)


@dataclass(frozen=True)
class Model:
    """A model that is ready to run, as `load_model`, `train` and `teach` return it.

    Attributes:
        name: The name that results record.
        folder: The folder with its files.
        config: Its `config.json`, which holds the classes, thresholds and accuracy.
        threads: How many cores each call of `predict` uses, or None for all.
        device: Where it runs, if that was chosen: `cpu` or `cuda`.
        revision: The commit, for a model from the Hugging Face Hub.

    Example:
        >>> model = load_model("tomato")
        >>> model.classes.diseases, model.config.accuracy
    """

    name: str
    folder: Path
    config: ModelConfig
    threads: int | None = None
    device: str | None = None
    revision: str | None = None

    @property
    def classes(self) -> Classes:
        """The model's classes. `classes.names` has the name of each value in a class map."""
        return self.config.class_table

    @property
    def graph_files(self) -> dict[str, Path]:
        return {name: self.folder / CONTRACTS[name].file for name in contracts_of(self.config.output)}

    @cached_property
    def hash(self) -> str:
        """SHA-256 of all that decides a result: the graphs, classes, scale, thresholds and lessons."""
        digest = hashlib.sha256()
        for path in self.graph_files.values():
            with path.open("rb") as graph:
                hashlib.file_digest(graph, lambda: digest)
        deciding = {"classes", "scale", "thresholds", *(["taught"] if self.config.taught else [])}
        digest.update(self.config.model_dump_json(include=deciding, exclude_unset=True).encode())
        return digest.hexdigest()

    @cached_property
    def runners(self) -> dict[str, Runner]:
        return dict(self._checked_runners)

    @cached_property
    def _checked_runners(self) -> dict[str, CheckedRunner]:
        config = self.config.of_network
        return {
            name: CheckedRunner(OnnxRunner(path, name, self.threads, self.device), path, name, config)
            for name, path in self.graph_files.items()
        }

    def with_threads(self, threads: int | None) -> "Model":
        """Return the same model for so many threads, with its graph loaded, so that damage shows here."""
        model = self if threads == self.threads else replace(self, threads=threads)
        _ = model.runners
        return model

    def check_zoom(self, zoom: float | None) -> None:
        """Raise LeafgaugeError unless `predict` can take this `zoom`."""
        if zoom is None:
            return
        if self.config.kind != "canopy":
            raise LeafgaugeError(f"--zoom is for canopy models; '{self.name}' goes by each leaf's width.")
        if not (isinstance(zoom, Real) and _ZOOM_RANGE[0] <= zoom <= _ZOOM_RANGE[1]):
            raise LeafgaugeError(
                f"--zoom is {zoom!r}. Give {_ZOOM_RANGE[0]} to {_ZOOM_RANGE[1]}; 0.5 halves."
            )

    def predict(
        self, photo: np.ndarray, *, candidates: bool = False, zoom: float | None = None
    ) -> Prediction:
        """Give each pixel of a photo a class. Any number of threads may call this at once.

        Args:
            photo: An upright (H, W, 3) uint8 array in RGB order.
            candidates: Whether a model that finds instances also returns the doubtful ones, as AP needs.
            zoom: A canopy model's working scale, where 0.5 halves the photo. By default it is chosen for each
                photo.

        Returns:
            A prediction, whose `class_map` is (H, W) uint8 indices into `classes.names`.

        Example:
            >>> model = load_model("general")
            >>> found = model.predict(numpy.asarray(Image.open("leaf.jpg").convert("RGB")))
            >>> lesions = found.class_map >= model.classes.first_disease
        """
        self.check_zoom(zoom)
        network, taught = self.config.of_network, self.config.taught
        # A lesson changes the lesions, so the network's own candidates would not be the model's.
        prediction = strategy.predict(Viewer(photo, self.runners, network, candidates and not taught), zoom)
        classes = network.class_table
        for lesson in taught.lessons if taught else ():
            prediction, classes = with_lesson(photo, prediction, lesson, classes, network), lesson.class_table
        return prediction

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the open graphs, since another process opens them for itself."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


def load_model(model: str | Path | Model, *, threads: int | None = None, device: str | None = None) -> Model:
    """Open a model once, to use it many times or to look at its classes.

    Args:
        model: A name from `leafgauge models`, a model folder, `hf:OWNER/REPO` or a loaded model.
        threads: How many cores each call of `predict` uses. By default it uses all.
        device: Where the model runs: `cpu` or `cuda`.

    Returns:
        The model, which `measure`, `evaluate` and `teach` take in place of a name.

    Example:
        >>> load_model("general").classes.names
    """
    if isinstance(model, Model):
        model = model if device in (None, model.device) else replace(model, device=device)
        return model.with_threads(threads or model.threads)
    folder = model_folder(model)
    from_hub = isinstance(model, str) and model.startswith(HUB_PREFIX)
    name = str(model) if from_hub else folder.resolve().name
    # The hub's cache names a snapshot's folder after its commit.
    opened = Model(name, folder, read_config(folder), threads, device, folder.name if from_hub else None)
    for path in opened.graph_files.values():
        if not path.is_file():
            raise LeafgaugeError(f"{folder} is not a whole model folder: it has no {path.name}.")
    for runner in opened._checked_runners.values():
        runner.try_out()
    return opened
