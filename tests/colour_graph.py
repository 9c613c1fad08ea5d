"""A real model folder whose graph goes by colour, so that right answers can be worked out by hand."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save

from leafgauge.model_folder.config import ModelConfig, Scale, Thresholds

GREEN, BROWN, PURPLE = (40, 140, 40), (150, 90, 30), (110, 40, 130)
CLASSES = {0: "background", 1: "leaf", 2: "early_blight", 3: "late_blight"}

# 1 x 1 convolutions. The features are differences between channels, so every grey gives zeros.
_MIXES = {
    "features": [[-1, 1, 0], [1, -1, 0], [1, 0, -1], [0, -1, 1]],  # G-R, R-G, R-B, B-G; then ReLU
    "tissue": [[0.2, 0.3, 0, 0], [-0.12, 0.2, 0, 0]],
    "diagnosis": [[0, 0, 0, 0], [0, 0, 0.2, 0], [0, 0, 0, 0.2]],
}
_BIASES = {"features": [0, 0, 0, 0], "tissue": [-10, -3], "diagnosis": [-10, 0, 0]}


def write_colour_model(folder, **thresholds):
    def mix(source, name, target):
        return helper.make_node("Conv", [source, f"{name}_weight", f"{name}_bias"], [target])

    constants = [numpy_helper.from_array(np.array([0]), "first")]
    for name, rows in _MIXES.items():
        constants.append(numpy_helper.from_array(np.float32(rows)[..., None, None], f"{name}_weight"))
        constants.append(numpy_helper.from_array(np.float32(_BIASES[name]), f"{name}_bias"))
    nodes = [
        helper.make_node("Cast", ["photo"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Transpose", ["floats"], ["planes"], perm=[0, 3, 1, 2]),
        mix("planes", "features", "signed"),
        helper.make_node("Relu", ["signed"], ["features"]),
        mix("features", "tissue", "tissue_batch"),
        mix("features", "diagnosis", "diagnosis_logits"),
        helper.make_node("Softmax", ["diagnosis_logits"], ["diagnosis_batch"], axis=1),
        helper.make_node("Squeeze", ["tissue_batch", "first"], ["tissue"]),
        helper.make_node("Squeeze", ["diagnosis_batch", "first"], ["diagnosis"]),
    ]
    graph = helper.make_graph(
        nodes,
        "colours",
        [helper.make_tensor_value_info("photo", TensorProto.UINT8, [1, "H", "W", 3])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("tissue", "diagnosis")],
        constants,
    )
    folder.mkdir(parents=True)
    save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]),
        folder / "model.onnx",
    )
    config = ModelConfig(
        method="colours",
        output="maps",
        classes=CLASSES,
        scale=Scale(photo_px=256 * 256, leaf_width_px=(50, 120, 256)),
        thresholds=Thresholds(**thresholds),
        parameters=sum(np.size(rows) for rows in _MIXES.values()),
    )
    (folder / "config.json").write_text(config.model_dump_json())
    return folder
