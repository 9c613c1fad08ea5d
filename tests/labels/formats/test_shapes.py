import base64
import io
from pathlib import Path

import numpy as np
import pytest
from labelled_sets import save
from PIL import Image
from pycocotools import mask as coco_mask

from leafgauge.labels.formats.coco_segmentations import coco_shape
from leafgauge.labels.formats.labelme import LabelMeFile


def plane_of(shape, shape_hw):
    plane = np.zeros(shape_hw, bool)
    plane[shape.window][shape.mask] = True
    return plane


@pytest.mark.parametrize("seed", range(40))
def test_run_lengths_decode_to_what_pycocotools_encoded(seed):
    rng = np.random.default_rng(seed)
    plane = (rng.random((4, 5)) < rng.choice([0, 0.1, 0.5, 1])).repeat(17, 0).repeat(9, 1)
    counts = coco_mask.encode(np.asfortranarray(plane))["counts"].decode()
    shape = coco_shape("", {"size": [68, 45], "counts": counts}, Path(), "", (45, 68))
    assert np.array_equal(plane_of(shape, plane.shape), plane)


def png_text(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


@pytest.mark.parametrize(
    ("shape", "area"),
    [
        ({"points": [[10, 10], [19, 10], [19, 14], [10, 14]]}, 50),
        ({"shape_type": "rectangle", "points": [[-5, 55], [9, 90]]}, 50),  # partly off the photo
        ({"shape_type": "rectangle", "points": [[90, 90], [99, 99]]}, 0),
        ({"shape_type": "circle", "points": [[40, 30], [40, 50]]}, pytest.approx(np.pi * 20.5**2, rel=0.02)),
        ({"shape_type": "mask", "points": [[5, 5], [8, 8]], "mask": png_text(np.eye(4, dtype=np.uint8))}, 4),
        ({"shape_type": "point", "points": [[5, 5]]}, 97),  # LabelMe's disc of radius 5
        ({"shape_type": "line", "points": [[10, 20], [39, 20]]}, 300),
        ({"shape_type": "linestrip", "points": [[10, 10], [49, 10], [49, 49], [10, 49], [10, 10]]}, 1600),
        ({"shape_type": "polygon", "points": []}, 0),
    ],
)
def test_labelme_shapes(tmp_path, shape, area):
    file = LabelMeFile(path=save(tmp_path / "a.json", {"shapes": [{"label": "spot", **shape}]}))
    (drawn,) = file.shapes("a", (80, 60))
    assert plane_of(drawn, (60, 80)).sum() == area
