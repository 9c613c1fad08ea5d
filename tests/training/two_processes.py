"""What test_distributed.py has torchrun start. It leaves each process's last step of each run in a file."""

import os
import sys
from pathlib import Path

import torch

import leafgauge
from leafgauge.methods.base import Plan, Task
from leafgauge.methods.swift.method import Swift
from leafgauge.training.loop.fit import fit
from leafgauge.training.loop.step import TrainStep
from leafgauge.training.run import started

folder, rank = Path(sys.argv[1]), int(os.environ["RANK"])
step, maker_after, false_alarms = TrainStep.__call__, Swift.batch_maker_after, []
name = "by-hand"


def watched_step(self, batch, progress):
    if name == "broken" and rank == 1 and progress > 0.3:
        raise RuntimeError("worn out")
    losses = step(self, batch, progress)
    seen = {
        "weights": {key: value.detach() for key, value in self._losses.module.task.named_parameters()},
        "losses": {key: value.item() for key, value in losses.items()},
        "progress": progress,
        "false_alarms": false_alarms,
    }
    torch.save(seen, folder / f"{name}-{rank}.pt")
    return losses


def watched_maker(self, samples, places):
    false_alarms.append(places.tolist())
    return maker_after(self, samples, places)


class ByHand(Task):
    def __init__(self):
        super().__init__()
        self.both, self.only_second, self.neither = (torch.nn.Parameter(torch.ones(())) for _ in range(3))

    def losses(self, batch):
        return {"drawn": self.both * batch["number"]} | ({"own": 1 * self.only_second} if rank else {})

    def plan(self):
        return Plan(torch.optim.SGD(self.parameters(), 1.0), lambda spent: 1)


TrainStep.__call__, Swift.batch_maker_after = watched_step, watched_maker
with started(folder / name, (None, 1), 0, "cpu", print) as run, run.holding_folder():
    fit(ByHand(), lambda rng: {"number": rng.random()}, 1, run)

name, tiny, small = "pretrain", {"preset": "tiny"}, {"crop": 64, "batch_size": 2}
leafgauge.pretrain(folder / "leaves/images", folder / name, steps=2, settings=tiny, device="cpu")
runs = {
    "ds-detr": ("leaves", {"steps": 3, "start_from": folder / "pretrain"}),
    "rdm": ("stands", {"steps": 4, "method": "rdm", "settings": tiny}),
    "canopy": ("stands", {"steps": 3, "settings": small}),
    "broken": ("leaves", {"steps": 6, "settings": small}),
}
try:
    for name, (data, options) in runs.items():
        leafgauge.train(folder / data, folder / name, device="cpu", **options)
except leafgauge.LeafgaugeError as error:
    sys.exit(f"Error: {error}")
