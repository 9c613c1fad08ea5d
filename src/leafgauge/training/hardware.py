"""Where training runs, and in which precision."""

import platform
from dataclasses import dataclass
from typing import Any

import torch


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bf16: bool

    @classmethod
    def best(cls) -> "Hardware":
        """bf16 only where it is native: emulated, it is several times slower than float32."""
        if torch.cuda.is_available():
            return cls(torch.device("cuda"), torch.cuda.is_bf16_supported(including_emulation=False))
        native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
        return cls(torch.device("cpu"), native)

    @property
    def loader_workers(self) -> int:
        """On a processor, every core is better spent on the network."""
        return min(8, torch.get_num_threads()) if self.device.type == "cuda" else 0

    def adopt(self, network: torch.nn.Module) -> None:
        network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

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
        return f"{name}, {'bf16' if self.bf16 else 'float32'}"


def limit_threads(threads: int) -> None:
    torch.set_num_threads(threads)
