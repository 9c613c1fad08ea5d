"""Cross-layer equalisation: rescaling a graph's channels for int8, without changing its outputs.

In eight bits a tensor has one step size, so beside a channel of large values the others lose their detail.
A channel can be shrunk where it is made and enlarged again where it is read (Nagel and others, 2019).
"""

from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from scipy.cluster.hierarchy import DisjointSet

# These operations pass a channel's scale factor on. The number says how many of their inputs must share that
# factor.
_PASSING = {"Relu": 1, "Resize": 1, "Add": 2}
# This sets how far the activations are evened out, at the cost of the weights that read them.
_VALUES_SHARE = 0.85
# Each channel gets at least this share of the widest one's range, since a channel that is idle in the
# examples may not be in other photos.
_LEAST_REACH = 0.1


class Channels(NamedTuple):
    reach: np.ndarray  # Each channel's largest absolute value.
    mean: np.ndarray


def balance_channels(model: onnx.ModelProto, photos: Sequence[np.ndarray]) -> None:
    nodes, stored = model.graph.node, {weight.name: weight for weight in model.graph.initializer}
    weights = {name: numpy_helper.to_array(weight).copy() for name, weight in stored.items()}
    values = channel_values(model, photos)
    convolutions = [node for node in nodes if node.op_type == "Conv"]
    for tensors in _free_groups(model):
        makers = [node for node in convolutions if node.output[0] in tensors]
        readers = [weights[node.input[1]] for node in convolutions if node.input[0] in tensors]
        factors = _factors(np.max([values[name].reach for name in tensors & values.keys()], axis=0), readers)
        for name in (name for node in makers for name in node.input[1:]):
            weights[name].T[:] /= factors
        for kernel in readers:
            kernel *= factors.reshape((-1, 1, 1, 1) if is_depthwise(kernel) else (-1, 1, 1))
    for name, weight in weights.items():
        stored[name].CopyFrom(numpy_helper.from_array(weight, name))


def _free_groups(model: onnx.ModelProto) -> list[set[str]]:
    """Group the tensors that must share their factors.

    Only groups that convolutions alone make and read are returned, since only those can be rescaled.
    """
    graph, own = model.graph, {weight.name for weight in model.graph.initializer}
    groups = DisjointSet(name for node in graph.node for name in (*node.input, *node.output))
    bound = {value.name for value in (*graph.input, *graph.output)} | own
    for node in graph.node:
        if node.op_type in _PASSING:
            for name in node.input[: _PASSING[node.op_type]]:
                groups.merge(name, node.output[0])
        elif node.op_type != "Conv" or not own.issuperset(node.input[1:]):
            bound.update(node.input, node.output)
    return [tensors for tensors in groups.subsets() if not tensors & bound]


def channel_values(model: onnx.ModelProto, photos: Sequence[np.ndarray]) -> dict[str, Channels]:
    """Measure the channels of every tensor that a convolution or a sum reads, on `photos`."""
    read = {"Conv": 1, "Add": 2}
    names = list({name for node in model.graph.node for name in node.input[: read.get(node.op_type, 0)]})
    probed = deepcopy(model)
    probed.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    session = onnxruntime.InferenceSession(probed.SerializeToString(), providers=["CPUExecutionProvider"])
    seen = defaultdict(list)
    for photo in photos:
        for name, values in zip(names, session.run(names, {"photo": photo[None]}), strict=True):
            if values.ndim == 4:
                seen[name].append((np.abs(values).max((0, 2, 3)), values.mean((0, 2, 3))))
    return {name: Channels(np.max(own, 0)[0], np.mean(own, 0)[1]) for name, own in seen.items()}


def _factors(reach: np.ndarray, readers: list[np.ndarray]) -> np.ndarray:
    factors = reach.clip(max(_LEAST_REACH * reach.max(), 1e-6))
    # Depthwise kernels are left out: they have a step size for each channel, so rescaling costs them nothing.
    if mixing := [np.abs(kernel).max((2, 3)) for kernel in readers if not is_depthwise(kernel)]:
        rows = np.concatenate(mixing)
        use = (rows / rows.max(1, keepdims=True).clip(1e-9)).max(0).clip(1e-3)
        factors = factors**_VALUES_SHARE / use ** (1 - _VALUES_SHARE)
    return (factors / np.median(factors)).astype(np.float32)


def is_depthwise(kernel: np.ndarray) -> bool:
    return kernel.shape[1] == 1
