"""Visual scores, in `trial` and in `agree`."""

import io
import json
import re

import pandas as pd
import pytest
from trial_files import cells, series, write_results
from typer.testing import CliRunner

from leafgauge import LeafgaugeError, agree, trial
from leafgauge.cli.app import app

PLOTS = {"1,A": (10, 20), "2,B": (20, 40), "3,A": (10, 40), "4,B": (30, 50)}
DATES = ("2026-06-01", "2026-06-08")


def long(header, row="{plot},{date},{value}"):
    rows = [
        row.format(plot=plot, date=date, day=7 * week, week=week, value=value)
        for plot, values in PLOTS.items()
        for week, (date, value) in enumerate(zip(DATES, values, strict=True), 1)
    ]
    return "\n".join([f"plot,variety,{header}", *rows])


def wide(header, more=""):
    return "\n".join([f"plot,variety,{header}", *(f"{plot},{a},{b}{more}" for plot, (a, b) in PLOTS.items())])


APP_ROW = "{plot},%s,%s,{date} 10:11:12.345-05:00,Ann,52.1; 4.{day},1"
DATED = [
    long("date,severity_pct"),
    long("Assessment date,Severity"),
    long("Datum,severity"),
    long("date,trait,value", "{plot},{date},rust,{value}"),
    long(
        "trait,value,timestamp,person,location,number",
        f"{APP_ROW % ('severity', '{value}')}\n{APP_ROW % ('height', 80)}",
    ),
    long("trait,value,timestamp,person,location,number", APP_ROW % ("rust_{week}", "{value}")),
    wide(",".join(DATES)),
    long("timestamp,value,trait", "{plot},{date} 10:11,{value:.1e},severity"),
    re.sub(r"(?m)^\d", r"\g<0>.0", long("date,severity")),
    wide("1-Jun-26,8-Jun-26"),
    wide("X2026.06.01,X2026.06.08"),
    wide("sev_2026-06-01,sev_2026-06-08,height_2026-06-01", ",80"),
]
NUMBERED = [
    long("dpi,score", "{plot},{day},{value}"),
    wide("7,14"),
    wide("7 dpi,14 dpi"),
    wide("Week 1,Week 2"),
]


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (tmp_path / "scores.csv").write_text(text)
        return tmp_path / "scores.csv"

    return saved


@pytest.mark.parametrize("text", DATED + NUMBERED)
def test_every_layout_gives_the_same_areas(saved, text):
    assert cells(trial(saved(text)), "progress", "audpc") == [105, 210, 175, 280]


@pytest.mark.parametrize("text", DATED)
def test_every_layout_meets_the_photos_of_its_plots(saved, tmp_path, text):
    photos = series(**{plot[0]: [[value, value + 2] for value in values] for plot, values in PLOTS.items()})
    found = agree(saved(text), write_results(tmp_path / "results", photos))
    assert (found.n, found.bias, found.mae) == (8, 1, 1)


def test_the_command_speaks_of_scores(saved, tmp_path):
    arguments = [
        "trial",
        str(saved(DATED[0] + "\n1,A,2026-06-08,NA")),
        "--by",
        "variety",
        "-o",
        str(tmp_path / "t"),
    ]
    assert "1  A    140.000" in CliRunner().invoke(app, arguments).output
    page = (
        (tmp_path / "t/report.html").read_text(encoding="utf-8").partition("<h1>")[2].partition("<script")[0]
    )
    assert "from 8 visual scores of 4 plots on 2 dates" in page and "1 score left out" in page
    assert "photo" not in page and "leaves" not in page


def test_a_frame_with_dates_as_columns_and_a_separate_field_book():
    frame = pd.read_csv(io.StringIO(wide("a,b"))).set_axis(
        ["plot", "variety", *pd.to_datetime(DATES)], axis=1
    )
    assert cells(trial(frame, by="variety"), "ranking", "mean") == [140, 245]
    result = trial(frame.drop(columns="variety"), frame[["plot", "variety"]][:3], by="variety")
    assert cells(result, "ranking", "mean") == [140, 210]
    assert set(cells(result, "left_out", "what")) == {"score with no plot"}


def test_without_ids_a_plot_is_a_treatment_in_a_block(saved):
    scores = saved("variety,rep,severity\nA,1,10\nB,1,30\nA,2,20\nB,2,50\n")
    assert cells(trial(scores, by="variety"), "ranking", "plots", "mean") == [(2, 15), (2, 40)]


def test_replicates_as_columns(saved):
    result = trial(saved("variety,Rep 1,Rep 2\nA,10,20\nB,30,50\n"), by="variety", block="rep")
    assert cells(result, "ranking", "plots", "mean") == [(2, pytest.approx(15)), (2, pytest.approx(40))]


@pytest.mark.parametrize(("column", "values"), [("Severity (1-9)", [2, 7]), ("AUDPC", [150, 900])])
def test_a_named_range_or_large_values_are_no_percentages(column, values):
    result = trial(pd.DataFrame({"plot": [1, 2], column: values}), value=column)
    assert cells(result, "plots", "score") == values


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("plot,organ,severity\n1,leaf,10\n1,ear,30\n", "differ in organ. They were averaged"),
        ("plot,severity\n1,0.2\n2,0.45\n", "none is above 1"),
        ("plot,trait,value\n1,rust,20\n", "rust is taken for the percentage"),
    ],
)
def test_a_reading_that_could_be_wrong_is_stated(saved, text, note):
    assert any(note in each for each in trial(saved(text)).notes)


def test_scores_meet_a_separate_field_book(saved, tmp_path):
    book = pd.DataFrame({"id": [1, 2], "variety": ["A", "B"]})
    with pd.ExcelWriter(tmp_path / "scores.xlsx") as workbook:
        for sheet, values in {"rust": [30, 20], "mildew": [1, 2]}.items():
            pd.DataFrame({"id": [2, 1], "severity": values}).to_excel(workbook, sheet_name=sheet, index=False)
    result = trial(tmp_path / "scores.xlsx", book, plot="id", by="variety", sheet="rust")
    assert cells(result, "ranking", "variety", "mean") == [("A", 20), ("B", 30)]
    with pytest.raises(LeafgaugeError, match=r"such as 'P1'.*such as '1'"):
        trial(saved("id,severity\nP1,20\n"), book, plot="id")
    with pytest.raises(LeafgaugeError, match="several values of location"):
        trial(saved("location,id,severity\nnorth,1,20\nsouth,1,40\n"), book, plot="id")
    with pytest.raises(LeafgaugeError, match="one data frame"):
        trial([book, book])


def test_dated_scores_do_not_meet_undated_ones(saved):
    with pytest.raises(LeafgaugeError, match="scores of 1 on several dates"):
        agree(saved(wide(",".join(DATES))), pd.DataFrame({"plot": [1, 2], "severity": [10, 20]}))


def test_the_raters_columns_may_be_in_the_second_table(saved, tmp_path):
    folder = write_results(tmp_path / "results", {"a.jpg": 10, "b.jpg": 30})
    scores = saved("photo,Ann,Bo\na,10,14\nb,30,34\n")
    assert cells(agree(folder, scores, raters="Ann,Bo"), "raters", "rater", "bias") == [("Ann", 0), ("Bo", 4)]
    with pytest.raises(LeafgaugeError, match="raters have no columns"):
        agree(folder, scores, raters="Cy,Di")


def test_ratings_are_not_taken_for_percentages(saved):
    result = trial(saved("plot,date,rating\n1,0,1\n1,10,9\n"))
    assert cells(result, "progress", "audpc", "audpc_per_day") == [(50, 5)]
    assert {"severity_pct", "incidence_pct", "severity_index"}.isdisjoint(result.to_pandas())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (wide("04/05/2026,11/05/2026"), "--date-order"),
        (wide("2026-06-01,2026-06-31"), "'2026-06-31' is not a date"),
        (wide("1-Jun,8-Jun"), "in the header, '1-Jun' is not a date"),
        (wide("rust,height_2026-06-01"), "Name one of .* with --value"),
        (wide("rust,vigour_score"), "Name one of .* with --value"),
        ("plot,trait,value\n1,height,80\n1,rust,20MS\n", "Name one of height, rust with --value"),
        (long("pathogen,severity", "{plot},p{week},{value}"), "several values of pathogen"),
        ("plot,score\n1,3\n2,99\n", "row 3, .* 99 may stand for a missing"),
        ("plot,score\n1,3\n2,-9\n", "row 3, .* -9 may stand for a missing"),
        (wide("1,2"), "could be days, visits, leaves or raters"),
        (wide("rust_score,mildew_score"), "rust_score, mildew_score. Choose with --value"),
        (wide("height,yield"), "Name one of .* with --value"),
        (long("visit,severity", "{plot},{week},{value}"), "several values of visit"),
        (long("year,severity", "{plot},202{week},{value}"), "several values of year"),
        (long("date,severity", "{plot},{date},{value}0"), "'200' is not a percentage"),
        ("plot,severity\n1,NA\n", "--value"),
        ("plot,severity_pct\n", "no rows below its header"),
    ],
)
def test_doubt_about_scores_is_refused(saved, text, message):
    with pytest.raises(LeafgaugeError, match=message):
        trial(saved(text))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("rater,photo,estimate\n1,a,10\n1,b,30\n1,c,50\n2,a,14\n2,b,34\n2,c,\n", {}),
        ("image,rater 1,rater 2\na,10,14\nb,30,34\nc,50,\n", {}),
        ("photo,Ann,Bo\na,10,14\nb,30,34\nc,50,\n", {"raters": "Ann,Bo"}),
    ],
)
def test_each_rater_has_a_figure(saved, tmp_path, text, options):
    folder = write_results(tmp_path / "results", {"a.jpg": 10, "b.jpg": 30, "c.jpg": 50})
    found = agree(saved(text), folder, **options)
    assert cells(found, "raters", "n", "ccc", "bias") == [
        (3, pytest.approx(1), 0),
        (2, pytest.approx(200 / 216), -4),
    ]
    assert (found.n, found.bias) == (3, pytest.approx(-4 / 3))


def test_the_raters_are_in_the_report(saved, tmp_path):
    folder = write_results(tmp_path / "results", {"a.jpg": 10, "b.jpg": 30})
    agree(folder, saved("photo,rater,severity\na,<b>,10\nb,<b>,30\na,Bo,14\nb,Bo,34\n"), out=tmp_path / "out")
    raters = json.loads((tmp_path / "out/agreement.json").read_text())["raters"]
    assert {name: figures["bias"] for name, figures in raters.items()} == {"<b>": 0, "Bo": 4}
    assert "<td>&lt;b&gt;</td>" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert ">Bo<" in (tmp_path / "out/figures/raters.svg").read_text(encoding="utf-8")


def test_raters_in_both_tables_meet_themselves():
    first = pd.DataFrame({"photo": list("aabb"), "rater": list("xyxy"), "severity_pct": [10, 20, 30, 40]})
    found = agree(first, first.assign(severity_pct=[11, 25, 31, 45])[::-1])
    assert cells(found, "raters", "rater", "mae") == [("x", 1), ("y", 5)]
