"""Writing a trained network as a model folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from scipy import stats

from leafgauge.core.files import file_digest, write_json, write_text
from leafgauge.core.threads import in_threads
from leafgauge.evaluation.trained_on import TrainedOn, look_code, write_list
from leafgauge.inference.cores import map_photos
from leafgauge.inference.model import Model
from leafgauge.labels.checks.duplicates import look_of
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.methods.base import Method
from leafgauge.model_folder.config import (
    CARD_FILE,
    CLASSIFIER_FILE,
    CONFIG_FILE,
    GRAPH_FILE,
    LOOKS_FILE,
    TRAINED_ON_FILE,
    WEIGHTS_FILE,
    ModelConfig,
    Scale,
    Thresholds,
)
from leafgauge.model_folder.staging import replacing_model
from leafgauge.scoring.scorecard import PhotoScore, Scorecard, partly_marked_warning
from leafgauge.training.data.working_scale import photo_at_area
from leafgauge.training.export.card import About, card_text
from leafgauge.training.export.curves import CURVES_FILE, HISTORY_FILE, write_curves
from leafgauge.training.export.onnx_graphs import count_gflops, export_graphs
from leafgauge.training.weight_files import halved, save_tensors

_FILES = (
    HISTORY_FILE,
    CURVES_FILE,
    CARD_FILE,
    TRAINED_ON_FILE,
    LOOKS_FILE,
    WEIGHTS_FILE,
    CLASSIFIER_FILE,
    GRAPH_FILE,
    CONFIG_FILE,
)
_MAX_EXAMPLE_PX = 512**2
# Each flag is set to catch this share of photos that are like the validation photos.
_FLAGGED_SHARES = {"unsure": 0.08, "unfamiliar": 0.06}
_MIN_CALIBRATING_PHOTOS = 6
CONTACT_SHEET_FILE = "labels.jpg"
MODEL_OUTPUTS = (*_FILES, CONTACT_SHEET_FILE)


def model_config(
    method: str, network: Method, scale: Scale, thresholds: Thresholds, about: About, started_from: str
) -> ModelConfig:
    """Describe a network as `config.json` does. Training and export fill in its figures later."""
    return ModelConfig(
        method=method,
        kind=network.kind,
        output=network.output,
        classes=dict(enumerate(network.classes.names)),
        scale=scale,
        thresholds=thresholds,
        max_instances=network.max_instances,
        parameters=sum(parameter.numel() for parameter in network.parameters()),
        settings=network.settings.model_dump(mode="json"),
        crop=about.crop,
        limits=about.limits,
        caveat=about.caveat,
        started_from=started_from,
    )


def write_model(
    folder: Path,
    network: Method,
    config: ModelConfig,
    split: tuple[Sequence[LabelledPhoto], Sequence[LabelledPhoto]],
    about: About,
    facts: dict[str, Any],
    started_from: Path | None = None,
) -> None:
    """Export the network, score the export, and write the model into `folder`, which the run must hold."""
    train_photos, val_photos = split
    with replacing_model(folder, _FILES) as staged:
        example_px = min(config.scale.photo_px, _MAX_EXAMPLE_PX)
        examples = [photo_at_area(photo.photo(), example_px) for photo in val_photos[:3]]
        export = export_graphs(network, config, examples, staged)
        config.gflops = round(count_gflops(network, examples[0]), 3)
        save_tensors(staged / WEIGHTS_FILE, halved(network.state_dict()))
        validate_graph(staged, config, val_photos)
        digests = sorted({file_digest(photo.photo_path) for photo in train_photos})
        write_list(staged / TRAINED_ON_FILE, digests)
        looks = {look_code(look) for look in in_threads(look_of, train_photos) if not isinstance(look, str)}
        write_list(
            staged / LOOKS_FILE, looks | (TrainedOn.read(started_from).looks if started_from else set())
        )
        counts = {
            "train_photos": len(digests),
            "val_photos": len(val_photos),
            "partly_marked": partly_marked_warning(config.partly_marked_photos, len(val_photos)),
            "export": export,
        }
        write_text(staged / CARD_FILE, card_text(folder.resolve().name, config, about, facts | counts))
        write_curves(staged, facts["record"].history)
        write_json(staged / CONFIG_FILE, config.model_dump(mode="json"))


def validate_graph(folder: Path, config: ModelConfig, photos: Sequence[LabelledPhoto]) -> None:
    """Score the exported model, and put its accuracy and the thresholds of its flags into `config`."""
    card = Scorecard(config.class_table)

    def score(model: Model, photo: LabelledPhoto) -> tuple[PhotoScore, float | None, float | None]:
        sample = photo.load()
        truth = cv2.LUT(sample.class_map, photo.legend.classes.indices_in(model.classes))
        found = model.predict(sample.photo)
        return card.score(photo.name, truth, found.class_map, sample.unmarked), found.doubt, found.strangeness

    model = Model(folder.name, folder, config)
    scores, *signals = zip(*map_photos(score, photos, model, workers=torch.get_num_threads()), strict=True)
    card.photos.extend(scores)
    config.accuracy = card.headline()
    config.partly_marked_photos = sum(score.is_partly_marked for score in scores)
    limits = {
        flag: _limit(seen, share)
        for (flag, share), seen in zip(_FLAGGED_SHARES.items(), signals, strict=True)
    }
    config.thresholds = config.thresholds.model_copy(update=limits)


def _limit(scores: Sequence[float | None], share: float) -> float | None:
    """Estimate the score that `share` of similar photos would exceed."""
    known = [score for score in scores if score is not None]
    if len(known) < _MIN_CALIBRATING_PHOTOS:
        return None
    if share * len(known) >= 2:
        return round(float(np.quantile(known, 1 - share)), 5)
    # There are too few scores to show their tail, but their cube roots are about normal.
    roots = np.cbrt(known)
    spread = stats.t.isf(share, len(roots) - 1) * np.sqrt(1 + 1 / len(roots))
    return round(float(roots.mean() + spread * roots.std(ddof=1)) ** 3, 5)
