import threading

import numpy as np
import pytest

from leafgauge.batch.job import Task
from leafgauge.batch.pools import _batches
from leafgauge.batch.worker import PixelBudget
from leafgauge.inference import cores
from leafgauge.inference.cores import map_photos, split_cores
from leafgauge.inference.model import load_model
from leafgauge.photos.source import PhotoSource


@pytest.mark.parametrize(
    ("photos", "asked", "split"), [(100, None, (8, 1)), (2, None, (2, 4)), (100, 3, (3, 1))]
)
def test_cores_go_to_photos_first(monkeypatch, photos, asked, split):
    monkeypatch.setattr(cores.cv2, "getNumberOfCPUs", lambda: 8)
    assert split_cores(photos, asked) == split


def test_results_come_in_order_and_work_does_not_run_far_ahead(colour_model):
    started = []
    results = map_photos(
        lambda _, n: started.append(n) or n * n, range(100), load_model(colour_model), workers=2
    )
    for number, square in enumerate(results):
        assert square == number * number
        assert len(started) <= number + 8
    assert len(started) == 100


def test_a_large_photo_waits_for_room_and_then_runs_alone():
    budget, order = PixelBudget(), []

    def second():
        with budget.share() as reserve:
            reserve(500_000_000)
            order.append("second")

    with budget.share() as reserve:
        reserve(60_000_000)
        (thread := threading.Thread(target=second)).start()
        thread.join(0.05)
        order.append("first")
    thread.join()
    assert order == ["first", "second"]


def test_only_small_files_share_a_batch_and_the_last_go_singly(tmp_path):
    (tmp_path / "small").write_bytes(bytes(10))
    (tmp_path / "large").write_bytes(bytes(600_000))
    small, large, missing = (str(tmp_path / name) for name in ("small", "large", "missing"))
    contents = [small, small, large, small, missing, np.zeros((2, 2)), *[small] * 1000]
    tasks = [Task(PhotoSource(str(number), content)) for number, content in enumerate(contents)]
    batches = list(_batches(tasks, 2))
    assert [task for batch in batches for task in batch] == tasks
    sizes = [len(batch) for batch in batches]
    assert (sizes[:3], max(sizes), sizes[-16:]) == ([3, 3, 16], 16, [1] * 16)
