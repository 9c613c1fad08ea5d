"""One step of the optimiser, on the mean gradient of all processes."""

import warnings

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from leafgauge.methods.base import Batch, Plan, Task
from leafgauge.training.distributed import gradient_group
from leafgauge.training.run import Run


class _Losses(nn.Module):
    """Presents a task's `losses` as `forward`, which is the method that DistributedDataParallel wraps."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.task = task
        # This parameter is never used. Without it, DistributedDataParallel warns whenever a step uses all the
        # others.
        self.spare = nn.Parameter(next(task.parameters()).new_zeros(1))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        return self.task.losses(batch)


class TrainStep:
    def __init__(self, task: Task, plan: Plan, run: Run) -> None:
        """Prepare the steps. Among several processes, this copies the main one's weights to the others."""
        self._plan, self._hardware = plan, run.hardware
        self._rates = [group["lr"] for group in plan.optimizer.param_groups]
        self._losses: nn.Module = _Losses(task)
        if run.world.size > 1:
            # The warning is about 1 x 1 kernels, whose memory layout is the same either way.
            warnings.filterwarnings("ignore", "Grad strides do not match bucket view strides")
            self._losses = DistributedDataParallel(
                self._losses,
                process_group=gradient_group(run.hardware.device),
                find_unused_parameters=True,  # A batch may skip a stage, or hold no mask.
            )

    def __call__(self, batch: Batch, progress: float) -> dict[str, Tensor]:
        plan, groups = self._plan, self._plan.optimizer.param_groups
        for group, rate in zip(groups, self._rates, strict=True):
            group["lr"] = rate * plan.rate_factor(progress)
        with self._hardware.autocast():
            terms = self._losses(self._hardware.moved(batch))
        torch.stack([term.float() for term in terms.values()]).sum().backward()
        if plan.clip_norm:
            parameters = [parameter for group in groups for parameter in group["params"]]
            nn.utils.clip_grad_norm_(parameters, plan.clip_norm, foreach=True)
        plan.optimizer.step()
        plan.optimizer.zero_grad()
        return {name: term.detach() for name, term in terms.items()}
