"""The one training loop."""

import itertools
import math
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.sample import Sample
from leafgauge.methods.base import Batch, BatchMaker, Method, Plan, Task
from leafgauge.training.budget import Budget
from leafgauge.training.checkpoint import CHECKPOINT_FILE, Record, RunState, cloned, copy_into
from leafgauge.training.hardware import Hardware

_MIN_DEFAULT_STEPS = 600  # a few photos need more passes than many do
_LOSS_POINTS = 100  # rows of losses in the history
_MIN_SAVE_INTERVAL = 10.0  # seconds
_MAX_SAVING_SHARE = 0.02  # of the time
_AVERAGED_SHARE = 0.1  # the weight average reaches back over about this share of the steps so far

# Scores the task as it stands. The highest "score" wins, and "metrics" go into the history.
Validate = Callable[[], dict[str, Any]]


@dataclass(frozen=True)
class Run:
    """The circumstances of a run, whatever it trains."""

    budget: Budget
    seed: int
    folder: Path
    hardware: Hardware
    say: Callable[[str], None]
    progress: Callable[[float], None] | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**32:
            raise LeafgaugeError(f"--seed must be from 0 to {2**32 - 1}, not {self.seed}.")

    @property
    def checkpoint(self) -> Path:
        return self.folder / CHECKPOINT_FILE


def fit(
    task: Task,
    make_batch: BatchMaker,
    steps_per_epoch: float,
    run: Run,
    validate: Validate | None = None,
    checks: int = 8,
    samples: Sequence[Sample] = (),
) -> Record:
    """Optimise until the budget ends, validating `checks` times, and leave the best weights in `task`.

    With its `samples`, a method can feed its false alarms back into its batches.
    """
    plan, budget = task.plan(), run.budget
    rates = [group["lr"] for group in plan.optimizer.param_groups]
    if budget.minutes is None and budget.steps is None:
        budget.steps = max(_MIN_DEFAULT_STEPS, math.ceil(plan.steps or plan.epochs * steps_per_epoch))
    state = RunState(task.state_dict(), plan.optimizer, budget)
    if plan.average_weights:
        state.average = cloned({name: t for name, t in state.weights.items() if t.is_floating_point()})
    budget.begin_steps()
    if run.checkpoint.exists():
        state.load(run.checkpoint)
        run.say(f"Resuming from step {state.record.step}.")
    record = state.record

    losses: dict[str, list[torch.Tensor]] = defaultdict(list)

    def fresh_batches() -> Generator[Batch, None, None]:
        if state.feedback and isinstance(task, Method):
            return _batches(
                task.batch_maker_after(samples, state.feedback["places"].numpy()), run, record.step
            )
        return _batches(make_batch, run, record.step)

    batches = fresh_batches()
    progress, next_save = budget.progress(record.step), 0.0
    task.train()
    while record.validations < checks:
        if samples and isinstance(task, Method) and task.feedback_due(record.searches, record.step, progress):
            batches.close()
            with torch.no_grad(), run.hardware.autocast():
                state.feedback = {"places": torch.tensor(task.eval().false_alarms(samples, record.searches))}
            task.train()
            record.searches += 1
            batches = fresh_batches()
        for group, rate in zip(plan.optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * plan.rate_factor(progress)
        torch.manual_seed(hash((run.seed, record.step)))  # dropout then repeats after a resume too
        for name, value in _step(task, plan, next(batches), run.hardware).items():
            losses[name].append(value)
        record.step += 1
        _update_average(state)
        earlier, progress = progress, budget.progress(record.step)
        is_due = int(progress * checks) > record.validations
        if is_due or int(progress * _LOSS_POINTS) > int(earlier * _LOSS_POINTS):
            record.history.append({"step": record.step, "seconds": budget.seconds, **_mean_losses(losses)})
            if run.progress:
                run.progress(progress)
        if is_due:
            record.validations = int(progress * checks)
            if validate:
                _validate(task, state, validate)
            run.say(_progress_line(progress, record.history[-1]))
        if record.validations == checks or time.monotonic() >= next_save:
            started = time.monotonic()
            state.save(run.checkpoint)
            next_save = started + max(_MIN_SAVE_INTERVAL, (time.monotonic() - started) / _MAX_SAVING_SHARE)
    batches.close()
    for row in record.history:
        if record.best and row["step"] == record.best["step"]:
            row["kept"] = True
    task.load_state_dict(state.best or state.weights | state.average)
    task.eval()
    return record


def _step(task: Task, plan: Plan, batch: Batch, hardware: Hardware) -> dict[str, torch.Tensor]:
    with hardware.autocast():
        terms = task.losses(hardware.moved(batch))
    torch.stack([term.float() for term in terms.values()]).sum().backward()
    if plan.clip_norm:
        parameters = [parameter for group in plan.optimizer.param_groups for parameter in group["params"]]
        torch.nn.utils.clip_grad_norm_(parameters, plan.clip_norm, foreach=True)
    plan.optimizer.step()
    plan.optimizer.zero_grad()
    return {name: term.detach() for name, term in terms.items()}


def _update_average(state: RunState) -> None:
    if state.average:
        share = 1 / (1 + _AVERAGED_SHARE * (state.record.step - 1))
        current = [state.weights[name] for name in state.average]
        torch._foreach_lerp_(list(state.average.values()), current, share)


def _mean_losses(losses: dict[str, list[torch.Tensor]]) -> dict[str, float]:
    means = {f"loss_{name}": torch.stack(values).float().mean().item() for name, values in losses.items()}
    losses.clear()
    if not math.isfinite(total := sum(means.values())):
        raise LeafgaugeError("Training diverged: the loss is not a number. Lower the learning rate.")
    return {"loss": total, **means}


def _validate(task: Task, state: RunState, validate: Validate) -> None:
    live = cloned({name: state.weights[name] for name in state.average})
    averaged = {name: state.weights[name] for name in state.average}
    copy_into(averaged, state.average)
    task.eval()
    report, record = validate(), state.record
    record.history[-1].update(report["metrics"])
    if record.best is None or report["score"] >= record.best["score"]:
        record.best = {**report, "step": record.step}
        state.best = cloned(state.weights)
    copy_into(averaged, live)
    task.train()


def _progress_line(progress: float, row: dict[str, Any]) -> str:
    shown = {"loss": "loss", "lesion_iou": "lesion IoU", "severity_ccc": "CCC", "grade_accuracy": "grade"}
    figures = [f"{label} {row[key]:.3f}" for key, label in shown.items() if row.get(key) is not None]
    return "  ".join([f"{progress:4.0%}", f"{row['seconds'] / 60:.1f} min", f"step {row['step']}", *figures])


class _BatchesByStep(Dataset[Batch]):
    def __init__(self, make_batch: BatchMaker, seed: int) -> None:
        self._make_batch, self._seed = make_batch, seed

    def __getitem__(self, step: int) -> Batch:
        return self._make_batch(np.random.default_rng([self._seed, step]))


def _single_threaded(worker: int) -> None:
    cv2.setNumThreads(0)


def _batches(make_batch: BatchMaker, run: Run, first_step: int) -> Generator[Batch, None, None]:
    # OpenCV's own threads would fight the network's, and don't survive a fork.
    threads, workers = cv2.getNumThreads(), run.hardware.loader_workers
    cv2.setNumThreads(0)
    try:
        yield from DataLoader(
            _BatchesByStep(make_batch, run.seed),
            batch_size=None,
            sampler=itertools.count(first_step),
            num_workers=workers,
            # A spawned worker would import torch again and be sent its own copy of every photo.
            multiprocessing_context="fork" if workers and sys.platform == "linux" else None,
            worker_init_fn=_single_threaded,
            pin_memory=run.hardware.device.type == "cuda",
            generator=torch.Generator(),  # or the loader would draw from the generator that dropout uses
        )
    finally:
        cv2.setNumThreads(threads)
