import json

import pytest

from leafgauge.core.errors import LeafgaugeError
from leafgauge.training.workspace import check_workspace


def test_an_unfinished_run_outlives_an_upgrade_that_adds_a_setting(tmp_path):
    (tmp_path / "checkpoint.safetensors").touch()
    (tmp_path / "checkpoint.json").write_text(json.dumps({"format": 1, "settings": {"crop": 192}}))
    assert check_workspace(tmp_path, {"settings": {"crop": 192, "int8": True}}, overwrite=False)
    with pytest.raises(LeafgaugeError, match="with other settings"):
        check_workspace(tmp_path, {"settings": {"crop": 256, "int8": True}}, overwrite=False)
