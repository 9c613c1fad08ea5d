"""Several assessments must never be pooled as one."""

import pytest
from trial_files import cells, series

from leafgauge import LeafgaugeError

BOOK = "plot\n1\n2\n"


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ("2026.5.4", "2026.5.18"),
        ("May 4 2026", "May 18, 2026"),
        ("May4_2026", "may_18th_2026"),
        ("4th May 2026", "18May2026"),
        ("2026-May-04", "2026May18"),
        ("04052026", "18052026"),
        ("05042026", "05182026"),
    ],
)
@pytest.mark.parametrize("path", ["{date}/{plot}.jpg", "{plot}_{date}.jpg"])
def test_other_spellings_of_dates_in_paths(trial, first, last, path):
    values = {(1, first): 2, (1, last): 10, (2, first): 3}
    photos = {path.format(plot=plot, date=date): value for (plot, date), value in values.items()}
    result = trial(photos, BOOK)
    assert cells(result, "plots", "date") == ["2026-05-04", "2026-05-18", "2026-05-04"]
    assert cells(result, "progress", "audpc") == [84, None]


@pytest.mark.parametrize(
    "names",
    [
        ("week1/1.jpg", "week2/1.jpg"),
        ("1_7dpi.jpg", "1_14dpi.jpg"),
        ("Day 7/1_a.jpg", "Day 14/1_a.jpg"),
        ("June/1.jpg", "July/1.jpg"),
        ("1_26-05-04.jpg", "1_26-05-18.jpg"),
        ("1_2026_5_4.jpg", "1_2026_5_18.jpg"),
        ("260504/1.jpg", "260518/1.jpg"),
    ],
)
def test_paths_that_tell_of_two_assessments_are_refused(trial, names):
    photos = dict(zip(names, (2, 10), strict=True))
    with pytest.raises(LeafgaugeError, match=r"two assessments of plot 1.*--date-from none"):
        trial(photos, BOOK)
    assert cells(trial(photos, BOOK, date_from="none"), "plots", "severity_pct") == [6]


@pytest.mark.parametrize(
    "names",
    [("upper/1.jpg", "lower/1.jpg"), ("week1/1_a.jpg", "week1/1_b.jpg"), ("1_may_1.jpg", "1_may_2.jpg")],
)
def test_other_paths_are_one_assessment(trial, names):
    assert cells(trial(dict(zip(names, (2, 10), strict=True)), BOOK), "plots", "severity_pct") == [6]


@pytest.mark.parametrize(
    ("column", "first", "last"), [("DPI", 7, 21), ("Assessment date", "2026-05-04", "2026-05-18")]
)
def test_dates_under_another_header(trial, column, first, last):
    photos = {"a.jpg": 2, "b.jpg": 10, "c.jpg": 3}
    book = f"photo,plot,{column}\na,1,{first}\nb,1,{last}\nc,2,{first}\n"
    with pytest.raises(LeafgaugeError, match=f"--date '{column}'"):
        trial(photos, book)
    assert cells(trial(photos, book, date=column), "progress", "audpc") == [84, None]


def test_a_plot_that_looks_like_a_year_gives_no_date(trial):
    result = trial({"2001_1_1.jpg": 2, "2001_1_2.jpg": 10}, "plot\n2001\n")
    assert cells(result, "plots", "date", "severity_pct") == [(None, 6)]


def test_a_date_of_the_field_book_with_no_photo_is_listed(trial):
    result = trial(series(a=(1, 2)), "plot,date\na,2026-06-01\na,2026-06-08\na,2026-06-15\n")
    assert cells(result, "left_out", "name", "reason") == [("a", "the field book lists 2026-06-15")]
    assert "1 plot date with no photo" in result.methods
