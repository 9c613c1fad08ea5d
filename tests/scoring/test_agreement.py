import numpy as np
import pytest

from leafgauge.scoring.agreement import Agreement, agreement


def test_worked_example_with_incomplete_pairs():
    found = agreement([2, 5, 10, 20, 40, 60, None, 3], [3, 8, 12, 27, 45, 72, 9, None])
    values = (found.n, found.ccc, found.ccc_low, found.ccc_high, found.r, found.bias, found.mae)
    assert values == pytest.approx((6, 0.962925, 0.862771, 0.990362, 0.997611, 5, 5), abs=1e-6)


def test_an_offset_lowers_concordance_but_not_correlation():
    found = agreement(range(0, 70, 10), range(10, 80, 10))
    assert (found.r, found.ccc) == pytest.approx((1, 8 / 9))


def test_what_would_divide_by_zero_is_missing():
    assert agreement([], []) == Agreement(0)
    assert agreement([1], [3]) == Agreement(1, bias=2, mae=2)
    assert agreement([0.1] * 3, [0.1] * 3) == Agreement(3, bias=0, mae=0)
    assert agreement([1, 3], [0, 0]) == Agreement(2, ccc=0, bias=-2, mae=2)


@pytest.mark.parametrize("seed", range(10))
def test_concordance_is_symmetric_and_within_its_interval(seed):
    x, y = np.random.default_rng(seed).uniform(0, 100, (2, 12))
    found = agreement(x, y)
    assert found.ccc == pytest.approx(agreement(y, x).ccc)
    assert -1 < found.ccc_low < found.ccc < found.ccc_high < 1
    assert abs(found.ccc) <= abs(found.r)
