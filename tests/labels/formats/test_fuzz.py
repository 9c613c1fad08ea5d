"""Whatever a label file holds, reading it ends in labels or in a message."""

import base64
import io
import json
import random
import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from label_files import BOXES, coco, cvat, labelme, photo, write, write_labels
from labelled_sets import save
from PIL import Image

from leafgauge import LeafgaugeError, convert
from leafgauge.labels.dataset import read_dataset

WRITTEN_BY = Path(__file__).parent / "written_by"
ROUNDS = 60
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1e308,
    10**30,
    0.5,
    float("nan"),
    "",
    "x",
    "\ud800",
    "../..",
    [],
    [[]],
    {},
    [1] * 7,
]
ODD_TEXTS = [
    b"",
    b"-",
    b"1e999",
    b"nan",
    b"9" * 30,
    b"\x00",
    b"\xff",
    b"[",
    b'"',
    b"\n",
    b"<",
    b",",
    b":",
    b"*a",
]


def mutated_structure(content, rng):
    if not isinstance(content, dict | list) or not content or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    key = rng.choice(list(content)) if isinstance(content, dict) else rng.randrange(len(content))
    if rng.random() < 0.1:
        del content[key]
    else:
        content[key] = mutated_structure(content[key], rng)
    return content


def mutated(path, rng):
    content = path.read_bytes()
    if path.suffix == ".json" and rng.random() < 0.8:
        return json.dumps(mutated_structure(json.loads(content), rng)).encode()
    start = rng.randint(0, len(content))
    if rng.random() < 0.5:
        return content[:start] + bytes([rng.choice([rng.randrange(256), *b"0159"])]) + content[start + 1 :]
    return content[:start] + rng.choice(ODD_TEXTS) + content[start + rng.choice([0, 1, 4, 10**6]) :]


def load_all(folder):
    return [labelled.load(instances=True) for labelled in read_dataset(folder).photos]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("tool", sorted(path.name for path in WRITTEN_BY.iterdir() if path.is_dir()))
def test_mutated_files(tmp_path, tool):
    folder, rng = Path(shutil.copytree(WRITTEN_BY / tool, tmp_path / "set")), random.Random(tool)
    files = sorted(
        path for path in folder.rglob("*.*") if path.suffix != ".png" or "Class" in path.parent.name
    )
    for _ in range(ROUNDS):
        path = rng.choice(files)
        original = path.read_bytes()
        path.write_bytes(mutated(path, rng))
        try:
            assert all(sample.class_map.shape == sample.photo.shape[:2] for sample in load_all(folder))
        except LeafgaugeError as error:
            assert str(tmp_path) in str(error) and len(str(error)) < 1000
        path.write_bytes(original)


@pytest.mark.parametrize("kind", ["coco", "labelme", "cvat"])
@pytest.mark.parametrize("name", ["../outside.png", "..\\outside.png", "{}/outside.png"])
def test_a_name_in_a_label_file_never_leads_out_of_the_set(tmp_path, kind, name):
    photo(tmp_path / "outside.png"), photo(tmp_path / "set/inside.png")
    name = name.format(tmp_path)
    if kind == "cvat":
        write(tmp_path / "set/annotations.xml", cvat({name: ""}))
    else:
        save(tmp_path / "set/a.json", coco({name: BOXES}) if kind == "coco" else labelme(imagePath=name))
    with pytest.raises(LeafgaugeError, match="has no photo of that name"):
        convert(tmp_path / "set", tmp_path / "out", to="masks")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("entity", ['"ha"', 'SYSTEM "beside.txt"'])
def test_xml_entities_are_refused(tmp_path, entity):
    path = write_labels(tmp_path, "cvat", {"a": BOXES})
    write(path, f"<!DOCTYPE annotations [<!ENTITY a {entity}>]><annotations>&a;</annotations>")
    with pytest.raises(LeafgaugeError, match="not plain XML"):
        read_dataset(tmp_path)


def test_yaml_aliases_are_not_expanded(tmp_path):
    write_labels(tmp_path, "yolo", {"a": BOXES})
    levels = "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n},' * 9}]\n" for n in range(30))
    write(tmp_path / "data.yaml", f"k0: &k0 x\n{levels}names: *k30")
    with pytest.raises(LeafgaugeError, match="should list the classes"):
        read_dataset(tmp_path)


def png_that_declares(side):
    file = io.BytesIO()
    Image.new("L", (1, 1)).save(file, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + file.getvalue()[24:29]
    return file.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header)) + file.getvalue()[33:]


@pytest.mark.parametrize(
    "segmentation",
    [
        {"size": [10**9, 10**9], "counts": [0, 10**18]},
        {"size": [128, 160], "counts": [0, 10**18]},
        {"size": [128, 160], "counts": "o" * 10**6},
        [[0, 0, 1e12, 0, 5, 5]],
        [[0, 0, 600, 600] * 10**4],
    ],
    ids=["size", "run", "packed run", "far point", "long outline"],
)
def test_huge_coco_shapes_are_refused(tmp_path, segmentation):
    content = coco({"a.png": BOXES})
    content["annotations"][0]["segmentation"] = segmentation
    photo(tmp_path / "a.png"), save(tmp_path / "coco.json", content)
    with pytest.raises(LeafgaugeError, match=r"coco\.json"):
        load_all(tmp_path)


@pytest.mark.parametrize(
    "shape",
    [
        {"shape_type": "circle", "points": [[0, 0], [1e9, 0]]},
        {
            "shape_type": "mask",
            "points": [[0, 0], [5, 5]],
            "mask": base64.b64encode(png_that_declares(15000)).decode(),
        },
        {"shape_type": "cuboid", "points": [[0, 0], [5, 5], [9, 0]]},
    ],
    ids=["circle", "mask", "unknown"],
)
def test_huge_and_unknown_labelme_shapes_are_refused(tmp_path, shape):
    photo(tmp_path / "a.png"), save(tmp_path / "a.json", {"shapes": [{"label": "spot", **shape}]})
    with pytest.raises(LeafgaugeError, match=r"a\.json: the LabelMe shapes"):
        load_all(tmp_path)


def test_a_huge_cvat_mask_is_refused(tmp_path):
    xml = f'<mask label="x" rle="0, {10**12}" left="0" top="0" width="{10**6}" height="{10**6}"/>'
    photo(tmp_path / "a.png"), write(tmp_path / "annotations.xml", cvat({"a.png": xml}))
    with pytest.raises(LeafgaugeError, match="outside the photo"):
        load_all(tmp_path)


@pytest.mark.parametrize("side", [15000, 10**6])
def test_a_huge_mask_is_refused_from_its_header(tmp_path, side):
    photo(tmp_path / "images/a.png")
    save(tmp_path / "masks/a.png", np.zeros((1, 1), bool)).write_bytes(png_that_declares(side))
    with pytest.raises(LeafgaugeError, match=r"masks.a\.png"):
        read_dataset(tmp_path)
