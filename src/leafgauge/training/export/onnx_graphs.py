"""Exporting a trained network to ONNX, and checking that the graph gives the same answers."""

import io
import warnings
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import replacing
from leafgauge.core.logit_bytes import sigmoid
from leafgauge.inference.evidence import read_evidence
from leafgauge.methods.base import Method
from leafgauge.model_folder.config import ModelConfig
from leafgauge.model_folder.runtime import CONTRACTS, SIDE_STEP, OnnxRunner, Outputs, Runner, graph_inputs
from leafgauge.training.export.quantising import agreement, quantised
from leafgauge.training.loop.validation import LiveRunner, as_tuple

# The mean probability may differ by this much. Half-precision weights use a small part of it.
_TOLERANCE = 0.01
# An int8 graph needs this IoU with the float graph. Such graphs have lost at most 0.003 IoU against labels.
_INT8_AGREEMENT = 0.95
_COUNTED_SIDE = 224
_HALF_MAX = float(np.finfo(np.float16).max)


class Export(NamedTuple):
    difference: float  # The mean difference in probability between the network and its float graph.
    int8_agreement: float | None  # The IoU of the int8 and float graphs, or None if int8 is not used.


def export_graphs(method: Method, config: ModelConfig, photos: Sequence[np.ndarray], folder: Path) -> Export:
    """Write the graphs, unless one disagrees with the network on `photos`."""
    differences, int8_agreement = [], None
    for contract, graph in method.cpu().eval().graphs().items():
        # Inputs of other shapes reveal any size that tracing has frozen into the graph.
        if config.output == "tiles":
            tiles = _as_tiles(method, photos)
            traced, other = [np.stack(tiles * 2)], [np.stack(tiles[:1]), np.stack(tiles * 3)]
        else:
            traced = list(photos)
            other = [np.pad(photo, ((0, SIDE_STEP), (0, 2 * SIDE_STEP), (0, 0)), "edge") for photo in photos]
        live = LiveRunner(graph.eval(), contract)
        with replacing(folder / CONTRACTS[contract].file) as partial:
            model = _traced(live, traced[0])
            runners = live, _saved(model, partial, contract)
            differences.append(max(_difference(runners, config, shown) for shown in (traced, other)))
            if not differences[-1] <= _TOLERANCE:
                raise LeafgaugeError(
                    f"The exported graph differs from the trained network by {differences[-1]:.3f}, so "
                    "it was not saved. The checkpoint is kept: repeat the command with other versions of "
                    "torch and onnx."
                )
            if part := method.int8_part():
                scope, examples = part
                in_int8 = _saved(quantised(model, scope, examples[::2]), partial, contract)
                has_leaf = config.class_table.has_leaf
                int8_agreement = agreement(runners[1], in_int8, examples[1::2], has_leaf=has_leaf)
                if int8_agreement < _INT8_AGREEMENT:
                    int8_agreement = None
                    _saved(model, partial, contract)
    return Export(max(differences), int8_agreement)


def _saved(model: onnx.ModelProto, path: Path, contract: str) -> OnnxRunner:
    path.write_bytes(_with_half_weights(deepcopy(model)).SerializeToString())
    return OnnxRunner(path, contract, torch.get_num_threads(), "cpu")


def count_gflops(method: Method, photo: np.ndarray) -> float:
    """Count the GFLOPs of all a method's graphs on 224 x 224 pixels. A multiply-add counts as two."""
    is_tiled = method.output == "tiles"
    pixels = _as_tiles(method, [photo])[0] if is_tiled else cv2.resize(photo, (_COUNTED_SIDE, _COUNTED_SIDE))
    # The counter misses fused attention, so the plain kernel is used.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        for contract, graph in method.eval().requires_grad_(False).graphs().items():
            LiveRunner(graph, contract)(pixels, 0.5)
    return counter.get_total_flops() / 1e9 * (_COUNTED_SIDE / len(pixels)) ** 2


def _as_tiles(method: Method, photos: Sequence[np.ndarray]) -> list[np.ndarray]:
    return [cv2.resize(photo, (method.settings.tile,) * 2) for photo in photos]


def _traced(live: LiveRunner, pixels: np.ndarray) -> onnx.ModelProto:
    contract, serialised = CONTRACTS[live.contract], io.BytesIO()
    example = tuple(torch.tensor(value) for value in graph_inputs(live.contract, pixels, 0.0).values())
    free = {"photo": {1: "height", 2: "width"}, "tiles": {0: "count"}}
    with warnings.catch_warnings(), torch.no_grad():
        # The tracer warns of its guesses, which `export_graphs` checks anyway.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            live.graph,
            example,
            serialised,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=contract.inputs,
            output_names=contract.outputs[: len(as_tuple(live.graph(*example)))],
            dynamic_axes={contract.inputs[0]: free[contract.inputs[0]]},
        )
    return onnx.load_from_string(serialised.getvalue())


def _difference(runners: Sequence[Runner], config: ModelConfig, inputs: Sequence[np.ndarray]) -> float:
    """Return how much two runners' probabilities differ.

    It is the median over the inputs, since an instance right at the score threshold may fall either way.
    """
    differences = []
    for pixels in inputs:
        one, other = (_probabilities(run(pixels, config.thresholds.score), config) for run in runners)
        differences.append(max(np.abs(a - b).mean() for a, b in zip(one, other, strict=True)))
    return float(np.median(differences))


def _probabilities(outputs: Outputs, config: ModelConfig) -> list[np.ndarray]:
    if config.output == "tiles":
        return [sigmoid(outputs["masks"]) if "masks" in outputs else outputs["classes"]]
    evidence = read_evidence(outputs, config)
    return [sigmoid(evidence.leaf), sigmoid(evidence.lesion), evidence.diagnosis]


def _with_half_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """Store the weights as float16, which halves the file. The runtime widens them again as it loads."""
    for weight in model.graph.initializer:
        if weight.data_type != onnx.TensorProto.FLOAT or len(weight.dims) < 2:
            continue
        values, name = numpy_helper.to_array(weight), weight.name
        if np.abs(values).max(initial=0) < _HALF_MAX:
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            model.graph.node.insert(
                0, helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT)
            )
    return model
