"""Writing a trained network as a model folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from leafgauge.batch.workers import map_photos
from leafgauge.core.files import write_json, write_text
from leafgauge.inference.config import CARD_FILE, CONFIG_FILE, GRAPH_FILE, WEIGHTS_FILE, ModelConfig
from leafgauge.inference.model import Model
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.methods.base import Method
from leafgauge.scoring.scorecard import PhotoScore, Scorecard
from leafgauge.training.card import About, card_text
from leafgauge.training.curves import CURVES_FILE, HISTORY_FILE
from leafgauge.training.data import photo_at_area
from leafgauge.training.export import export_graph
from leafgauge.training.tensors import halved, save_tensors

MODEL_FILES = (CONFIG_FILE, GRAPH_FILE, WEIGHTS_FILE, CARD_FILE, HISTORY_FILE, CURVES_FILE)


def write_model(
    folder: Path,
    network: Method,
    config: ModelConfig,
    val_photos: Sequence[LabelledPhoto],
    about: About,
    facts: dict[str, Any],
) -> None:
    # The config goes first and comes back last, so a mix of old and new files never passes for a model.
    (folder / CONFIG_FILE).unlink(missing_ok=True)
    examples = [photo_at_area(one.load().photo, config.scale.photo_px) for one in val_photos[:3]]
    difference = export_graph(network, config, examples, folder / GRAPH_FILE)
    save_tensors(folder / WEIGHTS_FILE, halved(network.state_dict()))
    config.accuracy = _accuracy(Model(folder.name, folder, config), val_photos)
    facts = facts | {"export_difference": difference, "val_photos": len(val_photos)}
    write_text(folder / CARD_FILE, card_text(folder.resolve().name, config, about, facts))
    write_json(folder / CONFIG_FILE, config.model_dump(mode="json"))


def _accuracy(model: Model, photos: Sequence[LabelledPhoto]) -> dict[str, float | None]:
    card = Scorecard(model.classes)

    def score(model: Model, photo: LabelledPhoto) -> PhotoScore:
        sample = photo.load()
        return card.score(photo.name, sample.class_map, model.predict(sample.photo).class_map)

    card.photos.extend(map_photos(score, photos, model, workers=torch.get_num_threads()))
    return card.headline()
