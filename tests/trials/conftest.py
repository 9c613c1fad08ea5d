from functools import partial

import pytest
from trial_files import run_trial


@pytest.fixture
def trial(tmp_path):
    return partial(run_trial, tmp_path)
