"""From labelled photos to a model folder."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from leafgauge.core.errors import LeafgaugeError
from leafgauge.inference.config import ModelConfig, Thresholds
from leafgauge.inference.model import Model, load_model
from leafgauge.labels.dataset import read_dataset
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.methods.registry import method_type
from leafgauge.methods.swift.method import Swift
from leafgauge.training.budget import Budget
from leafgauge.training.card import read_about
from leafgauge.training.data import describe, split_for_training, stored_samples
from leafgauge.training.framing import choose_canopy_framing, choose_framing
from leafgauge.training.hardware import Hardware
from leafgauge.training.loop import Run, fit
from leafgauge.training.packaging import MODEL_OUTPUTS, write_model
from leafgauge.training.sources import choose_kind, first_weights, method_settings, read_source
from leafgauge.training.teacher import ONLY_SWIFT, load_teacher
from leafgauge.training.validation import Validation, live_runners
from leafgauge.training.workspace import check_apart, check_workspace, dataset_digest, workspace

_MAX_CHECKED_PHOTOS, _MAX_CHECKED_PX = (
    300,
    100e6,
)  # during training; the card's figures use every validation photo
_MAX_CHECKS = 8
_CHECKING_SHARE = 0.08  # of a budget in minutes


def train(
    data: str | Path,
    out: str | Path,
    *,
    method: str | None = None,
    kind: str | None = None,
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
    progress: Callable[[float], None] | None = None,
) -> Model:
    """Train on the labelled photos in `data`, and write a model folder to `out`.

    Repeating an interrupted call resumes it. docs/train.md describes the options.
    """
    budget, out = Budget(minutes, steps), Path(out).expanduser()
    run = Run(budget, seed, out, Hardware.best(), say, progress)
    source = read_source(start_from) if start_from else None
    method = method or (source.method if source else "swift")
    chosen = method_settings(method, settings or {}, source)
    described = read_about(Path(about) if about else None)
    dataset, network_type = read_dataset(Path(data).expanduser()), method_type(method)
    kind, reason = choose_kind(method, dataset, kind, source)
    check_apart(out, dataset)
    classes = dataset.classes.without_leaf if kind == "canopy" else dataset.classes
    by_instance = network_type.output == "instances"
    train_photos, val_photos = split_for_training(dataset, seed)
    request = {
        "method": method,
        "kind": kind,
        "settings": chosen.model_dump(),
        "data": dataset_digest(dataset),
        "budget": [minutes, steps],
        "seed": seed,
        "weights": [str(path or "") for path in (start_from, init, teacher)],
    }
    resumes = check_workspace(out, request, overwrite=overwrite)

    say(f"Reading {len(train_photos)} training and {len(val_photos)} validation photos.")
    say(f"It will be a {kind} model, {reason}.")
    framing = (
        choose_canopy_framing(train_photos, dataset.classes, chosen.size, native=network_type.native_scale)
        if kind == "canopy"
        else choose_framing(train_photos, classes, chosen.size, chosen.fine_width)
    )
    samples = stored_samples(train_photos, lambda photo: framing.applied(photo.load(by_instance)), out)
    loaded, with_ap = describe(samples, classes, framing), track_ap and by_instance
    val_samples = stored_samples(
        _checked(val_photos), lambda photo: framing.applied(photo.load(with_ap)), out
    )
    torch.manual_seed(seed)
    network = network_type(classes, chosen)
    network.kind = kind
    start = first_weights(network, source, init)
    run.hardware.adopt(network)
    if teacher:
        if not isinstance(network, Swift):
            raise LeafgaugeError(ONLY_SWIFT)
        network.learn_from(load_teacher(teacher, run.hardware))
    notes = [f"Instances: {dataset.instance_source}."] * by_instance + network.data_notes(loaded.samples)
    for line in (*notes, f"Starting from {start}.", f"Training {method} on {run.hardware}."):
        say(line)
    config = ModelConfig(
        method=method,
        kind=kind,
        output=network.output,
        classes=dict(enumerate(classes.names)),
        scale=loaded.scale,
        thresholds=loaded.thresholds,
        max_instances=network.max_instances,
        parameters=sum(parameter.numel() for parameter in network.parameters()),
        settings=chosen.model_dump(mode="json"),
        crop=described.crop,
        limits=described.limits,
        caveat=described.caveat,
        started_from=start,
    )

    make_batch = network.batch_maker(samples)
    network.prepare(samples)
    validation = Validation(live_runners(network), config, val_samples, with_ap)
    checks = _fit_checks_into(budget, validation, len(val_photos))
    steps_per_epoch = (
        sum(max(1, one.class_map.size / config.scale.photo_px) for one in samples) / chosen.batch_size
    )
    with workspace(out, request, MODEL_OUTPUTS, resumes=resumes):
        record = fit(network, make_batch, steps_per_epoch, run, validation, checks, samples)
        network.finish(samples)
        assert record.best is not None
        say("Exporting, and scoring the exported model.")
        config.thresholds = Thresholds(**record.best["thresholds"])
        config.training_steps, config.training_minutes = record.step, round(budget.seconds / 60, 2)
        facts = {"data_notes": notes, "record": record, "run": run}
        write_model(out, network, config, (train_photos, val_photos), described, facts)
    return load_model(out)


def _checked(photos: Sequence[LabelledPhoto]) -> Sequence[LabelledPhoto]:
    pixels = sum(math.prod(photo.size_wh) for photo in photos)
    return photos[:: math.ceil(max(len(photos) / _MAX_CHECKED_PHOTOS, pixels / _MAX_CHECKED_PX))]


def _fit_checks_into(budget: Budget, validation: Validation, val_photos: int) -> int:
    """Keeps time for the last validation, the export and its scoring. Returns how often to validate."""
    if budget.minutes is None:
        return _MAX_CHECKS
    seconds = validation.estimate_seconds()
    export_seconds = 3 + validation.config.parameters / 1.5e6
    budget.reserve_seconds = seconds * (1 + 0.6 * val_photos / len(validation.samples)) + export_seconds
    return max(2, min(_MAX_CHECKS, int(_CHECKING_SHARE * 60 * budget.minutes / seconds)))
