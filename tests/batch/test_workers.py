import threading

import pytest

from leafgauge.batch import workers
from leafgauge.batch.pixel_budget import PixelBudget
from leafgauge.batch.workers import map_photos, split_cores
from leafgauge.inference.model import load_model


@pytest.mark.parametrize(
    ("photos", "asked", "split"), [(100, None, (8, 1)), (2, None, (2, 4)), (100, 3, (3, 1))]
)
def test_cores_go_to_photos_first(monkeypatch, photos, asked, split):
    monkeypatch.setattr(workers.cv2, "getNumberOfCPUs", lambda: 8)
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
    budget, order = PixelBudget(100), []

    def second():
        with budget.share() as reserve:
            reserve(500)
            order.append("second")

    with budget.share() as reserve:
        reserve(60)
        (thread := threading.Thread(target=second)).start()
        thread.join(0.05)
        order.append("first")
    thread.join()
    assert order == ["first", "second"]
