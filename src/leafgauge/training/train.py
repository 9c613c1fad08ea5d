"""From labelled photos to a model folder."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PIL import Image

from leafgauge.core.class_names import classes_problem
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import replacing
from leafgauge.inference.model import Model, load_model
from leafgauge.labels.checks.data_check import check_dataset
from leafgauge.labels.dataset import read_dataset
from leafgauge.methods.registry import method_type
from leafgauge.model_folder.config import Thresholds
from leafgauge.training.data.preparation import TrainingData, load_training_data, split_for_training
from leafgauge.training.export.card import read_about
from leafgauge.training.export.model_folder import (
    CONTACT_SHEET_FILE,
    MODEL_OUTPUTS,
    model_config,
    write_model,
)
from leafgauge.training.job import Job
from leafgauge.training.loop.budget import Budget
from leafgauge.training.loop.fit import fit
from leafgauge.training.loop.validation import Validation, live_runners
from leafgauge.training.run import Run, started
from leafgauge.training.starting_point import choose_kind, method_settings, read_starting_model
from leafgauge.training.workspace import begin, check_apart, check_workspace, dataset_digest, end

_MIN_CHECKED_PHOTOS = 24
_MIN_CHECKS, _MAX_CHECKS = 2, 8
_CHECKED_PHOTOS_A_STEP = 4  # Validating this many photos takes about as long as one step.
_CHECKING_SHARE = 0.08  # Validation may take this share of a budget in minutes.


def train(
    data: str | Path,
    out: str | Path,
    *,
    method: str | None = None,
    kind: str | None = None,
    start_from: str | Path | None = None,
    classes: dict[str, str] | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    settings: dict[str, Any] | None = None,
    init: str | Path | None = None,
    teacher: str | Path | None = None,
    about: str | Path | None = None,
    track_ap: bool = False,
    device: str | None = None,
    overwrite: bool = False,
    say: Callable[[str], None] = print,
    progress: Callable[[float], None] | None = None,
) -> Model:
    """Train a model on labelled photos, and write it to the folder `out`.

    Repeating an interrupted call resumes it. This needs the `train` extra.

    Args:
        data: A folder of labelled photos, in any format that `read_dataset` reads.
        out: The model folder to write.
        method: `swift`, `ds-detr`, `rdm` or a baseline. By default it is that of `start_from`, or `swift`.
        kind: `leaf` for severity per leaf, or `canopy` for the lesions' share of a stand. By default the
            labels decide.
        start_from: A model to fine-tune (a bundled name, a folder or `hf:OWNER/REPO`), or a folder that
            `pretrain` wrote.
        classes: New names for the labels' classes or mask values, such as `{"Blatt": "leaf"}`.
        minutes: The wall-clock budget, which includes reading, validation and export.
        steps: The budget in steps, which makes a run repeatable. With neither budget, the run lasts the
            method's usual number of epochs.
        seed: Decides the validation split, the batches and new weights.
        settings: Changes to the method's settings, by name, such as `{"batch_size": 8}`.
        init: A file of published weights to start from, in place of the usual ones.
        teacher: For `swift`, a larger swift model whose lesions are blended into the labels.
        about: A TOML file with the crop, data and limits for the model's card.
        track_ap: Whether a method that finds instances is also validated by box and mask AP, which is slower.
            The weights with the best box AP are then kept.
        device: `cpu` or `cuda`. By default a GPU is used if there is one.
        overwrite: Whether a model in `out`, or an unfinished run with other options, may be replaced.
        say: Called with each line of news.
        progress: Called now and then with the share of the budget that is spent, from 0 to 1.

    Returns:
        The trained model. Its `config.accuracy` has the figures on the validation photos.

    Example:
        >>> model = train("labelled", "my-model", start_from="general", minutes=10)
        >>> measure("photos", model, out="results")
    """
    with started(out, (minutes, steps), seed, device, say, progress) as run:
        source = read_starting_model(start_from) if start_from else None
        method = method or (source.method if source else "swift")
        chosen = method_settings(method, settings or {}, source)
        described = read_about(Path(about) if about else None)
        dataset = read_dataset(Path(data).expanduser(), classes=classes)
        if problem := classes_problem(dataset.classes.names):
            raise LeafgaugeError(f"No model can be trained on {dataset.path}: {problem}. Change the classes.")
        kind, reason = choose_kind(method, dataset, kind, source)
        check_apart(run.folder, dataset)
        request = {
            "method": method,
            "kind": kind,
            "settings": chosen.model_dump(),
            "data": dataset_digest(dataset),
            "budget": [minutes, steps],
            "seed": seed,
            "weights": [str(path or "") for path in (start_from, init, teacher)],
        }
        with_ap = track_ap and method_type(method).output == "instances"
        job = Job(dataset, method, kind, reason, chosen, source, init, teacher, described, with_ap)
        with run.holding_folder():
            if run.world.is_main:
                _lead(job, run, request, resumes=check_workspace(run.folder, request, overwrite=overwrite))
            else:
                _follow(job, run)
    return load_model(run.folder)


def _lead(job: Job, run: Run, request: dict[str, Any], *, resumes: bool) -> None:
    out, say = run.folder, run.say
    split = split_for_training(job.dataset, run.seed)
    check = check_dataset(job.dataset, *split)
    for line in (*check.lines(), f"It will be a {job.kind} model, {job.why_kind}."):
        say(line)
    data = load_training_data(
        split, method_type(job.method), job.settings, job.kind, out, val_instances=job.with_ap
    )
    network, start = job.network(run.world.broadcast(data), run)
    notes, samples = job.notes(network, data), data.samples
    config = model_config(job.method, network, data.scale, data.thresholds, job.about, start)
    for line in (*notes, f"Starting from {start}.", f"Training {job.method} on {run.hardware}."):
        say(line)

    make_batch = network.batch_maker(samples)
    network.prepare(samples)
    validation = Validation(live_runners(network), config, data.val_samples, job.with_ap)
    validation, checks = _fit_checks_into(run.budget, validation, len(split[1]))
    frames = sum(max(1, one.class_map.size / config.scale.photo_px) for one in samples)
    begin(out, request, MODEL_OUTPUTS, resumes=resumes)
    with replacing(out / CONTACT_SHEET_FILE) as partial:
        Image.fromarray(check.contact_sheet()).save(partial, "JPEG", quality=85)
    say(f"To see that the labels were read rightly, open {out / CONTACT_SHEET_FILE}.")
    record = fit(network, make_batch, frames / job.settings.batch_size, run, validation, checks, samples)

    network.finish(samples)
    assert record.best is not None
    say("Exporting, and scoring the exported model.")
    config.thresholds = Thresholds(**record.best["thresholds"])
    config.training_steps, config.training_minutes = record.step, round(run.budget.seconds / 60, 2)
    facts = {"data_notes": notes, "record": record, "run": run}
    write_model(out, network, config, split, job.about, facts, job.source.folder if job.source else None)
    end(out)


def _follow(job: Job, run: Run) -> None:
    """Train in a process other than the main one, which only adds gradients from its own batches."""
    data: TrainingData = run.world.broadcast(None)
    network, _ = job.network(data, run)
    make_batch = network.batch_maker(data.samples)
    network.prepare(data.samples)
    fit(network, make_batch, 0, run, samples=data.samples)


def _fit_checks_into(budget: Budget, validation: Validation, val_photos: int) -> tuple[Validation, int]:
    """Return the validation to run and how often, so that it fits the budget.

    This also reserves time for the last validation, the export, and the scoring of the exported model.
    """
    worthwhile = _CHECKED_PHOTOS_A_STEP * (budget.steps or math.inf) / len(validation.samples)
    most = int(max(_MIN_CHECKS, min(_MAX_CHECKS, worthwhile)))
    if budget.minutes is None:
        return validation, most
    samples, affordable = validation.samples, _CHECKING_SHARE * 60 * budget.minutes
    per_photo = validation.estimate_seconds() / len(samples)
    step = math.ceil(len(samples) / max(_MIN_CHECKED_PHOTOS, affordable / 2 / per_photo))
    validation = replace(validation, samples=samples[::step]) if step > 1 else validation
    seconds, export_seconds = per_photo * len(validation.samples), 7 + validation.config.parameters / 1.5e6
    budget.reserve_seconds = seconds + 0.6 * per_photo * val_photos + export_seconds
    return validation, max(_MIN_CHECKS, min(most, int(affordable / seconds)))
