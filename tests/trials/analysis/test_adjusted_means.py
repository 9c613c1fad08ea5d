"""Against statsmodels, which fits the whole model matrix."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.api import OLS
from trial_files import cells

from leafgauge.trials.analysis.means import treatment_means


def drawn_trial(seed, varieties, blocks_at_sites, lost):
    rng = np.random.default_rng(seed)
    places = [(site, block) for site, blocks in enumerate(blocks_at_sites) for block in range(blocks)]
    plots = pd.DataFrame([(v, *at) for v, at in product(range(varieties), places)], columns=["v", "s", "b"])
    plots["y"] = 2 * plots["v"] + 10 * plots["s"] + plots["b"] + rng.uniform(0, 20, len(plots))
    return plots.sample(frac=1, random_state=seed)[lost:].rename_axis("plot").reset_index()


@pytest.mark.parametrize(
    ("varieties", "blocks_at_sites", "lost"),
    [(5, [4], 0), (8, [3], 5), (3, [12], 7), (6, [3, 3], 0), (7, [2, 4], 9), (2, [3, 4, 2], 1)],
)
def test_means_errors_and_lsd(trial, varieties, blocks_at_sites, lost):
    plots = drawn_trial(varieties, varieties, blocks_at_sites, lost)
    photos = {f"{plot}.jpg": y for plot, y in zip(plots["plot"], plots["y"], strict=True)}
    result = trial(photos, plots.drop(columns="y").to_csv(index=False), by="v", block="b", site="s")

    of_variety = pd.get_dummies(plots["v"], dtype=float).to_numpy()
    of_block = pd.get_dummies(plots["s"] * 100 + plots["b"], dtype=float).to_numpy()
    fit = OLS(plots["y"], np.c_[of_variety, of_block[:, 1:]]).fit()
    weights = [1 / len(blocks_at_sites) / blocks for blocks in blocks_at_sites for _ in range(blocks)]
    contrasts = np.c_[np.eye(varieties), np.tile(weights[1:], (varieties, 1))]
    means = fit.t_test(contrasts)
    found = result.to_pandas("ranking").astype({"v": int}).sort_values("v")
    assert found["mean"].tolist() == pytest.approx(means.effect)
    assert found["se"].tolist() == pytest.approx(means.sd)
    assert found[["ci_low", "ci_high"]].to_numpy() == pytest.approx(means.conf_int())

    t, best = stats.t.ppf(0.975, fit.df_resid), means.effect.argmin()
    pairs = fit.t_test(np.array([a - b for a, b in combinations(contrasts, 2)]))
    assert result.anova.lsd == pytest.approx(t * np.sqrt(np.mean(pairs.sd**2)))
    differences = np.delete(contrasts - contrasts[best], best, axis=0)
    to_best, overall = fit.t_test(differences), fit.f_test(differences)
    assert found["lsd_to_best"].dropna().tolist() == pytest.approx(t * np.ravel(to_best.sd))
    assert (found["worse_than_best"].dropna() == "yes").tolist() == (np.ravel(to_best.pvalue) < 0.05).tolist()
    assert (result.anova.df, result.anova.f, result.anova.p) == pytest.approx(
        (fit.df_resid, overall.fvalue, overall.pvalue)
    )


def test_a_healthy_trial_has_no_winner(trial):
    photos = {f"{plot}.jpg": 0 for plot in range(4)}
    result = trial(photos, "plot,v,b\n0,A,1\n1,B,1\n2,A,2\n3,B,2\n", by="v", block="b")
    assert cells(result, "ranking", "rank", "mean", "se") == [(1, 0, 0)] * 2
    assert result.anova.p is None


def test_thousands_of_varieties_in_incomplete_blocks():
    rng = np.random.default_rng(0)
    group, block = np.concatenate([rng.permutation(2500) for _ in range(4)]), np.arange(10_000) // 25
    of_group, of_block = rng.uniform(0, 50, 2500), rng.uniform(0, 30, 400)
    plots = pd.DataFrame(
        {"group": group, "block": block, "site": 0, "value": of_group[group] + of_block[block]}
    )
    means, anova = treatment_means(plots, 2500, adjusted=True)
    assert means["mean"].to_numpy() == pytest.approx(of_group + of_block.mean())
    assert anova.df == 10_000 - 2500 - 399
