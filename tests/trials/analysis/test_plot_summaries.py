import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from trial_files import cells, write_results, write_rows

import leafgauge
from leafgauge import LeafgaugeError
from leafgauge.photos.drawn import draw_leaf
from leafgauge.results.corrections import Corrections

AREAS = ("audpc", "audpc_relative", "audps", "audps_relative")
ONE_PLOT = pd.DataFrame({"plot": ["1"]})


def test_no_leaf_is_missing_and_never_zero(trial):
    result = trial({"1_a.jpg": 10, "1_b.jpg": [], "1_c.jpg": 30, "2.jpg": []}, "plot\n1\n2\n")
    found = cells(result, "plots", "leaves", "severity_pct", "severity_se", "incidence_pct")
    assert found == [pytest.approx((2, 20, 10, 100)), (0, None, None, None)]
    assert "2 photos left out (no leaf found)" in result.methods
    assert [(entry.name, entry.rank) for entry in result.ranking] == [("1", 1), ("2", None)]


def test_leaves_are_averaged_and_not_pooled(trial):
    assert cells(trial({"1.jpg": [50, 1]}, "plot\n1\n"), "plots", "severity_pct") == [25.5]
    assert cells(trial({"1_a.jpg": [0, 0, 0], "1_b.jpg": 40}, "plot\n1\n"), "plots", "severity_pct") == [10]


@pytest.mark.parametrize(("above", "incidence"), [(0, 50), (5, 25)])
def test_incidence_states_its_cut_off(trial, above, incidence):
    result = trial({"1.jpg": [0, 0, 5, 20]}, "plot\n1\n", incidence_above=above)
    assert cells(result, "plots", "incidence_pct", "incidence_above") == [(incidence, above)]
    assert f"above {above} %" in result.methods


def test_a_lesion_that_rounds_to_nothing_counts_for_incidence(tmp_path):
    write_results(tmp_path, {"1.jpg": 0})
    rows = [
        {"photo": "1.jpg", "severity_pct": "0.000", "leaf_px": 10**6, "lesions": px, "lesion_px": px}
        for px in (0, 1)
    ]
    write_rows(tmp_path / "leaves.csv", rows)
    assert cells(leafgauge.trial(tmp_path, ONE_PLOT), "plots", "incidence_pct") == [50]


def test_severity_index_divides_by_the_top_of_the_scale(trial):
    photos = {"1.jpg": [10 * score for score in (2, 3, 1, 1, 3, 4, 5, 0, 2, 5, 2, 1)]}
    assert cells(trial(photos, "plot\n1\n", scale="10,20,30,40,50"), "plots", "severity_index") == [
        pytest.approx(40.277778, abs=1e-6)
    ]
    by_default = trial({"1.jpg": [0.01, 3, 3.01, 50, 99.9]}, "plot\n1\n")
    assert cells(by_default, "plots", "severity_index") == [pytest.approx(100 * 19 / 55)]


@pytest.mark.parametrize(
    ("days", "values", "areas"),
    [
        ((14, 21, 28), (40, 80, 90), (1015, 0.725, 1470, 0.7)),
        ((30, 0, 15, 5), (60, 0, 30, 10), (900, 0.3, 1200, 0.3)),
        ((14, 21, 21, 28), (40, 70, 90, 90), (1015, 0.725, 1470, 0.7)),
    ],
)
def test_worked_areas(trial, days, values, areas):
    photos = {f"{number}.jpg": value for number, value in enumerate(values)}
    book = "plot,photo,date\n" + "".join(
        f"A,{photo},{day}\n" for photo, day in zip(photos, days, strict=True)
    )
    assert cells(trial(photos, book), "progress", *AREAS) == [pytest.approx(areas)]


def test_excluded_rows_are_counted_out_and_flagged_ones_in(trial):
    photos = {"1_a.jpg": 10, "1_b.jpg": 30, "1_c.jpg": 90}
    columns = {"flags": {"1_b.jpg": "unsure;greyscale"}, "review": {"1_c.jpg": " Excluded"}}
    result = trial(photos, "plot\n1\n", columns)
    assert cells(result, "plots", "severity_pct", "leaves", "flagged") == [(20, 2, 1)]
    assert "checks flagged 1 leaf, which counted" in result.methods
    assert "1 leaf (greyscale: 1, unsure: 1)" in result.notes[0]
    assert "1 photo left out (excluded in review)" in result.methods
    result = trial(photos, "plot\n1\n", columns, exclude_flagged=True)
    assert cells(result, "plots", "severity_pct") == [10]
    assert "1 leaf left out (flagged)" in result.methods


def test_one_leafs_flag_does_not_remove_its_neighbours(tmp_path):
    write_results(tmp_path, {"1.jpg": 0}, flags={"1.jpg": "blurred"})
    rows = [{"photo": "1.jpg", "severity_pct": 5, "flags": ""}]
    write_rows(tmp_path / "leaves.csv", [*rows, {"photo": "1.jpg", "severity_pct": 9, "flags": "blurred"}])
    assert cells(leafgauge.trial(tmp_path, ONE_PLOT, exclude_flagged=True), "plots", "severity_pct") == [5]


def test_a_leaf_that_is_cut_or_touched_is_not_flagged(trial):
    flags = {"1_a.jpg": "cut_by_edge;leaves_touching", "1_b.jpg": "cut_by_edge;unsure"}
    photos = {"1_a.jpg": 10, "1_b.jpg": 30}
    assert cells(trial(photos, "plot\n1\n", {"flags": flags}), "plots", "flagged") == [1]
    result = trial(photos, "plot\n1\n", {"flags": flags}, exclude_flagged=True)
    assert cells(result, "plots", "severity_pct") == [10]


def test_a_thin_stand_does_not_pass_for_a_resistant_one(tmp_path):
    (tmp_path / "photos.csv").write_text(
        "photo,status,severity_pct,cover_pct,plant_cover_pct\nthin.jpg,ok,,2,20\ndense.jpg,ok,,9,10\n"
    )
    result = leafgauge.trial(tmp_path, pd.DataFrame({"plot": ["thin", "dense"]}), out=tmp_path / "out")
    assert [(entry.name, entry.mean) for entry in result.ranking] == [("dense", 10), ("thin", 20)]
    assert (
        "severity"
        not in (
            " ".join(result.to_pandas()) + (tmp_path / "out/report.html").read_text(encoding="utf-8")
        ).lower()
    )


def test_results_saved_again_by_a_spreadsheet(tmp_path):
    photos = "\ufeffPhoto;Status;Taken\r\n=1 é.jpg;OK;25.05.2026\r\n'=1 b.jpg;ok;01.06.2026\r\n;;\r\n"
    leaves = "photo;leaf;severity_pct\r\n'=1 b.jpg;1;30\r\n'=1 é.jpg;1;10,125\r\n"
    (tmp_path / "photos.csv").write_text(photos, encoding="utf-8")
    (tmp_path / "leaves.csv").write_text(leaves, encoding="utf-8")
    book = pd.DataFrame({"plot": ["=1"]})
    expected = [("2026-05-25", 10.125), ("2026-06-01", 30)]
    assert cells(leafgauge.trial(tmp_path, book), "plots", "date", "severity_pct") == expected
    (tmp_path / "leaves.csv").write_text(leaves, encoding="cp1252")
    with pytest.raises(LeafgaugeError, match="--results-encoding cp1252"):
        leafgauge.trial(tmp_path, book)
    (tmp_path / "photos.csv").write_text(photos[1:], encoding="cp1252")
    result = leafgauge.trial(tmp_path, book, results_encoding="cp1252")
    assert cells(result, "plots", "date", "severity_pct") == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("leaves.csv", "photo,leaf,severity_pct\n1.jpg,1,5\n1.jpg,1,5\n", "listed twice"),
        ("leaves.csv", "photo,leaf,severity_pct\n2.jpg,1,5\n", "leaves of 2.jpg, which"),
        ("leaves.csv", "photo,leaf,severity_pct\n1.jpg,1,12345\n", "not a percentage"),
        ("leaves.csv", "photo,leaf,severity_pct\n", "Nothing in .* can be analysed"),
        ("photos.csv", "photo,status\n1.jpg,ok\n1.jpg,ok\n", "lists 1.jpg twice"),
        ("run.json", json.dumps({"finished": False}), "not finished"),
        ("run.json", json.dumps({"format": 99}), "newer leafgauge"),
        ("run.json", "[", "damaged"),
    ],
)
def test_damaged_results_are_refused(tmp_path, name, text, message):
    (write_results(tmp_path, {"1.jpg": 5}) / name).write_text(text)
    with pytest.raises(LeafgaugeError, match=message):
        leafgauge.trial(tmp_path, ONE_PLOT)


def test_one_disease_in_a_canopy_is_a_share_of_the_plants(trial):
    columns = {
        "plant_pct": {"thin.jpg": 10, "dense.jpg": 80},
        "plant_cover_pct": {"thin.jpg": 30, "dense.jpg": 10},
        "rust_pct": {"thin.jpg": 2, "dense.jpg": 4},
    }
    result = trial({"thin.jpg": 0, "dense.jpg": 0}, "plot\nthin\ndense\n", columns, value="rust_pct")
    assert cells(result, "ranking", "plot", "rust_plant_cover_pct") == [("dense", 5), ("thin", 20)]


def test_an_exclusion_that_the_tables_lack_does_not_count(tmp_path):
    (tmp_path / "photos").mkdir()
    for seed, name in enumerate(("1_a.png", "1_b.png"), 1):
        photo, _ = draw_leaf(np.random.default_rng(seed), disease="early_blight", lesions=3)
        Image.fromarray(photo).save(tmp_path / "photos" / name)
    folder, book = tmp_path / "results", tmp_path / "book.csv"
    book.write_text("plot\n1\n")
    leafgauge.measure(tmp_path / "photos", model="tomato", out=folder)
    for change, photos in ((Corrections(folder).exclude, 1), (Corrections(folder).clear, 2)):
        change("1_a.png")
        with pytest.raises(LeafgaugeError, match="lack its latest corrections"):
            leafgauge.trial(folder, book)
        leafgauge.measure(tmp_path / "photos", model="tomato", out=folder)
        assert cells(leafgauge.trial(folder, book), "plots", "photos") == [photos]
