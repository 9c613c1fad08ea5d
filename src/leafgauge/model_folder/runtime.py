"""Running an exported graph."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime

from leafgauge.core.errors import LeafgaugeError, first_line
from leafgauge.model_folder.config import CLASSIFIER_FILE, GRAPH_FILE
from leafgauge.model_folder.graph_file import check_graph_file

SIDE_STEP = 32  # Graphs take sides that are multiples of this.

Outputs = dict[str, np.ndarray]
# It takes (pixels, min_score) and returns the outputs in docs/formats.md. Training passes its live network.
Runner = Callable[[np.ndarray, float], Outputs]


class Contract(NamedTuple):
    file: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]  # A graph may leave out the last ones, where docs/formats.md says so.


CONTRACTS = {
    "maps": Contract(GRAPH_FILE, ("photo",), ("tissue", "diagnosis", "strangeness", "contact")),
    "instances": Contract(GRAPH_FILE, ("photo", "min_score"), ("scores", "classes", "boxes", "masks")),
    "tile_classes": Contract(CLASSIFIER_FILE, ("tiles",), ("classes",)),
    "tile_masks": Contract(GRAPH_FILE, ("tiles",), ("masks", "response")),
}
_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
# Every leaf has a size of its own, and by default each new size would have all kernels timed for it.
_CUDA = (_PROVIDERS["cuda"], {"cudnn_conv_algo_search": "HEURISTIC"})


def contracts_of(output: str) -> tuple[str, ...]:
    return ("tile_classes", "tile_masks") if output == "tiles" else (output,)


def graph_inputs(contract: str, pixels: np.ndarray, min_score: float) -> dict[str, np.ndarray]:
    """`pixels` is one photo, or a stack of tiles."""
    values = (np.ascontiguousarray(pixels).reshape(-1, *pixels.shape[-3:]), np.array(min_score, np.float32))
    return dict(zip(CONTRACTS[contract].inputs, values, strict=False))


class OnnxRunner:
    """One session, which any number of threads may call."""

    def __init__(self, path: Path, contract: str, threads: int | None, device: str | None = None) -> None:
        self.contract = contract
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        options.log_severity_level = 4
        # Idle inference threads would otherwise take cores from decoding and writing.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # It would keep a plan for every input size that it meets.
        providers = _providers(device)
        check_graph_file(path)
        try:
            self._session = onnxruntime.InferenceSession(
                path, options, providers=providers, enable_fallback=len(providers) > 1
            )
            self._names = [output.name for output in self._session.get_outputs()]
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            reason = first_line(error)
            raise LeafgaugeError(f"{path} is damaged; copy or train the model again ({reason}).") from None
        if device and _PROVIDERS[device] not in self._session.get_providers():
            raise LeafgaugeError("ONNX Runtime could not start on the GPU. Check CUDA, or use --device cpu.")

    def __call__(self, pixels: np.ndarray, min_score: float) -> Outputs:
        values = self._session.run(None, graph_inputs(self.contract, pixels, min_score))
        return dict(zip(self._names, values, strict=True))


def _providers(device: str | None) -> list[str | tuple[str, dict[str, str]]]:
    """Without a choice, the GPU is used where ONNX Runtime was installed for one."""
    if device is not None and device not in _PROVIDERS:
        raise LeafgaugeError(f"--device is {device!r}. Give cpu or cuda.")
    if device != "cpu" and _load_cuda():
        return [_CUDA, _PROVIDERS["cpu"]]
    if device == "cuda":
        raise LeafgaugeError(
            "--device cuda needs the gpu extra, whose onnxruntime-gpu takes the place of onnxruntime. "
            "docs/install.md has the commands, which also help if an upgrade has brought onnxruntime back."
        )
    return [_PROVIDERS["cpu"]]


@cache
def _load_cuda() -> bool:
    """Whether this ONNX Runtime has CUDA. By itself it would not find the libraries that pip installed."""
    if not onnxruntime.cuda_version:
        return False
    onnxruntime.preload_dlls()
    return _PROVIDERS["cuda"] in onnxruntime.get_available_providers()
