"""A model folder from anyone gives results or one clear line."""

import copy
import json
import random
import shutil

import numpy as np
import onnx
import pytest
from colour_graph import BROWN, CLASSES, GREEN
from onnx import TensorProto, helper, numpy_helper

import leafgauge
from leafgauge import LeafgaugeError

PHOTO = np.full((96, 128, 3), 200, np.uint8)
PHOTO[20:70, 20:110], PHOTO[40:50, 50:60] = GREEN, BROWN
WIDTHS = {"leaf_width_px": [50, 120, 256]}
TILES = {
    "output": "tiles",
    "kind": "canopy",
    "classes": {0: "unlabelled", 1: "rust"},
    "scale": {"photo_px": 999},
}


@pytest.fixture
def folder(colour_model, tmp_path):
    return shutil.copytree(colour_model, tmp_path / "model")


def refusal(folder):
    with pytest.raises(LeafgaugeError) as raised:
        leafgauge.load_model(folder)
    assert "\n" not in str(raised.value)
    return str(raised.value)


def edit_config(folder, changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"classes": CLASSES | {2: "../../up"}}, "is a path"),
        ({"classes": CLASSES | {2: "C:\\rust"}}, "is a path"),
        ({"classes": CLASSES | {2: "/rust"}}, "is a path"),
        ({"classes": CLASSES | {2: " =1+1"}}, "formula"),
        ({"classes": CLASSES | {2: "@SUM(1)"}}, "formula"),
        ({"classes": CLASSES | {2: "a\nb"}}, "control character"),
        ({"classes": CLASSES | {2: "late_blight"}}, "twice"),
        ({"classes": CLASSES | {9: "rust"}}, "no gap"),
        ({"classes": {}}, "a disease"),
        ({"classes": {"a\nb": "rust"}}, "valid integer"),
        ({"classes": CLASSES | {n: f"d{n}" for n in range(4, 300)}}, "at most 256"),
        ({"classes": CLASSES | {4: "rust"}}, "'diagnosis' has the shape (3, 64, 96), not (4"),
        ({"scale": WIDTHS | {"photo_px": 10**12}}, "photo_px"),
        ({"scale": {"photo_px": 999, "leaf_width_px": [0, 0, 0]}}, "leaf_width_px"),
        ({"scale": {"photo_px": 999, "leaf_width_px": [1, float("nan"), 9]}}, "leaf_width_px"),
        ({"scale": {"photo_px": 999}}, "go together"),
        ({"kind": "canopy"}, "no leaf class"),
        ({"output": "instances"}, "no 'instances' graph"),
        (TILES | {"settings": {"tile": 10**6, "group_size": 1}}, "sound tile"),
        (TILES | {"settings": {"tile": 64, "group_size": 10**6}}, "sound tile"),
        (TILES, "sound tile"),
        ({"limits": "x" * 2**20}, "larger than 1 MB"),
        ({"format": 3, "method": {"now": "nested"}}, "newer leafgauge"),
    ],
)
def test_a_config_that_is_unsafe_or_at_odds_with_itself(folder, changes, message):
    edit_config(folder, changes)
    assert message in refusal(folder)


def test_honest_names_that_look_odd_are_kept(folder):
    edit_config(folder, {"classes": CLASSES | {2: "rust/blight (early)", 3: "+ve 锈病"}})
    assert leafgauge.load_model(folder).classes.diseases == ("rust/blight (early)", "+ve 锈病")


@pytest.mark.parametrize("name", ["config.json", "model.onnx", "weights.safetensors", "trained_on.txt"])
def test_links_may_not_leave_the_folder(folder, tmp_path, name):
    (folder / name).touch()
    (folder / name).rename(folder / "inside")
    try:
        (folder / name).symlink_to("inside")
    except OSError:
        pytest.skip("this account may make no links")
    (tmp_path / "alias").symlink_to(folder, target_is_directory=True)
    assert leafgauge.load_model(tmp_path / "alias").config.method == "colours"
    (folder / "inside").rename(tmp_path / "outside")
    (folder / "inside").symlink_to(tmp_path / "outside")
    assert "outside its model folder" in refusal(folder)


def external(tensor):
    onnx.external_data_helper.set_external_data(tensor, "../private.bin")
    tensor.ClearField("raw_data")
    return tensor


def external_constant(graph):
    tensor = external(numpy_helper.from_array(np.zeros(4, np.float32)))
    graph.node.append(helper.make_node("Constant", [], ["unused"], value=tensor))


def ending_in(operator, output, *constants, **attributes):
    def change(graph):
        next(node for node in graph.node if node.output == [output]).output[0] = "plain"
        names = [f"constant{number}" for number in range(len(constants))]
        graph.initializer.extend(map(numpy_helper.from_array, map(np.array, constants), names))
        graph.node.append(helper.make_node(operator, ["plain", *names], [output], **attributes))

    return change


def renamed_input(graph):
    graph.input[0].name = graph.node[0].input[0] = "image"


def in_doubles(graph):
    ending_in("Cast", "tissue", to=TensorProto.DOUBLE)(graph)
    graph.output[0].type.tensor_type.elem_type = TensorProto.DOUBLE


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda graph: external(graph.initializer[1]), "names other files"),
        (external_constant, "names other files"),
        (ending_in("PyOp", "tissue", domain="ai.onnx.contrib", module="os"), "is damaged"),
        (renamed_input, "failed to run"),
        (lambda graph: graph.output.pop(), "no float32 output 'diagnosis'"),
        (in_doubles, "no float32 output 'tissue'"),
        (ending_in("Unsqueeze", "tissue", [0]), "has the shape (1, 2, 64, 96)"),
        (ending_in("Tile", "tissue", [1, 9, 9]), "larger than the photo"),
        (ending_in("Sqrt", "tissue"), "from nan"),
        (ending_in("Mul", "tissue", np.float32(1e37)), "out of range"),
        (ending_in("Log", "diagnosis"), "out of range"),
    ],
)
def test_a_graph_that_reaches_out_or_breaks_its_contract(folder, change, message):
    model = onnx.load(folder / "model.onnx")
    change(model.graph)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    assert message in refusal(folder)


def test_an_output_whose_name_is_no_text(folder, capfd):
    path = folder / "model.onnx"
    path.write_bytes(path.read_bytes().replace(b"diagnosis", b"diagnosi\xff"))
    assert "is damaged" in refusal(folder)
    assert capfd.readouterr() == ("", "")


def works(folder):
    try:
        model = leafgauge.load_model(folder, threads=1)
        assert model.predict(PHOTO).class_map.max() < len(model.classes.names)
        json.dumps([model.hash, model.config.model_dump(), model.config.accuracy_line], allow_nan=False)
    except LeafgaugeError as error:
        assert "\n" not in str(error)
        return False
    return True


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


ODD = [None, True, -1, 0, 1, 17, 0.2, 1e-320, 1 - 1e-16, 99999, 1e308, 10**400, float("nan"), float("inf")]
ODD += ["", "leaf", "canopy", "tiles", "\ud800", [], [1, 2], [9e4, 1, 0.1], {}, {"a": None}]


def test_fuzzed_configs(folder, rounds=300):
    rng, sound, outcomes = random.Random(0), json.loads((folder / "config.json").read_text()), set()
    for _ in range(rounds):
        config = copy.deepcopy(sound)
        for _ in range(rng.randint(1, 2)):
            parent, key = rng.choice(list(places(config)))
            parent[key] = copy.deepcopy(rng.choice(ODD))
            if rng.random() < 0.1:
                del parent[key]
        (folder / "config.json").write_text(json.dumps(config))
        outcomes.add(works(folder))
    assert outcomes == {True, False}


def test_fuzzed_graphs(folder, rounds=300):
    rng, sound, outcomes = random.Random(0), (folder / "model.onnx").read_bytes(), set()
    for _ in range(rounds):
        graph, at = bytearray(sound), rng.randrange(len(sound))
        graph[at : at + rng.choice([1, 1, 1, 1, 0, 9999])] = [
            rng.choice([0, 1, 2, 127, 255, rng.randrange(256)])
        ]
        (folder / "model.onnx").write_bytes(graph)
        outcomes.add(works(folder))
    assert outcomes == {True, False}
