from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols
from statsmodels.stats.libqsturng import qsturng
from statsmodels.stats.multicomp import pairwise_tukeyhsd

from leafgauge import trial
from leafgauge.trials.analysis.tukey import letter_groups


def scores(seed):
    """Five varieties in four blocks, less three plots."""
    rng = np.random.default_rng(seed)
    variety, block = np.divmod(np.arange(20), 4)
    table = pd.DataFrame({"plot": range(20), "variety": variety, "block": block})
    table["severity_pct"] = 20 + 3 * variety + block + rng.normal(0, 2, 20)
    return table.drop(rng.choice(20, 3, replace=False))


def differing(result):
    letters = {int(entry.name): set(entry.tukey_group) for entry in result.ranking}
    return [letters[one].isdisjoint(letters[other]) for one, other in combinations(range(5), 2)]


@pytest.mark.parametrize("seed", range(3))
def test_letters_are_those_of_statsmodels(seed):
    table = scores(seed)
    expected = pairwise_tukeyhsd(table["severity_pct"], table["variety"]).reject.tolist()
    assert differing(trial(table, by="variety")) == expected
    fit = ols("severity_pct ~ 0 + C(variety) + C(block)", table).fit()
    unit = np.eye(len(fit.params))
    t = fit.t_test([unit[one] - unit[other] for one, other in combinations(range(5), 2)]).tvalue
    expected = (np.abs(t) * 2**0.5 > qsturng(0.95, 5, fit.df_resid)).tolist()
    assert differing(trial(table, by="variety", block="block")) == expected


def test_letters_run_as_in_a_textbook():
    assert letter_groups(np.array([9.0, 1, 2, 3, 4]), np.full((5, 5), 2.0)) == ["c", "a", "ab", "ab", "b"]


def test_means_share_a_letter_exactly_if_they_do_not_differ():
    rng = np.random.default_rng(0)
    for _ in range(100):
        means, errors = rng.uniform(0, 10, 9), rng.uniform(0.1, 4, 9)
        least = np.hypot(errors[:, None], errors)
        letters = list(map(set, letter_groups(means, least)))
        shared = [[bool(one & other) for other in letters] for one in letters]
        assert shared == (np.abs(means[:, None] - means) <= least).tolist()
