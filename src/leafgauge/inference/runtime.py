"""Running an exported graph."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime

from leafgauge.core.errors import LeafgaugeError

SIDE_STEP = 32  # graphs take sides that are multiples of this

Outputs = dict[str, np.ndarray]
# (photo, min_score) -> the outputs that docs/formats.md lists. Training puts the live network here.
Runner = Callable[[np.ndarray, float], Outputs]

INPUT_NAMES = {"maps": ["photo"], "instances": ["photo", "min_score"]}
OUTPUT_NAMES = {"maps": ["tissue", "diagnosis"], "instances": ["scores", "classes", "boxes", "masks"]}


def graph_inputs(output: str, photo: np.ndarray, min_score: float) -> dict[str, np.ndarray]:
    values = (np.ascontiguousarray(photo)[None], np.array(min_score, np.float32))
    return dict(zip(INPUT_NAMES[output], values, strict=False))


class OnnxRunner:
    """One session, which any number of threads may call."""

    def __init__(self, path: Path, output: str, threads: int | None) -> None:
        self.output = output
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        options.log_severity_level = 4
        # Idle inference threads would otherwise take cores from decoding and writing.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # it keeps a plan for every input size it has met
        wanted = ("CUDAExecutionProvider", "CPUExecutionProvider")
        providers = [name for name in wanted if name in onnxruntime.get_available_providers()]
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=providers)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            reason = str(error).splitlines()[0]
            raise LeafgaugeError(f"{path} is damaged; copy or train the model again ({reason}).") from None

    def __call__(self, photo: np.ndarray, min_score: float) -> Outputs:
        names = OUTPUT_NAMES[self.output]
        values = self._session.run(names, graph_inputs(self.output, photo, min_score))
        return dict(zip(names, values, strict=True))
