"""From labelled photos to a model folder."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from PIL import Image

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import replacing
from leafgauge.inference.config import ModelConfig, Thresholds
from leafgauge.inference.model import Model, load_model
from leafgauge.labels.check import check_dataset
from leafgauge.labels.dataset import read_dataset
from leafgauge.methods.registry import method_type
from leafgauge.methods.swift.method import Swift
from leafgauge.training.budget import Budget
from leafgauge.training.card import read_about
from leafgauge.training.data import load_training_data, split_for_training
from leafgauge.training.hardware import Hardware
from leafgauge.training.loop import Run, fit
from leafgauge.training.packaging import CONTACT_SHEET_FILE, MODEL_OUTPUTS, write_model
from leafgauge.training.sources import choose_kind, first_weights, method_settings, read_source
from leafgauge.training.teacher import ONLY_SWIFT, load_teacher
from leafgauge.training.validation import Validation, live_runners
from leafgauge.training.workspace import check_apart, check_workspace, dataset_digest, workspace

_MIN_CHECKED_PHOTOS = 24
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

    check = check_dataset(dataset, train_photos, val_photos)
    for line in (*check.lines(), f"It will be a {kind} model, {reason}."):
        say(line)
    with_ap = track_ap and by_instance
    loaded = load_training_data(
        (train_photos, val_photos), network_type, chosen, kind, out, val_instances=with_ap
    )
    classes, samples = loaded.classes, loaded.samples
    torch.manual_seed(seed)
    network = network_type(classes, chosen)
    network.kind = kind
    start = first_weights(network, source, init)
    run.hardware.adopt(network)
    if teacher:
        if not isinstance(network, Swift):
            raise LeafgaugeError(ONLY_SWIFT)
        network.learn_from(load_teacher(teacher, run.hardware))
    notes = [f"Instances: {dataset.instance_source}."] * by_instance + network.data_notes(samples)
    if classes.diseases != dataset.classes.diseases:
        notes.append(f"The diseases lie too close together for {method} to name, so all are called lesion.")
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
    validation = Validation(live_runners(network), config, loaded.val_samples, with_ap)
    validation, checks = _fit_checks_into(budget, validation, len(val_photos))
    steps_per_epoch = (
        sum(max(1, one.class_map.size / config.scale.photo_px) for one in samples) / chosen.batch_size
    )
    with workspace(out, request, MODEL_OUTPUTS, resumes=resumes):
        with replacing(out / CONTACT_SHEET_FILE) as partial:
            Image.fromarray(check.contact_sheet()).save(partial, "JPEG", quality=85)
        say(f"To see that the labels were read rightly, open {out / CONTACT_SHEET_FILE}.")
        record = fit(network, make_batch, steps_per_epoch, run, validation, checks, samples)
        network.finish(samples)
        assert record.best is not None
        say("Exporting, and scoring the exported model.")
        config.thresholds = Thresholds(**record.best["thresholds"])
        config.training_steps, config.training_minutes = record.step, round(budget.seconds / 60, 2)
        facts = {"data_notes": notes, "record": record, "run": run}
        write_model(out, network, config, (train_photos, val_photos), described, facts)
    return load_model(out)


def _fit_checks_into(budget: Budget, validation: Validation, val_photos: int) -> tuple[Validation, int]:
    """Keeps time for the last validation, the export and its scoring. Says what to validate, how often."""
    if budget.minutes is None:
        return validation, _MAX_CHECKS
    samples, affordable = validation.samples, _CHECKING_SHARE * 60 * budget.minutes
    per_photo = validation.estimate_seconds() / len(samples)
    step = math.ceil(len(samples) / max(_MIN_CHECKED_PHOTOS, affordable / 2 / per_photo))
    validation = replace(validation, samples=samples[::step]) if step > 1 else validation
    seconds, export_seconds = per_photo * len(validation.samples), 3 + validation.config.parameters / 1.5e6
    budget.reserve_seconds = seconds + 0.6 * per_photo * val_photos + export_seconds
    return validation, max(2, min(_MAX_CHECKS, int(affordable / seconds)))
