"""What the main process does between steps: it averages weights, records losses, validates and saves."""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch

from leafgauge.core.errors import LeafgaugeError
from leafgauge.methods.base import Task
from leafgauge.training.loop.checkpoint import RunState, cloned, copy_into
from leafgauge.training.run import Run

_LOSS_POINTS = 100  # The history gets about this many rows of losses.
_MIN_SAVE_INTERVAL = 10.0  # Checkpoints are at least this many seconds apart.
_MAX_SAVING_SHARE = 0.02  # Saving checkpoints takes at most this share of the time.
_AVERAGED_SHARE = 0.1  # The weight average reaches back over about this share of the steps so far.

# A function that scores the task as it stands. The highest "score" wins, and "metrics" go into the history.
Validate = Callable[[], dict[str, Any]]


class Monitor:
    def __init__(self, task: Task, state: RunState, run: Run, validate: Validate | None) -> None:
        self._task, self._state, self._run, self._validate = task, state, run, validate
        self._losses: dict[str, list[torch.Tensor]] = defaultdict(list)
        self._next_save = 0.0

    def after_step(self, losses: dict[str, torch.Tensor], earlier: float) -> float | None:
        """Do what is due after a step, and return the run's progress, or None once it is over.

        `earlier` is the progress before the step.
        """
        run, record = self._run, self._state.record
        for name, value in losses.items():
            self._losses[name].append(value)
        self._update_average()
        progress = run.budget.progress(record.step)
        is_due = int(progress * record.checks) > record.validations
        if is_due or int(progress * _LOSS_POINTS) > int(earlier * _LOSS_POINTS):
            record.history.append({"step": record.step, "seconds": run.budget.seconds, **self._mean_losses()})
            if run.progress:
                run.progress(progress)
        if is_due:
            record.validations = int(progress * record.checks)
            if self._validate:
                self._keep_if_best(self._validate)
            run.say(_progress_line(progress, record.history[-1]))
        if self.is_over or time.monotonic() >= self._next_save:
            self._save()
        return None if self.is_over else progress

    @property
    def is_over(self) -> bool:
        return self._state.record.validations >= self._state.record.checks

    def finish(self) -> None:
        state, record = self._state, self._state.record
        for row in record.history:
            if record.best and row["step"] == record.best["step"]:
                row["kept"] = True
        self._task.load_state_dict(state.best or state.weights | state.average)

    def _save(self) -> None:
        started = time.monotonic()
        self._state.save(self._run.checkpoint)
        self._next_save = started + max(_MIN_SAVE_INTERVAL, (time.monotonic() - started) / _MAX_SAVING_SHARE)

    def _update_average(self) -> None:
        if (state := self._state).average:
            share = 1 / (1 + _AVERAGED_SHARE * (state.record.step - 1))
            current = [state.weights[name] for name in state.average]
            torch._foreach_lerp_(list(state.average.values()), current, share)

    def _mean_losses(self) -> dict[str, float]:
        means = {f"loss_{name}": torch.stack(own).float().mean().item() for name, own in self._losses.items()}
        self._losses.clear()
        if not math.isfinite(total := sum(means.values())):
            raise LeafgaugeError("Training diverged: the loss is not a number. Lower the learning rate.")
        return {"loss": total, **means}

    def _keep_if_best(self, validate: Validate) -> None:
        state, record = self._state, self._state.record
        averaged = {name: state.weights[name] for name in state.average}
        live = cloned(averaged)
        copy_into(averaged, state.average)
        self._task.eval()
        report = validate()
        record.history[-1].update(report["metrics"])
        if record.best is None or report["score"] >= record.best["score"]:
            record.best = {**report, "step": record.step}
            state.best = cloned(state.weights)
        copy_into(averaged, live)
        self._task.train()


def _progress_line(progress: float, row: dict[str, Any]) -> str:
    shown = {"loss": "loss", "lesion_iou": "lesion IoU", "severity_ccc": "CCC", "grade_accuracy": "grade"}
    shown |= {"box_ap": "box AP", "patch_iou": "patch IoU", "blind_iou": "blind"}
    figures = [f"{label} {row[key]:.3f}" for key, label in shown.items() if row.get(key) is not None]
    return "  ".join([f"{progress:4.0%}", f"{row['seconds'] / 60:.1f} min", f"step {row['step']}", *figures])
