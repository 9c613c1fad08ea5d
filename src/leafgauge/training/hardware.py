"""Where training runs, and in which precision."""

import os
import platform
from dataclasses import dataclass
from typing import Any

import cv2
import torch

from leafgauge.core.errors import LeafgaugeError

_MAX_LOADER_WORKERS = 8
_QUICK = ((1, 1), (3, 3))  # Depthwise gradients are quick in bf16 only with this stride and kernel size.


class _Float32Convolution(torch.nn.Conv2d):
    """Stays in float32 on a CPU, where depthwise gradients take up to ten times as long in bf16."""

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        if not torch.is_autocast_enabled("cpu"):
            return super().forward(features)
        with torch.autocast("cpu", enabled=False):
            return super().forward(features.float()).bfloat16()


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bf16: bool
    processes: int = 1  # Each process has a device like this one.

    @classmethod
    def best(cls, device: str | None = None, processes: int = 1) -> "Hardware":
        """Choose the device. bf16 is used only where it is native, since emulating it is slow."""
        if device not in (None, "cpu", "cuda"):
            raise LeafgaugeError(f"--device is {device!r}. Give cpu or cuda.")
        if device == "cuda" or (device is None and torch.cuda.is_available()):
            return cls(
                _own_gpu(processes), torch.cuda.is_bf16_supported(including_emulation=False), processes
            )
        native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
        return cls(torch.device("cpu"), native, processes)

    @property
    def loader_workers(self) -> int:
        """The number of processes that make batches. On a CPU it is 0, since the network needs every core."""
        if self.device.type != "cuda":
            return 0
        # Cores are counted directly, since torchrun limits each process to one thread.
        shared = cv2.getNumberOfCPUs() // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        return min(_MAX_LOADER_WORKERS, max(1, shared) if self.processes > 1 else torch.get_num_threads())

    def adopt(self, network: torch.nn.Module) -> None:
        network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        for layer in network.modules():
            if (
                type(layer) is torch.nn.Conv2d
                and layer.groups > 1
                and (layer.stride, layer.kernel_size) != _QUICK
            ):
                layer.__class__ = _Float32Convolution

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)

    def moved(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return value.to(self.device, non_blocking=True)
        if isinstance(value, dict):
            return {key: self.moved(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.moved(item) for item in value]
        return value

    def __str__(self) -> str:
        processor = f"{torch.get_num_threads()} {platform.machine()} cores"
        name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else processor
        several = f"{self.processes} x " if self.processes > 1 else ""
        return f"{several}{name}, {'bf16' if self.bf16 else 'float32'}"


def _own_gpu(processes: int) -> torch.device:
    if not torch.cuda.is_available():
        raise LeafgaugeError(
            "--device cuda needs an NVIDIA GPU and a torch built for CUDA, and torch finds none. "
            "Use --device cpu."
        )
    if processes > 1:
        if (here := int(os.environ["LOCAL_WORLD_SIZE"])) > (gpus := torch.cuda.device_count()):
            raise LeafgaugeError(f"{here} processes can't share {gpus} GPUs. Use --nproc-per-node {gpus}.")
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    return torch.device("cuda", torch.cuda.current_device())


def limit_threads(threads: int) -> None:
    torch.set_num_threads(threads)
