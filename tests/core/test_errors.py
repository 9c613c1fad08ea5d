import sys

import pytest

from leafgauge.core import errors


@pytest.mark.parametrize(
    ("has_pip", "command"),
    [
        (True, '"/my env/python" -m pip install "leafgauge[train]"'),
        (False, 'uv pip install --python "/my env/python" --torch-backend auto "leafgauge[train]"'),
    ],
)
def test_an_extra_is_added_by_the_installer_that_is_there(monkeypatch, has_pip, command):
    monkeypatch.setattr(sys, "executable", "/my env/python")
    monkeypatch.setattr(errors, "find_spec", lambda _: has_pip)
    assert errors.missing_extra("train") == f"This needs the train extra. Install it with: {command}"
