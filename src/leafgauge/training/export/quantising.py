"""Quantising part of a graph to 8-bit integers, and measuring how much that changes its answers."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnx import numpy_helper
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from onnxruntime.quantization.quant_utils import add_pre_process_metadata

from leafgauge.model_folder.runtime import Runner
from leafgauge.training.export.equalising import balance_channels, channel_values, is_depthwise

# Weights get this many steps on either side of 0. Processors without VNNI add pairs of products in 16 bits,
# which more steps could overflow.
_WEIGHT_STEPS = 64


class _Examples(CalibrationDataReader):
    def __init__(self, photos: Sequence[np.ndarray]) -> None:
        self._inputs = ({"photo": photo[None]} for photo in photos)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._inputs, None)


def quantised(model: onnx.ModelProto, scope: str, photos: Sequence[np.ndarray]) -> onnx.ModelProto:
    """Return a copy in which the nodes whose names start with `scope` are int8, calibrated on `photos`."""
    model = deepcopy(model)
    _copy_shared_weights(model)
    stored = {weight.name for weight in model.graph.initializer}
    nodes = [node for node in model.graph.node if node.name.startswith(scope) and _can_be_int8(node, stored)]
    balance_channels(model, photos)
    _round_weights(model, [node for node in nodes if node.op_type == "Conv"], photos)
    # This silences a request to fold the batch norms, which the export has done.
    add_pre_process_metadata(model)
    with TemporaryDirectory() as folder:
        quantize_static(
            model,
            path := Path(folder) / "graph.onnx",
            _Examples(photos),
            nodes_to_quantize=[node.name for node in nodes],
            activation_type=QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,
        )
        return onnx.load(path)


def _copy_shared_weights(model: onnx.ModelProto) -> None:
    """Give each layer its own weights. torch stores equal ones once, but they are about to diverge."""
    stored = {weight.name: weight for weight in model.graph.initializer}
    for node in [node for node in model.graph.node if node.op_type == "Identity" and node.input[0] in stored]:
        values = numpy_helper.to_array(stored[node.input[0]])
        model.graph.initializer.append(numpy_helper.from_array(values, node.output[0]))
        model.graph.node.remove(node)


def _can_be_int8(node: onnx.NodeProto, stored: set[str]) -> bool:
    """A convolution needs a stored kernel and bias, which the blur of an anti-aliased encoder lacks."""
    if node.op_type == "Conv":
        return len(node.input) == 3 and stored.issuperset(node.input[1:])
    return node.op_type in ("Add", "Relu")


def _round_weights(
    model: onnx.ModelProto, convolutions: list[onnx.NodeProto], photos: Sequence[np.ndarray]
) -> None:
    """Round the kernels as ONNX Runtime will, and correct each bias for the mean error that this causes."""
    stored, values = (
        {weight.name: weight for weight in model.graph.initializer},
        channel_values(model, photos),
    )
    for node in convolutions:
        kernel, bias = (numpy_helper.to_array(stored[name]) for name in node.input[1:])
        step = np.abs(kernel).max((1, 2, 3), keepdims=True).clip(1e-12) / _WEIGHT_STEPS
        rounded = np.round(kernel / step) * step
        lost, mean = (kernel - rounded).sum((2, 3)), values[node.input[0]].mean
        bias = bias + (lost[:, 0] * mean if is_depthwise(kernel) else lost @ mean)
        for name, weight in zip(node.input[1:], (rounded, bias), strict=True):
            stored[name].CopyFrom(numpy_helper.from_array(weight, name))


def agreement(one: Runner, other: Runner, photos: Sequence[np.ndarray], *, has_leaf: bool) -> float:
    """Return the IoU of two graphs' leaves or of their lesions, whichever is less."""
    shared, either = np.zeros((2, 2))
    for photo in photos:
        first, second = (run(photo, 0.0)["tissue"] > 0 for run in (one, other))
        shared += (first & second).sum((1, 2))
        either += (first | second).sum((1, 2))
    leaves, lesions = shared / either.clip(1)
    return float(min(leaves, lesions) if has_leaf else lesions)
