import pytest

from leafgauge.core.threads import in_threads


def test_an_error_comes_in_its_place_and_ends_the_work():
    items = iter(range(3, -1000, -1))
    results = in_threads(lambda number: 6 // number, items, 2)
    assert [next(results) for _ in range(3)] == [2, 3, 6]
    with pytest.raises(ZeroDivisionError):
        next(results)
    assert len(list(items)) > 980
