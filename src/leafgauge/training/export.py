"""From a trained network to an ONNX graph that provably says the same."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import replacing
from leafgauge.inference.config import ModelConfig
from leafgauge.inference.evidence import read_evidence, sigmoid
from leafgauge.inference.runtime import INPUT_NAMES, OUTPUT_NAMES, SIDE_STEP, OnnxRunner, Runner, graph_inputs
from leafgauge.methods.base import Method
from leafgauge.training.validation import LiveRunner

_TOLERANCE = 0.01  # mean difference in probability; half-precision weights cost a small part of it
_HALF_MAX = float(np.finfo(np.float16).max)


def export_graph(method: Method, config: ModelConfig, photos: Sequence[np.ndarray], path: Path) -> float:
    """Write the graph, unless it disagrees with the network on `photos`. Returns their difference."""
    graph = method.cpu().eval().graph().eval()
    example = graph_inputs(config.output, photos[0], 0.0)
    serialised = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the tracer's guesses; the check below settles them
        torch.onnx.export(
            graph,
            tuple(torch.tensor(value) for value in example.values()),
            serialised,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=INPUT_NAMES[config.output],
            output_names=OUTPUT_NAMES[config.output],
            dynamic_axes={"photo": {1: "height", 2: "width"}},
        )
    with replacing(path) as partial:
        partial.write_bytes(
            _with_half_weights(onnx.load_from_string(serialised.getvalue())).SerializeToString()
        )
        runners = (
            LiveRunner(graph, config.output),
            OnnxRunner(partial, config.output, torch.get_num_threads()),
        )
        # Other shapes than the traced one show up sizes that were frozen into the graph.
        widened = [np.pad(photo, ((0, SIDE_STEP), (0, 2 * SIDE_STEP), (0, 0)), "edge") for photo in photos]
        difference = max(_difference(runners, config, shown) for shown in (photos, widened))
        if not difference <= _TOLERANCE:
            raise LeafgaugeError(
                f"The exported graph differs from the trained network by {difference:.3f}, so it was not "
                "saved. The checkpoint is kept: repeat the command with other versions of torch and onnx."
            )
    return difference


def _difference(runners: Sequence[Runner], config: ModelConfig, photos: Sequence[np.ndarray]) -> float:
    """The median over photos, since one instance right at the score threshold may fall either way."""
    differences = []
    for photo in photos:
        one, other = (read_evidence(run(photo, config.thresholds.score), config) for run in runners)
        gaps = [sigmoid(one.leaf) - sigmoid(other.leaf), sigmoid(one.lesion) - sigmoid(other.lesion)]
        differences.append(max(np.abs(gap).mean() for gap in [*gaps, one.diagnosis - other.diagnosis]))
    return float(np.median(differences))


def _with_half_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """Halves the file. The runtime widens the weights again as it loads them."""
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
