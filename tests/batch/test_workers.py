import threading

import numpy as np
import pytest

from leafgauge.batch import workers
from leafgauge.batch.groups import Pace, in_groups
from leafgauge.batch.pixel_budget import PixelBudget
from leafgauge.batch.workers import map_photos, split_cores
from leafgauge.inference.model import load_model
from leafgauge.photos.source import PhotoSource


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


def test_a_second_photo_of_a_share_frees_the_room_of_the_first():
    budget = PixelBudget(100)
    with budget.share() as first, budget.share() as second:
        first(90)
        first(20)
        (thread := threading.Thread(target=second, args=[80], daemon=True)).start()
        thread.join(10)
        assert not thread.is_alive()


def test_only_small_files_are_grouped_and_the_last_go_singly(tmp_path):
    (tmp_path / "small").write_bytes(bytes(10))
    (tmp_path / "large").write_bytes(bytes(600_000))
    small, large, missing = (str(tmp_path / name) for name in ("small", "large", "missing"))
    contents = [small, small, large, small, missing, np.zeros((2, 2)), *[small] * 1000]
    sources = [PhotoSource(str(number), content) for number, content in enumerate(contents)]
    (pace := Pace()).note(1, 0.0)
    groups = list(in_groups(sources, 2, pace))
    assert [source for group in groups for source in group] == sources
    sizes = [len(group) for group in groups]
    assert (sizes[:6], max(sizes), sizes[-16:]) == ([2, 1, 1, 1, 1, 24], 24, [1] * 16)


def test_a_group_holds_about_a_second_of_work(tmp_path):
    (tmp_path / "small").write_bytes(bytes(10))
    pace = Pace()
    groups = in_groups([PhotoSource("small", str(tmp_path / "small"))] * 1000, 1, pace)
    assert len(next(groups)) == 1
    for photos, seconds, expected in [(1, 0.01, 24), (24, 6.0, 4), (4, 20.0, 1), (1, 0.125, 8)]:
        pace.note(photos, seconds)
        assert len(next(groups)) == expected
