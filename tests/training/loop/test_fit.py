"""The loop, on a task small enough to follow by hand."""

import pytest
import torch

from leafgauge import LeafgaugeError
from leafgauge.methods.base import Plan, Task
from leafgauge.training.hardware import Hardware
from leafgauge.training.loop import budget as budget_module
from leafgauge.training.loop import monitor
from leafgauge.training.loop.budget import Budget
from leafgauge.training.loop.fit import fit
from leafgauge.training.loop.validation import Validation
from leafgauge.training.run import Run
from leafgauge.training.train import _fit_checks_into


class Line(Task):
    """Learns y = 3x, through dropout so that a resume must repeat random numbers too."""

    def __init__(self, die_at=None):
        super().__init__()
        self.slope = torch.nn.Parameter(torch.zeros(1))
        self.die_at, self.steps = die_at, 0

    def losses(self, batch):
        self.steps += 1
        if self.steps == self.die_at:
            raise KeyboardInterrupt
        x = torch.nn.functional.dropout(batch["x"], 0.2)
        return {"error": ((self.slope - 3) * x).square().mean()}

    def plan(self):
        return Plan(
            torch.optim.AdamW([self.slope], 0.2, weight_decay=0), lambda spent: 1 - spent, 1, 10.0, True
        )


def make_batch(rng):
    return {"x": torch.from_numpy(rng.normal(size=8)).float()}


def fitted(folder, task, seed=0, validate=None, checks=4, **budget):
    folder.mkdir(exist_ok=True)
    run = Run(Budget(**budget), seed, folder, Hardware(torch.device("cpu"), bf16=False), lambda line: None)
    return fit(task, make_batch, 10, run, validate, checks)


def test_it_learns_and_a_seed_repeats(tmp_path):
    tasks = [Line(), Line(), Line()]
    for number, (task, seed) in enumerate(zip(tasks, (0, 0, 1), strict=True)):
        assert fitted(tmp_path / str(number), task, seed, steps=120).step == 120
    assert tasks[0].slope.item() == pytest.approx(3, abs=0.05)
    assert tasks[0].slope.item() == tasks[1].slope.item() != tasks[2].slope.item()


def test_a_resumed_run_ends_exactly_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(monitor, "_MIN_SAVE_INTERVAL", 0)
    monkeypatch.setattr(monitor, "_MAX_SAVING_SHARE", float("inf"))
    unbroken, resumed = Line(), Line()
    fitted(tmp_path / "unbroken", unbroken, steps=40)
    with pytest.raises(KeyboardInterrupt):
        fitted(tmp_path / "broken", Line(die_at=26), steps=40)
    fitted(tmp_path / "broken", resumed, steps=40)
    assert resumed.steps == 15
    assert resumed.slope.item() == unbroken.slope.item()


def test_a_resume_that_can_afford_fewer_validations_still_runs_to_the_end(tmp_path, monkeypatch):
    monkeypatch.setattr(monitor, "_MIN_SAVE_INTERVAL", 0)
    monkeypatch.setattr(monitor, "_MAX_SAVING_SHARE", float("inf"))
    with pytest.raises(KeyboardInterrupt):
        fitted(tmp_path, Line(die_at=26), checks=8, steps=40)
    assert fitted(tmp_path, Line(), checks=4, steps=40).step == 40


@pytest.mark.parametrize(
    ("steps", "photos", "checks"), [(20, 60, 2), (60, 60, 4), (600, 300, 8), (None, 9, 8)]
)
def test_a_run_of_few_steps_validates_seldom(steps, photos, checks):
    validation = Validation({}, None, [None] * photos)
    assert _fit_checks_into(Budget(steps=steps), validation, photos) == (validation, checks)


def test_the_best_validated_weights_are_kept(tmp_path):
    task, slopes = Line(), []

    def validate():
        slopes.append(task.slope.item())
        return {"score": [0.1, 0.9, 0.5, 0.2][len(slopes) - 1], "metrics": {}}

    assert fitted(tmp_path, task, validate=validate, steps=20).best["step"] == 10
    assert task.slope.item() == slopes[1] != slopes[3]


def test_a_loss_that_is_no_number_stops_the_run(tmp_path):
    task = Line()
    task.slope.data.fill_(float("nan"))
    with pytest.raises(LeafgaugeError, match="diverged"):
        fitted(tmp_path, task, steps=10)


def test_minutes_leave_room_for_start_and_finish_and_survive_a_resume(monkeypatch):
    now = [1000.0]
    monkeypatch.setattr(budget_module.time, "monotonic", lambda: now[0])
    budget = Budget(minutes=2, reserve_seconds=10, _started=now[0])
    now[0] += 10
    budget.begin_steps()
    now[0] += 25
    assert budget.progress(step=5) == 0.25
    later, state = Budget(minutes=2, reserve_seconds=10), budget.state()
    now[0] += 5000
    later.resume(state)
    now[0] += 50
    assert later.progress(step=9) == 0.75


@pytest.mark.parametrize("budget", [{"minutes": 0}, {"minutes": float("nan")}, {"minutes": -1}, {"steps": 0}])
def test_an_empty_budget_is_refused(budget):
    with pytest.raises(LeafgaugeError, match="must be"):
        Budget(**budget)
