"""Each test is a way in which a ranking could be wrong."""

import random

import pytest
from trial_files import cells, series

from leafgauge import LeafgaugeError

AB = "plot,variety\np1,A\np2,B\n"


def order(result):
    return [(entry.name, entry.rank) for entry in result.ranking]


def book_of(*varieties):
    return "plot,variety\n" + "".join(f"p{number},{name}\n" for number, name in enumerate(varieties, 1))


def plots_at(*values):
    return {f"p{number}.jpg": value for number, value in enumerate(values, 1)}


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ((None, 20, 20), "first date (2026-06-01)"),
        ((20, 20, None), "last date (2026-06-15)"),
        ((20, 20, []), "last date (2026-06-15)"),
    ],
)
def test_a_short_curve_does_not_look_resistant(trial, values, reason):
    result = trial(series(p1=(15, 15, 15), p2=values), AB, by="variety")
    assert order(result) == [("A", 1), ("B", None)]
    assert cells(result, "progress", "audpc", "audps_relative", "note")[1] == (
        None,
        None,
        f"lacks the trial's {reason}",
    )
    assert ("plot not ranked", "p2") in cells(result, "left_out", "what", "name")


def test_a_date_missing_in_between_is_bridged_and_noted(trial):
    result = trial(series(p1=(40, 80, 90), p2=(40, None, 90)), AB)
    assert cells(result, "progress", "audpc") == [1015, 910]
    assert "2026-06-08" in result.ranking[0].note


def test_a_plot_with_no_photo_is_not_the_best(trial):
    result = trial(series(p2=(1, 2)), AB, by="variety")
    assert order(result) == [("B", 1), ("A", None)]
    assert cells(result, "left_out", "what", "name") == [("plot with no photo", "p1")]


def test_an_undated_photo_enters_no_curve(trial):
    result = trial(series(p1=(1, 1), p2=(2, 2)) | {"p1.jpg": 90}, AB)
    assert cells(result, "progress", "audpc") == [7, 14]
    assert cells(result, "left_out", "what", "name") == [("photo with no date", "p1.jpg")]


def test_plots_seen_on_different_days_are_not_compared_unless_that_was_one_visit(trial):
    photos = {"p1_20260601.jpg": 5, "p2_20260602.jpg": 1}
    result = trial(photos, AB)
    assert order(result) == [("p1", None), ("p2", None)]
    assert any("--visit-days" in note for note in result.notes)
    for options in ({"visit_days": 2}, {"date_from": "none"}):
        assert order(trial(photos, AB, **options)) == [("p2", 1), ("p1", 2)]


def test_the_plot_is_the_unit_and_not_the_leaf(trial):
    result = trial(plots_at([0] * 98, [40], 10, 12), book_of("A", "A", "B", "B"), by="variety")
    assert order(result) == [("B", 1), ("A", 2)]
    worst = result.ranking[1]
    assert (worst.plots, worst.mean, worst.se, worst.ci_high) == pytest.approx(
        (2, 20, 20, 20 + 20 * 12.706205)
    )


def test_equal_means_share_a_rank(trial):
    result = trial(plots_at([0.1, 0.2], 0.15, 9), book_of("A", "B", "C"), by="variety")
    assert [rank for _, rank in order(result)] == [1, 1, 3]


def test_losing_a_plot_in_the_worst_block_is_no_advantage(trial):
    book = "plot,variety,rep\np1,A,1\np2,B,1\np3,A,2\np4,B,2\np5,A,3\np6,B,3\n"
    result = trial(plots_at(10, 12, 11, 13, 60), book, by="variety", block="rep")
    assert cells(result, "ranking", "variety", "mean", "raw_mean") == [
        ("A", pytest.approx(27), 27),
        ("B", pytest.approx(29), 12.5),
    ]
    assert cells(result, "means", "mean") == pytest.approx([27, 29])


def test_growing_only_at_the_mild_site_is_no_advantage(trial):
    book = "plot,variety,site\np1,A,mild\np2,B,mild\np3,A,harsh\n"
    assert order(trial(plots_at(2, 4, 50), book, by="variety", site="site")) == [("A", 1), ("B", 2)]


def test_each_site_has_its_own_season(trial):
    book = "plot,variety,site\np1,A,short\np2,B,short\np3,A,long\np4,B,long\n"
    photos = series(p1=(10, 10), p2=(40, 40), p3=(30, 30, 30), p4=(10, 10, 10))
    result = trial(photos, book, by="variety", site="site")
    assert cells(result, "progress", "audpc") == [70, 280, 420, 140]
    assert result.ranked_on == "audpc_relative"
    assert [(entry.name, entry.mean) for entry in result.ranking] == [
        ("A", pytest.approx(0.2)),
        ("B", pytest.approx(0.25)),
    ]


def test_treatments_confounded_with_blocks_are_not_ranked(trial):
    book = "plot,variety,rep\np1,A,1\np2,A,1\np3,B,2\np4,B,2\n"
    result = trial(plots_at(1, 2, 3, 4), book, by="variety", block="rep")
    assert [(entry.rank, entry.mean, entry.se) for entry in result.ranking] == [(None, None, None)] * 2
    assert "disconnected" in result.ranking[0].note
    assert result.anova.lsd is None


def test_one_isolated_treatment_costs_only_its_own_rank(trial):
    book = "plot,variety,rep\np1,A,1\np2,B,1\np3,C,2\n"
    result = trial(plots_at(5, 9, 1), book, by="variety", block="rep")
    assert order(result) == [("A", 1), ("B", 2), ("C", None)]
    assert [entry.note.split(",")[0] for entry in result.ranking[1:]] == [
        "not replicated",
        "shares no block or site with the others",
    ]
    assert (result.ranking[0].se, result.anova.lsd) == (None, None)


def test_a_plot_with_no_treatment_or_block_joins_none(trial):
    book = "plot,variety,rep\np1,None,1\np2,NA,1\np3,None,\np4,B,1\n"
    result = trial(plots_at(5, 0, 0, 3), book, by="variety", block="rep")
    assert [(entry.name, entry.mean) for entry in result.ranking] == [("B", 3), ("None", 5)]
    assert cells(result, "left_out", "reason") == ["no variety in the field book", "no rep in the field book"]


def test_a_slip_of_case_is_no_new_variety_and_genotypes_stay_apart(trial):
    photos = plots_at(1, 2, 3, 4, 5, 6)
    result = trial(photos, book_of("Amber", " amber", "Amber", "B", "B", "B"), by="variety")
    assert order(result) == [("Amber", 1), ("B", 2)]
    genotypes = book_of("RR", "RR", "Rr", "Rr", "rr", "rr")
    with pytest.raises(LeafgaugeError, match="--match-case"):
        trial(photos, genotypes, by="variety")
    assert order(trial(photos, genotypes, by="variety", match_case=True)) == [("RR", 1), ("Rr", 2), ("rr", 3)]


def test_combinations_and_nested_blocks(trial):
    book = "plot,variety,spray,rep,block\np1,A,no,1,1\np2,A,yes,1,1\np3,A,no,2,1\n"
    result = trial(plots_at(10, 4, 30), book, by=["variety", "spray"], block=["rep", "block"])
    assert [(entry.name, entry.mean) for entry in result.ranking] == [
        ("A / yes", pytest.approx(14)),
        ("A / no", pytest.approx(20)),
    ]


def test_a_raters_column_does_not_pass_for_ours(trial):
    book = "plot,date,severity_pct,rank\np1,2026-06-01,77,x\np1,2026-06-08,88,x\n"
    result = trial(series(p1=(1, 2)), book)
    assert cells(result, "plots", "severity_pct", "fieldbook_severity_pct") == [(1, "77"), (2, "88")]
    assert cells(result, "ranking", "rank", "fieldbook_rank") == [(1, "x")]


@pytest.mark.parametrize("seed", range(40))
def test_any_ragged_trial_loses_no_leaf_and_ignores_the_order_of_rows(trial, seed):
    rng = random.Random(seed)
    rows = [
        f"p{plot},{rng.choice([*'ABCA', ''])},{rng.choice([*'121', ''])},{rng.choice('xxy')}\n"
        for plot in range(rng.randint(1, 9))
    ]
    photos = {
        f"{folder}p{plot}.jpg": [rng.choice([0, 5, 100]) for _ in range(rng.randint(0, 3))]
        for folder in rng.sample(["", "20260601/", "20260608/", "20260615/"], rng.randint(1, 3))
        for plot in range(len(rows) + 1)
        if rng.random() < 0.9
    } | {"20260601/p0.jpg": [1]}
    options = rng.choice([{}, {"by": "v"}, {"by": "v", "block": "b"}]) | rng.choice([{}, {"site": "s"}])
    rows[0] = "p0,A,1,x\n"
    first, second = (trial(photos, "plot,v,b,s\n" + "".join(each), **options) for each in (rows, rows[::-1]))
    strays = [name for what, name in cells(first, "left_out", "what", "name") if what == "photo with no plot"]
    counted = sum(len(leaves) for name, leaves in photos.items() if name not in strays)
    assert sum(cells(first, "plots", "leaves")) == counted
    assert sorted(order(first)) == sorted(order(second))
