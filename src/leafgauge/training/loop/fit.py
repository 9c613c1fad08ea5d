"""The one training loop."""

import math
from collections.abc import Sequence
from contextlib import closing
from functools import partial

import torch

from leafgauge.inference.cores import opencv_threads
from leafgauge.labels.sample import Sample
from leafgauge.methods.base import BatchMaker, Method, Plan, Task
from leafgauge.training.data.loader import BatchLoader
from leafgauge.training.loop.checkpoint import Record, RunState, cloned
from leafgauge.training.loop.monitor import Monitor, Validate
from leafgauge.training.loop.step import TrainStep
from leafgauge.training.run import Run

# A small set needs more epochs than a large one, so there is a least number of steps.
_MIN_DEFAULT_STEPS = 600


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

    If `samples` is given, a method can search them for its false alarms and train on those. Among several
    processes, only the main one ends with the best weights and the whole record.
    """
    plan, world = task.train().plan(), run.world
    take_step = TrainStep(task, plan, run)
    state = _first_state(task, plan, steps_per_epoch, run, checks)
    record, monitor = state.record, Monitor(task, state, run, validate)
    searching = task if samples and isinstance(task, Method) else None
    progress = world.from_main(lambda: None if monitor.is_over else run.budget.progress(record.step))

    def latest_maker() -> BatchMaker:
        if searching is None or not state.feedback:
            return make_batch
        return searching.batch_maker_after(samples, state.feedback["places"].numpy())

    # OpenCV's own threads would compete with the network's.
    with opencv_threads(0), closing(BatchLoader(run)) as loader:
        batches = loader.batches(latest_maker(), record.step)
        while progress is not None:
            if searching is not None and searching.feedback_due(record.searches, record.step, progress):
                places = world.from_main(partial(_false_alarms, searching, samples, record.searches, run))
                state.feedback = {"places": places}
                record.searches += 1
                batches = loader.batches(latest_maker(), record.step)
            # Seeding every step makes dropout repeat exactly after a resume.
            torch.manual_seed(hash((run.seed, record.step)) ^ world.rank)
            losses = take_step(next(batches), progress)
            record.step += 1
            progress = world.from_main(partial(monitor.after_step, losses, progress))
        del batches
    monitor.finish()
    task.eval()
    return record


def _first_state(task: Task, plan: Plan, steps_per_epoch: float, run: Run, checks: int) -> RunState:
    budget = run.budget
    if budget.minutes is None and budget.steps is None:
        budget.steps = max(_MIN_DEFAULT_STEPS, math.ceil(plan.steps or plan.epochs * steps_per_epoch))
    state = RunState(task.state_dict(), plan.optimizer, budget, record=Record(checks=checks))
    if plan.average_weights and run.world.is_main:
        state.average = cloned({name: t for name, t in state.weights.items() if t.is_floating_point()})
    budget.begin_steps()
    if run.world.from_main(run.checkpoint.exists):
        state.load(run.checkpoint)
        run.say(f"Resuming from step {state.record.step}.")
    return state


def _false_alarms(method: Method, samples: Sequence[Sample], rounds: int, run: Run) -> torch.Tensor:
    with torch.no_grad(), run.hardware.autocast():
        places = torch.tensor(method.eval().false_alarms(samples, rounds))
    method.train()
    return places
