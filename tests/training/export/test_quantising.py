import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from leafgauge.labels.sample import Sample
from leafgauge.methods.swift.method import Swift
from leafgauge.methods.swift.settings import SwiftSettings
from leafgauge.model_folder.catalog import bundled_models
from leafgauge.model_folder.config import read_config
from leafgauge.photos.drawn import draw_leaf
from leafgauge.training.export.equalising import balance_channels, channel_values
from leafgauge.training.export.onnx_graphs import export_graphs
from leafgauge.training.export.quantising import agreement, quantised

WIDTH = 8


def lopsided_graph(rng):
    """A residual block whose channels differ up to fiftyfold, though each counts alike in the end."""
    spread = np.geomspace(1, 50, WIDTH)[:, None, None, None]
    kernels = {
        "stem": rng.normal(size=(WIDTH, 3, 1, 1)) / 255 * spread,
        "part/depthwise": rng.normal(size=(WIDTH, 1, 3, 3)) / 3,
        "part/mix": rng.normal(size=(WIDTH, WIDTH, 1, 1)) / 3 * spread / spread.swapaxes(0, 1),
        "head": rng.normal(size=(2, WIDTH, 1, 1)) / spread.swapaxes(0, 1),
    }
    weights = [(f"{name}.w", kernel) for name, kernel in kernels.items()]
    weights += [(f"{name}.b", rng.normal(size=len(kernel)) / 10) for name, kernel in kernels.items()]

    def node(operation, name, *inputs, **attributes):
        inputs = (*inputs, f"{name}.w", f"{name}.b") if operation == "Conv" else inputs
        return helper.make_node(operation, inputs, [name], name, **attributes)

    nodes = [
        node("Cast", "floats", "photo", to=TensorProto.FLOAT),
        node("Transpose", "planes", "floats", perm=[0, 3, 1, 2]),
        node("Conv", "stem", "planes"),
        node("Conv", "part/depthwise", "stem", group=WIDTH, pads=[1] * 4),
        node("Relu", "part/relu", "part/depthwise"),
        node("Conv", "part/mix", "part/relu"),
        node("Add", "part/sum", "part/mix", "stem"),
        node("Conv", "head", "part/sum"),
    ]
    graph = helper.make_graph(
        nodes,
        "lopsided",
        [helper.make_tensor_value_info("photo", TensorProto.UINT8, [1, "h", "w", 3])],
        [helper.make_tensor_value_info("head", TensorProto.FLOAT, [1, 2, "h", "w"])],
        [numpy_helper.from_array(values.astype(np.float32), name) for name, values in weights],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def answer(model, photo, optimised=True):
    options = onnxruntime.SessionOptions()
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, {"photo": photo[None]})[
        0
    ]


@pytest.fixture(params=range(4))
def case(request):
    rng = np.random.default_rng(request.param)
    return lopsided_graph(rng), list(rng.integers(256, size=(9, 32, 32, 3), dtype=np.uint8))


def test_balancing_evens_out_channels_and_changes_no_answer(case):
    model, (unseen, *photos) = case
    before, wide = answer(model, unseen), channel_values(model, photos)["part/sum"].reach
    balance_channels(model, photos)
    even = channel_values(model, photos)["part/sum"].reach
    assert wide.max() / wide.min() > 15 and even.max() / even.min() < wide.max() / wide.min() / 4
    np.testing.assert_allclose(answer(model, unseen), before, atol=1e-4)


def test_int8_keeps_the_answers_of_a_lopsided_graph(case):
    model, (unseen, *photos) = case
    exact, in_int8 = answer(model, unseen), quantised(model, "part/", photos)
    assert (
        sum(one.data_type == TensorProto.INT8 and len(one.dims) == 4 for one in in_int8.graph.initializer)
        == 2
    )
    assert np.abs(answer(in_int8, unseen) - exact).mean() < 0.05 * exact.std()


def test_a_channel_that_is_idle_in_the_examples_still_counts():
    """The graph adds up red, green and blue, and only the new photo has any blue."""
    rng = np.random.default_rng(0)
    model = lopsided_graph(rng)
    middle = np.pad(np.ones((WIDTH, 1, 1, 1)), ((0, 0), (0, 0), (1, 1), (1, 1)))
    kernels = {"stem.w": np.eye(WIDTH, 3) / 2, "part/depthwise.w": middle, "part/mix.w": np.eye(WIDTH)}
    kernels["head.w"] = np.ones((2, WIDTH))
    for weight in model.graph.initializer:
        values = kernels.get(weight.name, np.zeros(weight.dims)).reshape(weight.dims)
        weight.CopyFrom(numpy_helper.from_array(values.astype(np.float32), weight.name))
    photos = rng.integers(256, size=(4, 32, 32, 3), dtype=np.uint8) * np.uint8([1, 1, 0])
    in_int8 = quantised(model, "part/", list(photos))
    assert answer(in_int8, np.full((32, 32, 3), (100, 50, 25), np.uint8)) == pytest.approx(175, abs=3)


def with_shared_bias(model):
    """As torch exports two weights of equal values."""
    (bias,) = (one for one in model.graph.initializer if one.name == "part/mix.b")
    model.graph.initializer.remove(bias)
    model.graph.node.insert(0, helper.make_node("Identity", ["stem.b"], ["part/mix.b"]))


def with_blur(model):
    """As timm's anti-aliasing, whose kernel is no stored weight and has no bias."""
    kernel, nodes = numpy_helper.from_array(np.full((3, 1, 3, 3), 1 / 9, np.float32)), model.graph.node
    nodes[2].input[0] = "soft"
    nodes.insert(2, helper.make_node("Conv", ["planes", "box"], ["soft"], "part/blur", group=3, pads=[1] * 4))
    nodes.insert(0, helper.make_node("Constant", [], ["box"], value=kernel))


def with_dead_channels(model):
    for weight in model.graph.initializer:
        if weight.name in ("part/depthwise.w", "part/mix.w"):
            kernel = numpy_helper.to_array(weight).copy()
            kernel[0], kernel[1] = 0, 1e-12
            weight.CopyFrom(numpy_helper.from_array(kernel, weight.name))


@pytest.mark.parametrize("change", [with_shared_bias, with_blur, with_dead_channels])
def test_int8_keeps_the_answers_of_an_unusual_graph(case, change):
    model, (unseen, *photos) = case
    change(model)
    exact, in_int8 = answer(model, unseen), quantised(model, "part/", photos)
    assert any(one.data_type == TensorProto.INT8 for one in in_int8.graph.initializer)
    assert np.abs(answer(in_int8, unseen) - exact).mean() < 0.05 * exact.std()


def test_agreement_is_the_smaller_iou():
    def marking(leaf_px, lesion_px):
        planes = np.arange(10) < np.array([[[leaf_px]], [[lesion_px]]])
        return lambda photo, min_score: {"tissue": planes - 0.5}

    assert agreement(marking(10, 3), marking(9, 4), [None], has_leaf=True) == 0.75
    assert agreement(marking(10, 4), marking(5, 4), [None], has_leaf=True) == 0.5
    assert agreement(marking(10, 4), marking(5, 4), [None], has_leaf=False) == 1
    assert agreement(marking(10, 0), marking(10, 0), [None], has_leaf=True) == 0  # no lesions prove nothing


@pytest.mark.parametrize("name", bundled_models())
def test_this_processor_s_int8_gives_what_the_graph_means(name):
    """Unoptimised, the integers are widened and multiplied as floats, where nothing can overflow."""
    model = onnx.load(bundled_models()[name] / "model.onnx")
    for weight in model.graph.initializer:
        if weight.data_type == TensorProto.INT8:
            assert np.abs(numpy_helper.to_array(weight).astype(int)).max() <= 64
    photo = draw_leaf(np.random.default_rng(0), disease="early_blight")[0][:256, :256].copy()
    quick, plain = (np.tanh(answer(model, photo, optimised) / 2) for optimised in (True, False))
    assert np.abs(quick - plain).mean() < 0.01


@pytest.mark.parametrize(
    ("photos", "int8", "demanded", "is_int8"),
    [(40, True, 0.9, True), (39, True, 0.9, False), (40, False, 0.9, False), (40, True, 1.0, False)],
)
def test_int8_is_saved_only_if_wanted_well_founded_and_faithful(
    tmp_path, monkeypatch, photos, int8, demanded, is_int8
):
    monkeypatch.setattr("leafgauge.training.export.onnx_graphs._INT8_AGREEMENT", demanded)
    config, rng = read_config(bundled_models()["tomato"]), np.random.default_rng(0)
    method = Swift(config.class_table, SwiftSettings(int8=int8, crop=128)).eval()
    method.load_published(None)
    leaves = (draw_leaf(rng, disease="late_blight") for _ in range(4))
    samples = [Sample(*leaf) for leaf in leaves] * 10
    method.finish(samples[:photos])
    export = export_graphs(method, config, [samples[0].photo[:128, :128]], tmp_path)
    operations = {node.op_type for node in onnx.load(tmp_path / "model.onnx").graph.node}
    assert ("QuantizeLinear" in operations) == (export.int8_agreement is not None) == is_int8
