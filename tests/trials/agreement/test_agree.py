import json

import pandas as pd
import pytest
from trial_files import cells, write_results
from typer.testing import CliRunner

from leafgauge import LeafgaugeError, agree
from leafgauge.cli.app import app

WORKED = {
    "n": 6,
    "ccc": 0.962925,
    "ccc_se": 0.025269,
    "ccc_low": 0.862771,
    "ccc_high": 0.990362,
    "r": 0.997611,
    "scale_shift": 1.161185,
    "location_shift": 0.222863,
    "bias_correction": 0.965231,
    "bias": 5,
    "mae": 5,
    "sd": 4.049691,
    "limit_low": -2.937249,
    "limit_high": 12.937249,
}


def table(values, column="severity_pct", **more):
    return pd.DataFrame({"photo": [f"{number}.jpg" for number in range(len(values))], column: values, **more})


def test_worked_values_through_the_command(tmp_path):
    photos = {
        f"may/{name}.jpg": value
        for name, value in zip("abcdefghi", [3, 8, 12, 27, 45, 72, 9, [], 1], strict=True)
    }
    results = write_results(tmp_path / "results", photos, review={"may/i.jpg": "excluded"})
    rater = "Photo;Severity %\nf;60\nA.JPG;2,0\nb;5 %\nc;10\nd;20\ne;40\ng;NA\nh;0\ni;50\n<b>=z;1\n"
    (tmp_path / "rater.csv").write_text(rater)
    out = tmp_path / "out"
    run = CliRunner().invoke(app, ["agree", str(tmp_path / "rater.csv"), str(results), "-o", str(out)])
    assert "Lin's CCC 0.963 (95 % interval 0.863 to 0.990)" in run.output
    found = json.loads((out / "agreement.json").read_text())
    assert {name: found[name] for name in WORKED} == pytest.approx(WORKED, abs=1e-6)
    assert pd.read_csv(out / "left_out.csv").to_numpy().tolist() == [
        ["g", "a value is missing"],
        ["h", "not measured"],
        ["i", "excluded in review"],
        ["<b>=z", "only in the reference"],
    ]
    assert "<b>=z" not in (out / "report.html").read_text(encoding="utf-8")
    assert {path.name for path in out.glob("figures/*.svg")} == {"concordance.svg", "bland-altman.svg"}
    with pytest.raises(LeafgaugeError, match="would be written over"):
        agree(out / "pairs.csv", out / "pairs.csv", column="estimate", out=out)


def test_too_few_pairs_have_no_interval(tmp_path):
    found = agree(table([12, 4]), table([11, 8]), out=tmp_path)
    assert any(line.endswith("(no interval)") for line in found.lines())
    assert "(no interval)" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_offset_and_what_would_divide_by_zero():
    found = agree(table(range(0, 70, 10)), table(range(10, 80, 10)))
    assert (found.r, found.location_shift, found.ccc) == pytest.approx((1, 0.5, 0.888889), abs=1e-6)
    found = agree(table([0, 0]), table([0, 0]), scale="cobb")
    assert (found.ccc, found.scale_shift, found.kappa, found.bias) == (None, None, None, 0)


@pytest.mark.parametrize(("names", "options"), [("01234", {}), ("RXMYS", {"grades": "R,X,M,Y,S"})])
def test_kappa_keeps_the_place_of_an_unused_grade(names, options):
    first, second = (
        table([names[int(grade)] for grade in grades], "grade") for grades in ("00112244", "01122442")
    )
    found = agree(first, second, **options)
    assert (found.kappa, found.kappa_n, found.ccc) == (pytest.approx(0.6875), 8, None)


def test_kappa_of_a_scale_and_of_our_own_grades():
    first, second = table([0, 0, 5, 5, 15, 15, 40, 40]), table([0, 5, 5, 15, 15, 40, 40, 15])
    assert agree(first, second, scale="10,20,30").kappa == pytest.approx(0.6875)
    first = table([0, 5, 20], grade=["healthy", "Mild", "severe"])
    assert agree(first, table([0, 20, 5], grade=["healthy", "severe", "mild"])).kappa == pytest.approx(0.5)
    numbered = table([0, 5, 20], grade=[0, 1, 2])
    assert "There is no kappa" in agree(first, numbered).notes[0]
    with pytest.raises(LeafgaugeError, match="--grades"):
        agree(first, numbered, grade="grade")


def test_other_keys_and_columns():
    first = pd.DataFrame(
        {"plot": ["007", "7", "7"], "date": ["25.5.2026", "25.5.2026", "1.6.2026"], "eye": [1, 2, 3]}
    )
    second = pd.DataFrame(
        {"plot": ["7", "7"], "date": ["2026-06-01", "2026-05-25"], "severity_pct": [30, 20]}
    )
    with pytest.raises(LeafgaugeError, match="Name one of plot, date, eye with --column"):
        agree(first, second)
    found = agree(first, second, column="eye", estimate_column="severity_pct")
    assert cells(found, "pairs", "reference", "estimate") == [(2, 20), (3, 30)]


def test_flagged_rows_count_unless_excluded():
    first, second = table([1, 2, 3]), table([1, 2, 9], flags=["", "cut_by_edge", "unsure"])
    assert (agree(first, second).flagged, agree(first, second).bias) == (1, 2)
    assert agree(first, second, exclude_flagged=True).bias == 0


@pytest.mark.parametrize(
    ("photos", "message"),
    [
        (["a/1.jpg", "A/1"], "rows 2 and 3 are both for"),
        (["1.jpg", "x"], "could be a/1.jpg or b/1.jpg"),
        (["x", "y"], "share no photo"),
    ],
)
def test_doubtful_pairs_are_refused(photos, message):
    with pytest.raises(LeafgaugeError, match=message):
        agree(table([1, 2], photo=photos), table([1, 2], photo=["a/1.jpg", "b/1.jpg"]))


@pytest.mark.parametrize("on", [(), ("photo", "leaf")])
def test_a_rater_of_leaves_meets_a_folders_leaves(tmp_path, on):
    folder = write_results(tmp_path, {"a.jpg": [10, 30]})
    rater = pd.DataFrame({"photo": "a", "leaf": [2, 1], "severity_pct": [28, 11]})
    assert cells(agree(rater, folder, on=on), "pairs", "reference", "estimate") == [(28, 30), (11, 10)]
