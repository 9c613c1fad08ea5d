import pytest
from trial_files import cells, write_results, write_rows

import leafgauge
from leafgauge import LeafgaugeError
from leafgauge.photos.find import PHOTO_SUFFIXES
from leafgauge.trials.photo_names import PhotoNames

SITES = "site,plot,variety\nNorth,1,A\nNorth,2,B\nSouth,1,B\nSouth,2,A\n"


@pytest.mark.parametrize(
    ("photo", "plot", "date"),
    [
        ("007_a.jpg", "007", None),
        ("7_a.jpg", "7", None),
        ("70_a.jpg", None, None),
        ("IMG_7.jpg", None, None),
        ("7.5_a.jpg", None, None),
        ("p1.JPG", "P1", None),
        ("P1_2_leaf.jpg", "P1_2", None),
        ("P10.jpg", None, None),
        ("scan_P1.jpg", "P1", None),
        ("Plot 7/IMG_1.jpg", "7", None),
        ("2026-05-04/P1/IMG_1.jpg", "P1", "2026-05-04"),
        ("2026/05/07/P1.jpg", "P1", "2026-05-07"),
        ("7-07-2026/P1.jpg", "P1", "2026-07-07"),
        ("2026-05-04_7.jpg", "7", "2026-05-04"),
        ("2026-05-04_x.jpg", None, None),
        ("2026_20260504_093015.jpg", "2026", "2026-05-04"),
        ("7_02_2026_05_04.jpg", "7", "2026-05-04"),
        ("P1_25.05.2026.jpg", "P1", "2026-05-25"),
        ("P1_4May2026.jpg", "P1", "2026-05-04"),
        ("20260504093015/P1.jpg", "P1", "2026-05-04"),
    ],
)
def test_plot_and_date_in_a_path(trial, photo, plot, date):
    result = trial({photo: 5, "z9.jpg": 1}, "plot\n007\n7\nP1\nP1_2\n2026\nz9\n")
    assert cells(result, "plots", "plot", "date")[:-1] == ([(plot, date)] if plot else [])
    assert (("photo with no plot", photo) in cells(result, "left_out", "what", "name")) == (plot is None)


def test_every_kind_of_photo_may_be_listed_without_its_extension():
    names = PhotoNames([f"{number}{suffix}" for number, suffix in enumerate(PHOTO_SUFFIXES)])
    assert all(list(names.fitting(str(number))) == [number] for number in range(len(PHOTO_SUFFIXES)))


def test_a_photo_does_not_inherit_the_plot_of_its_neighbour(trial):
    photos = ["P1_a.jpg", "P1_2_a.jpg", "7_a.jpg", "7_07_2026_Q1.jpg", "Q1_a.jpg", "Q1_b.jpg", "Q10_a.jpg"]
    result = trial(dict.fromkeys(photos, 1), "plot\nP1\nP1_2\n7\nQ1\n", date_from="none")
    assert cells(result, "plots", "plot", "photos") == [("P1", 1), ("P1_2", 1), ("7", 1), ("Q1", 3)]


def test_a_photo_column_may_be_short_or_long(trial):
    photos = {"may/a.jpg": 1, "may/b.jpg": 2, "may/c d.jpg": 3, "may/4.jpg": 4}
    book = "plot,photo\n1,A.JPG\n2,b\n3,C:\\trial\\may\\c d.jpg\n4,june/4.jpg\n,e.jpg\n"
    result = trial(photos, book)
    assert cells(result, "plots", "plot", "severity_pct") == [("1", 1), ("2", 2), ("3", 3)]
    assert cells(result, "left_out", "what", "name") == [
        ("photo with no plot", "may/4.jpg"),
        ("plot with no photo", "4"),
        ("photo not in the results", "june/4.jpg"),
        ("field book row with no plot", "row 6"),
    ]


@pytest.mark.parametrize(
    ("photos", "book", "options", "message"),
    [
        (["a.jpg"], "plot,photo\n1,a.jpg\n2,a.jpg\n", {}, "a.jpg fits two plots, 1 and 2. List it once"),
        (["1/2.jpg"], "plot\n1\n2\n", {}, "fits two plots.*--match folder"),
        (["x/a.jpg", "y/a.jpg"], "plot,photo\n1,a.jpg\n", {}, "could be x/a.jpg or y/a.jpg"),
        (["1.jpg"], SITES, {"site": "site"}, "1 at North and 1 at South. Put each site's photos"),
        (["1.jpg"], SITES, {}, "plot 1 has two values of site.*--site"),
        (["1.jpg"], "plot,treatment\n1,A\n1,B\n", {}, "plot 1 has two values of treatment, 'A' in row 2"),
        (["1.jpg"], "plot,dose\n1,A\n1,B\n", {"by": "dose"}, "two values of dose"),
        (["7.jpg"], "plot\n007\n", {}, "No photo .* fits a plot.*007 is not 7"),
        (["1.jpg"], "plot,variety\n1,A\n", {"by": "cultivar"}, "no column 'cultivar'. It has plot, variety"),
        (["1_04-05-2026.jpg"], "plot\n1\n", {}, "In the name 1_04-05-2026.jpg.*--date-order"),
        (["a.jpg"], "plot,photo,date\n1,a,14\n1,a,21\n", {}, "two dates, 14 and 21"),
        (["1.jpg"], "plot,date\n1,14\n1,21\n", {}, "several dates for plot 1"),
        (["1_20260504.jpg", "1_20260511.jpg"], "plot,date\n1,2026-03-01\n", {}, "--date-from"),
        (["a.jpg", "20260504.jpg"], "plot,photo,date\n1,a,14\n1,20260504,\n", {}, "day's number"),
        (["1.jpg"], "plot\n", {}, "no plots below its header"),
    ],
)
def test_doubt_is_refused_with_the_way_out(trial, photos, book, options, message):
    with pytest.raises(LeafgaugeError, match=message):
        trial(dict.fromkeys(photos, 5), book, **options)


def test_rows_of_units_and_totals_are_listed_and_change_nothing(trial):
    result = trial({"1.jpg": 5}, "plot,date,variety\n,yyyy-mm-dd,\n1,2026-05-04,A\nTotal,,\n", by="variety")
    assert cells(result, "ranking", "variety", "mean") == [("A", 5)]
    assert cells(result, "left_out", "name") == ["row 2", "row 4"]


def test_the_ways_out(trial):
    assert cells(trial({"1/2.jpg": 5}, "plot\n1\n2\n", match="folder"), "plots", "plot") == ["1"]
    excluded = trial({"1/2.jpg": 5, "2.jpg": 1}, "plot\n1\n2\n", {"review": {"1/2.jpg": "excluded"}})
    assert cells(excluded, "plots", "plot", "severity_pct") == [("2", 1)]
    photos = {"north/1.jpg": 1, "NORTH_2.jpg": 2, "trial south/1/a.jpg": 3, "2_south.jpg": 4}
    found = cells(trial(photos, SITES, site="site"), "plots", "site", "plot", "severity_pct")
    assert found == [("North", "1", 1), ("North", "2", 2), ("South", "1", 3), ("South", "2", 4)]


def test_a_photo_from_another_site_is_not_lent_to_the_only_plot_of_its_id(trial):
    result = trial(
        {"north/1.jpg": 1, "south/2.jpg": 2}, "site,plot\nNorth,1\nNorth,2\nSouth,3\n", site="site"
    )
    assert cells(result, "plots", "plot") == ["1"]


def test_dates_come_from_the_book_then_the_name_then_exif(trial):
    photos, taken = {"a.jpg": 1, "b_20260508.jpg": 2, "c.jpg": 3}, "2026-05-15"
    book = "plot,photo,date\n1,a,2026-05-01\n1,b_20260508,\n1,c,\n"
    result = trial(photos, book, {"taken": dict.fromkeys(photos, taken)})
    assert cells(result, "plots", "date") == ["2026-05-01", "2026-05-08", taken]
    assert cells(trial({"1.jpg": 1}, "plot,date\n1,4 May 2026\n"), "plots", "date") == ["2026-05-04"]


def test_codes_of_photos_and_of_leaves(tmp_path):
    photos, codes = {"x.jpg": 1, "y.jpg": 0, "1.jpg": 4}, {"x.jpg": "1", "y.jpg": "1;2", "1.jpg": "99"}
    folder = write_results(tmp_path, photos, code=codes)
    leaves = [("x.jpg", 1, 1, "1"), ("y.jpg", 1, 3, "1"), ("y.jpg", 2, 8, "2"), ("1.jpg", 1, 4, "99")]
    rows = [dict(zip(("photo", "leaf", "severity_pct", "code"), leaf, strict=True)) for leaf in leaves]
    write_rows(folder / "leaves.csv", rows)
    (book := tmp_path / "book.csv").write_text("plot\n1\n2\n")
    result = leafgauge.trial(folder, book)
    assert cells(result, "plots", "plot", "photos", "severity_pct") == [("1", 2, 2), ("2", 1, 8)]
    assert cells(result, "left_out", "what", "name") == [("photo with no plot", "1.jpg")]
    book.write_text("plot,code\nA,2\nB,1\n")
    assert cells(leafgauge.trial(folder, book), "plots", "plot", "severity_pct") == [("A", 8), ("B", 2)]


def test_a_code_must_not_contradict_the_name(trial):
    with pytest.raises(LeafgaugeError, match=r"fits two plots.*--match code"):
        trial({"1.jpg": 5}, "plot\n1\n2\n", {"code": {"1.jpg": "2"}})
    result = trial({"1.jpg": 5}, "plot\n1\n2\n", {"code": {"1.jpg": "2"}}, match="code")
    assert cells(result, "plots", "plot") == ["2"]


@pytest.mark.parametrize(
    "book",
    [
        "plot_id,plot,seed_name,height\nR_1,1,A,80\nR_1_2,2,B,NA\n",
        "plot_id,plot,seed_name,photo\nR_1,1,A,content://x/plot_data%2Fnone.jpg\nR_1_2,2,B,\n",
        "plot_id,plot,seed_name,photo\nR_1,1,A,content://x/plot_data%2Ff%2Fleaf%2F"
        "R_1_leaf_2026-05-04%2009_30_15.123%2B02_00.jpg\nR_1_2,2,B,\n",
        '"plot_id","seed_name","trait","value","timestamp","person","location","number"\n'
        '"R_1","A","leaf","x.jpg","2026-05-04 09:30:15.123+02:00","","52.1; 4.3","1"\n'
        '"R_1","A","height","NA","2026-05-11 09:30:15.123+02:00","","52.2; 4.3","2"\n'
        '"R_1_2","B","height","80","2026-05-04 09:31:15.123+02:00","","","1"\n',
    ],
)
def test_the_field_book_apps_exports_and_photos(trial, book):
    starts = {"R_1_leaf_2026-05-04": 10, "R_1_leaf_2_2026-05-11": 30, "R_1_2_leaf_2026-05-04": 2}
    starts["R_1_2_leaf_2026-05-11"] = 4
    photos = {f"f/leaf/{start} 09_30_15.123+02_00.jpg": value for start, value in starts.items()}
    result = trial(photos, book, by="seed_name")
    assert cells(result, "progress", "plot", "audpc") == [("R_1", 140), ("R_1_2", 21)]


def test_a_leafs_letter_may_follow_the_id(trial):
    photos = {
        "101a.jpg": 1,
        "101B.jpg": 3,
        "101leaf2.jpg": 5,
        "P7a_1.jpg": 7,
        "101af9c.jpg": 9,
        "1012a.jpg": 9,
    }
    assert cells(trial(photos, "plot\n101\nP7\n"), "plots", "plot", "severity_pct") == [("101", 3), ("P7", 7)]
    lettered = trial({"101a.jpg": 1, "101b.jpg": 9}, "plot\n101\n101a\n")
    assert cells(lettered, "plots", "plot", "severity_pct") == [("101a", 1)]


def test_sodium_and_a_null_line_are_treatments(trial):
    result = trial({"1.jpg": 1, "2.jpg": 2, "3.jpg": 3}, "plot,trt\n1,Na\n2,Null\n3,NA\n", by="trt")
    assert cells(result, "ranking", "trt", "mean") == [("Na", 1), ("Null", 2)]
