"""Where two readings fit, the evidence decides, or the command refuses and names the way out."""

import random
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from trial_files import cells, write_results

import leafgauge
from leafgauge import LeafgaugeError, agree
from leafgauge.photos.drawn import draw_leaf

SERPENTINE = "{id},plot,variety\n1,1,A\n2,2,B\n3,4,A\n4,3,B\n"


@pytest.mark.parametrize("column", ["plot_id", "ObservationUnitDbId", "uid"])
@pytest.mark.parametrize("ending", ["photo_1_2026-06-01-10-11-12", "photo_2026-06-01 10_11_12.345-05_00"])
def test_the_app_names_photos_after_its_unique_id(trial, column, ending):
    result = trial({f"{n}_{ending}.jpg": n for n in (1, 2, 3, 4)}, SERPENTINE.format(id=column), by="variety")
    assert cells(result, "ranking", "variety", "mean") == [("A", 2), ("B", 3)]
    assert cells(result, "plots", "plot", column, "fieldbook_plot")[2] == ("3", "3", "4")
    assert result.plot_column == column
    assert f"plot is the field book's column {column}" in result.notes[0]


def test_overlapping_ids_are_decided_by_the_photos_or_refused(trial):
    photos, book = {f"{n}.jpg": n for n in (1, 2, 3, 4)}, SERPENTINE.format(id="plot_id")
    with pytest.raises(LeafgaugeError, match=r"3\.jpg is of row 5 .* --plot 'plot' or --plot 'plot_id'"):
        trial(photos, book)
    assert cells(trial(photos, book, plot="plot", by="variety"), "ranking", "mean") == [2.5, 2.5]
    assert trial(photos, "plot,plot_name\n3,1\n4,2\n5,3\n6,4\n").plot_column == "plot_name"
    assert trial(photos, "plot_id,plot\n1,1\n2,2\n3,3\n4,4\n").plot_column == "plot"
    with pytest.raises(LeafgaugeError, match="Say which"):
        trial(photos, "plot,plot_id\n3,2\n4,3\n5,4\n6,5\n")


def test_shuffled_ids_never_give_another_plots_photo(trial):
    rng, outcomes = random.Random(0), set()
    for _ in range(20):
        ids = {
            name: rng.sample(range(start := rng.randint(1, 3), start + 6), 6) for name in ("plot", "plot_id")
        }
        book = pd.DataFrame(ids).assign(truth=range(6)).to_csv(index=False)
        photos = {f"{name}_a.jpg": truth for truth, name in enumerate(ids[rng.choice(list(ids))])}
        try:
            found = cells(trial(photos, book), "plots", "truth", "severity_pct")
            outcomes.add(found == [(str(truth), truth) for truth in range(6)])
        except LeafgaugeError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


@pytest.mark.parametrize(
    ("photo", "plot"),
    [
        ("DCIM/101_PANA/P1010001.JPG", None),
        ("101_FUJI/DSCF0001.JPG", None),
        ("101___06/IMG_0001.JPG", None),
        ("101_0601/IMG_0001.JPG", None),
        ("DCIM/101_ABCD/101_0042.JPG", None),
        ("DCIM/101_PANA/102_a.JPG", "102"),
        ("102/DCIM/101_PANA/P1010001.JPG", "102"),
        ("101_left/IMG_0001.JPG", "101"),
        ("DCIM/101/IMG_0001.JPG", "101"),
    ],
)
def test_a_cameras_folder_is_no_plot(trial, photo, plot):
    result = trial({photo: 5, "9.jpg": 1}, "plot\n101\n102\n9\n")
    assert cells(result, "plots", "plot")[:-1] == ([plot] if plot else [])


def test_a_copy_counts_once_in_its_plot(tmp_path):
    (photos := tmp_path / "photos").mkdir()
    for name, lesions in (("1_a", 1), ("1_b", 6)):
        photo, _ = draw_leaf(np.random.default_rng(lesions), disease="early_blight", lesions=lesions)
        Image.fromarray(photo).save(photos / f"{name}.jpg")
    for name in ("1_a - Copy.jpg", "2_a.jpg"):
        shutil.copy(photos / "1_a.jpg", photos / name)
    leafgauge.measure(photos, model="tomato", out=tmp_path / "results")
    severity = pd.read_csv(tmp_path / "results/photos.csv", index_col="photo")["severity_pct"]
    result = leafgauge.trial(tmp_path / "results", pd.DataFrame({"plot": [1, 2]}))
    mean = pytest.approx(severity[["1_a.jpg", "1_b.jpg"]].mean())
    assert cells(result, "plots", "leaves", "severity_pct")[0] == (2, mean)
    assert cells(result, "left_out", "name", "reason") == [("1_a - Copy.jpg", "a copy of 1_a.jpg")]
    assert any("2_a.jpg is 1_a.jpg" in note for note in result.notes)


def ranked(*varieties, **options):
    scores = pd.DataFrame({"plot": range(len(varieties)), "variety": varieties, "severity_pct": 20})
    result = leafgauge.trial(scores, by="variety", **options)
    return dict(cells(result, "ranking", "variety", "plots"))


@pytest.mark.parametrize("typo", ["Amber.", "amber,", "Am ber", "_Amber", "\uff21mber"])
def test_a_stray_mark_makes_no_variety(typo):
    varieties = (typo, "Amber", "Bella", "Bella")
    assert ranked(*varieties) == {"Amber": 2, "Bella": 2}
    assert len(ranked(*varieties, exact_names=True)) == 3


@pytest.mark.parametrize("typo", ["Ambre", "Ambr", "Ammber", "Anber", "Amber'"])
def test_a_name_one_letter_off_and_short_of_plots_is_refused(typo):
    with pytest.raises(LeafgaugeError, match=f"'Amber' and '{typo}' could be one.*--exact-names"):
        ranked("Amber", "Amber", typo, *["Coral"] * 3)


@pytest.mark.parametrize(
    ("name", "typo"),
    [("D\u00e9sir\u00e9e", "Desiree"), ("KWS 12", "KWS 12*"), ("Line 12", "Line 012"), ("1.5", "1,5")],
)
def test_an_accent_mark_or_zero_in_one_plot_is_refused(name, typo):
    with pytest.raises(LeafgaugeError, match="could be one"):
        ranked(name, name, typo, *["Coral"] * 3)


@pytest.mark.parametrize("replicates", [1, 2])
def test_a_check_in_many_plots_makes_no_typos_of_the_entries(replicates):
    assert len(ranked(*["Check"] * 12, *["Maris", "Marie", "Coral"] * replicates)) == 4


@pytest.mark.parametrize("column", ["year", "location"])
def test_plots_of_another_year_or_location_are_not_paired_unasked(column):
    first = pd.DataFrame({"plot": [1, 2, 3], column: "2025", "severity_pct": [10, 20, 30]})
    with pytest.raises(LeafgaugeError, match=f"differ in {column}.*--on"):
        agree(first, first.assign(**{column: "2026"}))
    assert agree(first, first.assign(**{column: "2026"}), on="plot").n == 3


@pytest.mark.parametrize(
    "names",
    [
        ("L101", "L102"),
        ("Line 12", "Line 13"),
        ("TrtA", "TrtB"),
        ("Line A", "Line B"),
        ("1.5", "15"),
        ("N-", "N"),
        ("-5", "5"),
    ],
)
def test_names_that_differ_on_purpose(names):
    assert len(ranked(*names, "Coral", "Coral")) == 3
    assert len(ranked(*["Bella", "Della", *names] * 2)) == 4


@pytest.mark.parametrize(
    "below",
    [
        ",,\n,,\nMeans,,\nA,1,2\nB,2,3\n",
        "Treatment means\nA,2\nB,3\n",
        "\nA,2\nB,3\n",
        "\nMoyennes\nA,2\nB,3\n",
        "\nvariety,mean,se\n1,2,0.5\n2,3,0.5\n",
        "Mean,,25\nLSD (5 %),,3\nCV %,,12\n",
    ],
)
def test_summaries_in_a_working_sheet_are_no_plots(tmp_path, below):
    rows = "plot,variety,severity\n1,A,10\n2,B,20\nRep 1 mean,,15\n\n3,A,30\n\n4,B,40\n"
    (tmp_path / "sheet.csv").write_text(rows + below)
    result = leafgauge.trial(tmp_path / "sheet.csv", by="variety")
    assert cells(result, "plots", "plot", "severity_pct") == [("1", 10), ("2", 20), ("3", 30), ("4", 40)]
    assert set(cells(result, "left_out", "what")) == {"row with a summary"}


def test_a_repeated_header(trial):
    photos = {"1.jpg": 1, "2.jpg": 2, "3.jpg": 6}
    alike = trial(photos, "plot,Dose,Dose\n1,A,low\n2,B,high\n3,B,high\n", by="Dose")
    assert cells(alike, "ranking", "Dose", "mean") == [("A", 1), ("B", 4)]
    book = "plot,Dose,Dose\n1,A,low\n2,B,low\n3,B,high\n"
    with pytest.raises(LeafgaugeError, match=r"'Dose \(1\)' or 'Dose \(2\)'"):
        trial(photos, book, by="Dose")
    assert cells(trial(photos, book, by="Dose (2)"), "ranking", "Dose (2)", "mean") == [
        ("low", 1.5),
        ("high", 6),
    ]
    assert cells(trial(photos, book, by="Dose (1)"), "ranking", "mean") == [1, 4]


def test_which_columns_pair_two_tables():
    values = {"severity_pct": [10, 20, 30, 40]}
    book = pd.DataFrame({"plot_id": [1, 2, 3, 4], "plot": [1, 2, 4, 3], **values})
    rater = pd.DataFrame({"plot": [1, 2, 3, 4], **values})
    with pytest.raises(LeafgaugeError, match=r"two ways.*--on 'plot' --estimate-on 'plot_id'"):
        agree(rater, book)
    assert agree(rater, book, on="plot", estimate_on="plot_id").mae == 0
    assert agree(rater.assign(variety=list("ABAB")), book.assign(variety=list("ABAB"))).mae == 0
    assert agree(book, book[::-1]).mae == 0
    assert agree(rater, book.assign(plot=[3, 4, 5, 6])).mae == 0
    with pytest.raises(LeafgaugeError, match="by chance"):
        agree(rater, book.drop(columns="plot"))
    with pytest.raises(LeafgaugeError, match="differ in variety"):
        agree(rater.assign(variety=list("ABAB")), book.drop(columns="plot_id").assign(variety=list("ABAB")))


def test_a_trials_plots_meet_a_rater_who_used_the_plot_numbers(tmp_path):
    folder = write_results(tmp_path, {f"{n}_photo_1_2026-06-01-10-11-12.jpg": 10 * n for n in (1, 2, 3, 4)})
    book = pd.DataFrame({"plot_id": [1, 2, 3, 4], "plot": [1, 2, 4, 3], "severity_pct": [10, 20, 30, 40]})
    plots = leafgauge.trial(folder, book).to_pandas()
    assert agree(book, plots).mae == agree(book, folder).mae == 0
    with pytest.raises(LeafgaugeError, match="two ways"):
        agree(book.drop(columns="plot_id"), plots)


@pytest.mark.parametrize("ids", [["NE", "SE", "SW"], ["NE 1", "Block 1 SE", "SD-12"]])
def test_ids_that_resemble_statistics_are_plots(ids):
    assert cells(leafgauge.trial(pd.DataFrame({"plot": ids, "severity_pct": 5})), "plots", "plot") == ids
