import json
import shutil

import pytest
from painted import painted_leaf, save_photo


@pytest.fixture
def photos(tmp_path):
    save_photo(tmp_path / "photos/a.png", painted_leaf(80))
    save_photo(tmp_path / "photos/plot/b.png", painted_leaf(32, lesion_class=3))
    return tmp_path / "photos"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def altered_model(tmp_path, colour_model):
    """Makes a copy of the colour model with other entries in its config."""

    def alter(name, **entries):
        folder = shutil.copytree(colour_model, tmp_path / name)
        config = json.loads((folder / "config.json").read_text()) | entries
        (folder / "config.json").write_text(json.dumps(config))
        return folder

    return alter


@pytest.fixture
def canopy_model(altered_model):
    classes = {"0": "unlabelled", "1": "early_blight", "2": "late_blight"}
    scale = {"photo_px": 1_000_000}
    return altered_model("stand", kind="canopy", classes=classes, scale=scale, caveat="Not <validated>.")
