"""From labelled photos to a model folder."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from leafgauge.batch.workers import map_photos
from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_json, write_text
from leafgauge.inference.config import (
    CARD_FILE,
    CONFIG_FILE,
    GRAPH_FILE,
    WEIGHTS_FILE,
    ModelConfig,
    Thresholds,
)
from leafgauge.inference.model import Model, load_model
from leafgauge.labels.dataset import read_dataset
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.methods.base import Method
from leafgauge.methods.registry import method_type
from leafgauge.methods.swift.method import Swift, SwiftSettings
from leafgauge.scoring.scorecard import Scorecard
from leafgauge.training.budget import Budget
from leafgauge.training.card import card_text, read_about
from leafgauge.training.curves import CURVES_FILE, HISTORY_FILE, write_curves
from leafgauge.training.data import at_area, load_training_data
from leafgauge.training.export import export_graph
from leafgauge.training.hardware import Hardware
from leafgauge.training.loop import Run, fit
from leafgauge.training.sources import Source, first_weights, read_source, resolve_settings
from leafgauge.training.tensors import halved, save_tensors
from leafgauge.training.validation import LiveRunner, Validation
from leafgauge.training.workspace import check_workspace, close_workspace, files_digest, open_workspace

_OUTPUTS = (CONFIG_FILE, GRAPH_FILE, WEIGHTS_FILE, CARD_FILE, HISTORY_FILE, CURVES_FILE)
_MAX_CHECKED_PHOTOS = 300  # during training; the card's figures use every validation photo
_MAX_CHECKS = 8
_CHECKING_SHARE = 0.08  # of a budget in minutes


def train(
    data: str | Path,
    out: str | Path,
    *,
    method: str | None = None,
    start_from: str | Path | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    settings: dict[str, Any] | None = None,
    init: str | Path | None = None,
    teacher: str | Path | None = None,
    about: str | Path | None = None,
    track_ap: bool = False,
    overwrite: bool = False,
    say: Callable[[str], None] = print,
) -> Model:
    """Train on the labelled photos in `data`, and write a model folder to `out`.

    Repeating an interrupted call resumes it. docs/train.md describes the options.
    """
    budget, out = Budget(minutes, steps), Path(out)
    source = read_source(start_from) if start_from else None
    method = method or (source.method if source else "swift")
    network_type = method_type(method)
    if source and source.method != method:
        raise LeafgaugeError(
            f"{start_from} is for --method {source.method}, so {method} can't start from it."
        )
    chosen = resolve_settings(network_type.settings_type, settings or {}, source)
    described = read_about(Path(about) if about else None)
    dataset, by_instance = read_dataset(data), network_type.output == "instances"
    classes = dataset.classes
    if not classes.diseases:
        raise LeafgaugeError(f"The classes of {data} name no kind of lesion, so there is nothing to learn.")
    if by_instance and not classes.has_leaf:
        raise LeafgaugeError(
            f"{method} needs a 'leaf' class to grade by, and {data} has none. Mark the leaves, or use swift."
        )
    train_photos, val_photos = dataset.split(seed)
    files = [path for photo in train_photos + val_photos for path in (photo.photo_path, photo.mask_path)]
    request = {
        "method": method,
        "settings": chosen.model_dump(),
        "data": [files_digest(files), classes.names],
        "budget": [minutes, steps],
        "seed": seed,
        "weights": [str(path or "") for path in (start_from, init, teacher)],
    }
    resumes = check_workspace(out, request, overwrite=overwrite)

    run = Run(budget, seed, out, Hardware.best(), say)
    say(f"Reading {len(train_photos)} training and {len(val_photos)} validation photos.")
    loaded = load_training_data(train_photos, classes, chosen.size, instances=by_instance)
    checked = val_photos[:: -(-len(val_photos) // _MAX_CHECKED_PHOTOS)]
    with_ap = track_ap and by_instance
    val_samples = [at_area(photo.load(with_ap), loaded.scale.photo_px) for photo in checked]
    torch.manual_seed(seed)
    network = network_type(classes, chosen)
    start = first_weights(network, source, init)
    run.hardware.adopt(network)
    if teacher:
        _add_teacher(network, read_source(teacher), run.hardware)
    notes = [f"Instances: {dataset.instance_source}."] * by_instance + network.data_notes(loaded.samples)
    for line in (*notes, f"Starting from {start}.", f"Training {method} on {run.hardware}."):
        say(line)
    config = ModelConfig(
        method=method,
        output=network.output,
        classes=dict(enumerate(classes.names)),
        scale=loaded.scale,
        thresholds=loaded.thresholds,
        max_instances=network.max_instances,
        parameters=sum(parameter.numel() for parameter in network.parameters()),
        settings=chosen.model_dump(mode="json"),
        crop=described.crop,
        limits=described.limits,
    )

    validation = Validation(LiveRunner(network.eval().graph(), network.output), config, val_samples, with_ap)
    checks = _fit_checks_into(budget, validation, len(val_photos))
    open_workspace(out, request, _OUTPUTS, resumes=resumes)
    record = fit(network, network.batch_maker(loaded.samples), len(train_photos), run, validation, checks)
    assert record.best is not None

    say("Exporting, and scoring the exported model.")
    config.thresholds = Thresholds(**record.best["thresholds"])
    (out / CONFIG_FILE).unlink(
        missing_ok=True
    )  # it comes back last: old and new files never pass for a model
    difference = export_graph(network, config, [sample.photo for sample in val_samples[:3]], out / GRAPH_FILE)
    save_tensors(out / WEIGHTS_FILE, halved(network.state_dict()))
    config.accuracy = _accuracy(Model(out.name, out, config), val_photos, classes)
    facts = {
        "train_photos": len({photo.photo_path.resolve() for photo in train_photos}),
        "val_photos": len(val_photos),
        "data_notes": notes,
        "start": start,
        "steps": record.step,
        "best_step": record.best["step"],
        "minutes": budget.seconds / 60,
        "hardware": run.hardware,
        "seed": seed,
        "export_difference": difference,
    }
    write_curves(out, record.history)
    write_text(out / CARD_FILE, card_text(out.resolve().name, config, described, facts))
    write_json(out / CONFIG_FILE, config.model_dump(mode="json"))
    close_workspace(out)
    return load_model(out)


def _add_teacher(student: Method, source: Source, hardware: Hardware) -> None:
    if not isinstance(student, Swift) or source.method != "swift" or source.classes is None:
        raise LeafgaugeError("--teacher takes a swift model, and teaches only swift.")
    teacher = Swift(source.classes, SwiftSettings(**source.settings))
    teacher.load_trained(source.tensors(), source.classes)
    hardware.adopt(teacher)
    student.learn_from(teacher)


def _fit_checks_into(budget: Budget, validation: Validation, val_photos: int) -> int:
    """Keeps time for the last validation, the export and its scoring. Returns how often to validate."""
    if budget.minutes is None:
        return _MAX_CHECKS
    seconds = validation.estimate_seconds()
    export_seconds = 3 + validation.config.parameters / 1.5e6
    budget.reserve_seconds = seconds * (1 + 0.4 * val_photos / len(validation.samples)) + export_seconds
    return max(2, min(_MAX_CHECKS, int(_CHECKING_SHARE * 60 * budget.minutes / seconds)))


def _accuracy(model: Model, photos: Sequence[LabelledPhoto], classes: Classes) -> dict[str, float | None]:
    def both_maps(model: Model, photo: LabelledPhoto) -> tuple[Any, ...]:
        sample = photo.load()
        return photo.name, sample.class_map, model.predict(sample.photo).class_map

    card = Scorecard(classes)
    for maps in map_photos(both_maps, photos, model, workers=torch.get_num_threads()):
        card.add(*maps)
    return card.headline()
