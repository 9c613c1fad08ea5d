"""Writing a trained network as a model folder."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from leafgauge.batch.workers import map_photos
from leafgauge.core.files import file_digest, write_json, write_text
from leafgauge.inference.config import (
    CARD_FILE,
    CONFIG_FILE,
    GRAPH_FILE,
    TRAINED_ON_FILE,
    WEIGHTS_FILE,
    ModelConfig,
)
from leafgauge.inference.model import Model
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.methods.base import Method
from leafgauge.scoring.scorecard import PhotoScore, Scorecard
from leafgauge.training.card import About, card_text
from leafgauge.training.curves import CURVES_FILE, HISTORY_FILE, write_curves
from leafgauge.training.export import export_graph
from leafgauge.training.framing import photo_at_area
from leafgauge.training.tensors import halved, save_tensors

_FILES = (HISTORY_FILE, CURVES_FILE, CARD_FILE, TRAINED_ON_FILE, WEIGHTS_FILE, GRAPH_FILE, CONFIG_FILE)
_STAGING = ".staged"
MODEL_OUTPUTS = (*_FILES, _STAGING)


def write_model(
    folder: Path,
    network: Method,
    config: ModelConfig,
    split: tuple[Sequence[LabelledPhoto], Sequence[LabelledPhoto]],
    about: About,
    facts: dict[str, Any],
) -> None:
    """The files are made aside and then moved in, so that an earlier model outlives any failure."""
    train_photos, val_photos = split
    staged = folder / _STAGING
    shutil.rmtree(staged, ignore_errors=True)  # a killed run may have left it
    staged.mkdir()
    examples = [photo_at_area(photo.photo(), config.scale.photo_px) for photo in val_photos[:3]]
    difference = export_graph(network, config, examples, staged / GRAPH_FILE)
    save_tensors(staged / WEIGHTS_FILE, halved(network.state_dict()))
    config.accuracy = _accuracy(Model(folder.name, staged, config), val_photos)
    digests = sorted({file_digest(photo.photo_path) for photo in train_photos})
    write_text(staged / TRAINED_ON_FILE, "".join(f"{digest}\n" for digest in digests))
    counts = {
        "train_photos": len(digests),
        "val_photos": len(val_photos),
        "export_difference": difference,
    }
    write_text(staged / CARD_FILE, card_text(folder.resolve().name, config, about, facts | counts))
    write_curves(staged, facts["record"].history)
    write_json(staged / CONFIG_FILE, config.model_dump(mode="json"))
    for name in _FILES:
        (staged / name).replace(folder / name)
    staged.rmdir()


def _accuracy(model: Model, photos: Sequence[LabelledPhoto]) -> dict[str, float | None]:
    card = Scorecard(model.classes)

    def score(model: Model, photo: LabelledPhoto) -> PhotoScore:
        sample = photo.load()
        return card.score(photo.name, sample.class_map, model.predict(sample.photo).class_map)

    card.photos.extend(map_photos(score, photos, model, workers=torch.get_num_threads()))
    return card.headline()
