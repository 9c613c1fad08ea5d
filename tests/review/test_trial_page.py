"""The trial page's routes, with no browser."""

import io
import re
import zipfile

import openpyxl
import pytest
from painted import painted_leaf, save_photo
from review_client import opened

import leafgauge
from leafgauge.review.routes import trial as trial_routes

BOOK = "plot,variety,block\n101,Müller,1\n102,Bella,1\n201,Müller,2\n202,Bella,2\n"
# A lesion's side of 16 px is 1 % of the leaf, 32 px is 4 %, 48 px is 9 % and 80 px is 25 %.
SIDES = {"101": 16, "102": 80, "201": 32, "202": 48}


@pytest.fixture
def page(tmp_path, colour_model):
    for plot, side in SIDES.items():
        save_photo(tmp_path / f"photos/{plot}.png", painted_leaf(side))
    leafgauge.measure(tmp_path / "photos", colour_model, out=tmp_path / "out", workers=1)
    with opened(tmp_path / "out") as page:
        yield page


@pytest.fixture
def empty(tmp_path):
    with opened(tmp_path / "new") as page:
        yield page


def drop(page, content, name="book.csv", part="trial"):
    content = content.encode() if isinstance(content, str) else content
    page.put(f"/api/trial/{part}/table", params={"name": name}, content=content).raise_for_status()
    return page.get(f"/api/trial/{part}").json()


def choose(page, part="trial", **changes):
    page.post(f"/api/trial/{part}/choices", json=changes).raise_for_status()
    return page.get(f"/api/trial/{part}").json()


def take(page, answer, label, part="trial"):
    assert not re.search(r"--[a-z]|/tmp|trial_inputs", answer["problem"] or "")
    (options,) = (choice["options"] for choice in answer["choices"] if label in choice["label"])
    return choose(page, part, **options)


def rows(answer, title):
    assert answer["problem"] is None
    body = answer["report"].split(f'aria-label="{title}')[1].split("<tbody>")[1].split("</tbody>")[0]
    lines = [re.findall("<td.*?>(.*?)</td>", line) for line in body.split("</tr>")[:-1]]
    return [[re.sub("<.*?>", "", cell) for cell in line] for line in lines]


def ranking(answer):
    return [(row[1], float(row[3])) for row in rows(answer, "Ranking")]


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for title, text in sheets.items():
        sheet = book.create_sheet(title)
        for line in text.splitlines():
            sheet.append(line.split(","))
    book.save(content)
    return content.getvalue()


def test_a_field_book_gives_the_commands_ranking_and_a_review_changes_it(page, tmp_path):
    answer = drop(page, BOOK)
    assert (answer["chosen"]["by"], answer["chosen"]["block"]) == (["variety"], ["block"])
    assert ranking(answer) == [("Müller", 2.5), ("Bella", 17)]
    assert rows(answer, "Photos, with")[1] == ["102.png", "102", "its name", "25.00"]
    (tmp_path / "book.csv").write_text(BOOK, "utf-8")
    command = leafgauge.trial(tmp_path / "out", tmp_path / "book.csv", by="variety", block="block")
    sheets = openpyxl.load_workbook(io.BytesIO(page.get("/api/trial/trial/trial.xlsx").content))
    assert sheets["methods"]["A2"].value == command.methods
    page.review("exclude", "102.png")
    assert ranking(choose(page, block=[])) == [("Müller", 2.5), ("Bella", 9)]


def test_the_table_and_the_choices_are_kept_with_the_project(tmp_path):
    with opened(tmp_path / "new") as page:
        drop(page, "plot,dose,severity\n1,low,30\n2,low,20\n3,high,2\n4,high,4\n", "scores.csv")
        choose(page, by=["dose"])
    (tmp_path / "new").rename(tmp_path / "moved")
    with opened(tmp_path / "moved") as page:
        answer = page.get("/api/trial/trial").json()
        assert (answer["table"], ranking(answer)) == ("scores.csv", [("high", 3), ("low", 25)])
        page.post("/api/trial/trial/forget")
        assert page.get("/api/trial/trial").json()["chosen"]["by"] == []


@pytest.mark.parametrize(
    ("name", "content", "label"),
    [
        ("book.csv", BOOK.encode("cp1252"), "Western European"),
        ("book.txt", BOOK.replace(",", "\t").encode("utf-16"), "Unicode"),
        ("book.csv", BOOK.replace("plot", "Parzelle"), "Parzelle"),
        ("book.xlsx", workbook(old="plot,variety\n101,X\n", new=BOOK), "new"),
        (
            "book.csv",
            "plot,plot_id,variety\n102,101,Müller\n101,102,Bella\n202,201,Müller\n201,202,Bella\n",
            "plot_id",
        ),
        ("book.csv", BOOK.replace("\n", ",04/05/2026\n").replace("04/05/2026", "date", 1), "04 May"),
        (
            "book.csv",
            "plot,variety,day\n101,Müller,1\n101,Müller,2\n102,Bella,1\n201,Müller,1\n202,Bella,1\n",
            "one assess",
        ),
    ],
    ids=["encoding", "unicode", "ids", "sheet", "two columns of ids", "date order", "undated"],
)
def test_an_ambiguous_field_book_is_settled_by_choosing(page, name, content, label):
    asked = drop(page, content, name)
    assert asked["problem"].startswith(name) and asked["report"] is None
    assert ranking(take(page, asked, label)) == [("Müller", 2.5), ("Bella", 17)]


@pytest.mark.parametrize(
    ("scores", "labels", "first"),
    [
        (
            "plot,variety,rust severity,blight severity\n1,A,30,1\n2,A,20,3\n3,B,5,40\n4,B,7,50\n",
            ["rust"],
            ("B", 6),
        ),
        ("plot,variety,Befall\n1,A,30\n2,A,20\n3,B,5\n4,B,7\n", ["Befall"], ("B", 6)),
        ("Sorte,Rep 1,Rep 2\nA,30,20\nB,5,7\n", ["compare \u201cSorte"], ("B", 6)),
        ("plot,variety,severity\n1,Rr,30\n2,Rr,20\n3,rr,5\n4,rr,7\n", ["two treatments"], ("rr", 6)),
        ("farm,plot,variety,severity\nN,1,A,30\nN,2,B,5\nS,1,B,7\nS,2,A,20\n", ["farm"], ("B", 6)),
        (
            "plot,variety,year,severity\n1,A,2025,30\n1,A,2026,20\n2,B,2025,5\n2,B,2026,7\n",
            ["of its own"],
            ("B", 6),
        ),
    ],
)
def test_ambiguous_scores_are_settled_by_choosing(empty, scores, labels, first):
    answer = drop(empty, scores)
    for label in labels:
        answer = take(empty, answer, label)
    assert ranking(answer)[0] == first


def test_each_of_two_columns_with_one_name_can_be_chosen(empty):
    answer = drop(empty, "plot,Dose,Dose,severity\n1,a,x,30\n2,a,y,5\n3,b,x,20\n4,b,y,7\n")
    assert [name for name, _ in answer["offers"]["columns"]][1:3] == ["Dose (1)", "Dose (2)"]
    assert ranking(choose(empty, by=["Dose (2)"])) == [("y", 6), ("x", 25)]


def test_a_note_offers_its_choice_and_names_no_option(empty):
    answer = drop(empty, "plot,variety,severity\n1,Aa,30\n2,Aa,20\n3,aa,25\n4,B,5\n5,B,6\n6,B,7\n")
    assert ranking(answer) == [("B", 6), ("Aa", 25)] and "--" not in answer["report"]
    assert len(ranking(take(empty, answer, "Keep them apart"))) == 3


def test_a_new_table_is_not_read_as_the_last_one_was(page, tmp_path):
    take(page, drop(page, BOOK.encode("cp1252"), "old.csv"), "Western European")
    choose(page, block=[])
    answer = drop(page, BOOK, "../..\\new.csv")
    assert (ranking(answer)[0][0], answer["chosen"]["block"]) == ("Müller", [])
    assert [path.name for path in (tmp_path / "out/trial_inputs/trial").iterdir()] == ["new.csv"]


def test_what_can_not_be_used_is_named_and_costs_nothing(page, monkeypatch):
    drop(page, BOOK)
    monkeypatch.setattr(trial_routes, "MAX_TABLE_MB", 1)
    for name, content, reason in (
        ("book.pdf", b"%PDF", "Save it as an Excel workbook"),
        ("blank.csv", b"\r\n", "is empty"),
        ("huge.csv", b"1" * 1_000_001, "limit of 1 MB"),
    ):
        message = page.put("/api/trial/trial/table", params={"name": name}, content=content).json()["message"]
        assert message.startswith(name) and reason in message
    for change in ({"visit_days": "two"}, {"incidence_above": 100}, {"out": "elsewhere"}):
        assert page.post("/api/trial/trial/choices", json=change).status_code == 400
    assert ranking(page.get("/api/trial/trial").json())[0] == ("Müller", 2.5)
    assert drop(page, b"PK", "cut.xlsx")["problem"].startswith("cut.xlsx can't be read as an Excel workbook")


def test_agreement_with_a_rater_whose_columns_have_other_names(page):
    scores = "Bild,Ann,grade\n101,2,mild\n102,30,severe\n201,4,mild\n202,12,severe\n"
    answer = take(
        page, drop(page, scores, "ann.csv", "agreement"), "Bild\u201d names the photos", "agreement"
    )
    answer = choose(page, "agreement", column="Ann")
    assert rows(answer, "Pairs")[:2] == [
        ["102", "30.00", "25.00", "-5.00", "severe", "severe"],
        ["202", "12.00", "9.00", "-3.00", "severe", "mild"],
    ]
    assert '["102.png", "", ["102"]]' in answer["report"]


def test_each_part_downloads_as_one_file_and_as_the_commands_folder(page):
    drop(page, BOOK)
    drop(page, "plot,severity\n101,2\n102,30\n201,4\n", part="agreement")
    answer = choose(page, "diagrams", levels="1, 9 %, 25", count=5)
    assert [row[2] for row in rows(answer, "Leaves")] == ["1.00", "9.00", "25.00"]
    assert page.get("/api/trial/diagrams/diagrams.pdf").content.startswith(b"%PDF")
    for part, photos, table in (
        ("trial", 4, "ranking"),
        ("agreement", 3, "pairs"),
        ("diagrams", 3, "diagrams"),
    ):
        archive = zipfile.ZipFile(io.BytesIO(page.get(f"/api/trial/{part}/{part}.zip").content))
        report = archive.read("report.html").decode()
        assert f"{table}.csv" in archive.namelist() and report.count("data:image/jpeg") == photos
        assert not re.findall(r'(?:href|src)="(?!data:)', report)
    assert page.get("/api/trial/trial/trial.html").text.count("data:image/jpeg") == 4


SCORES = "plot,rater,severity\n101,Zoë,30\n102,Zoë,5\n201,Zoë,20\n202,Zoë,7\n"


def drop_second(page, content, name):
    page.put("/api/trial/trial/second-table", params={"name": name}, content=content).raise_for_status()
    return page.get("/api/trial/trial").json()


@pytest.mark.parametrize("order", [1, -1])
def test_scores_and_their_field_book_are_dropped_in_either_order(page, order):
    first, second = [(SCORES.encode(), "scores.csv"), (BOOK.encode(), "book.csv")][::order]
    drop(page, *first)
    answer = drop_second(page, *second)
    assert ranking(answer) == [("Bella", 6), ("Müller", 25)]
    assert (answer["chosen"]["by"], answer["chosen"]["block"]) == (["variety"], ["block"])
    assert ranking(choose(page, source="photos")) == [("Müller", 2.5), ("Bella", 17)]
    page.post("/api/trial/trial/remove-second-table")
    answer = page.get("/api/trial/trial").json()
    assert (answer["table"], answer["second_table"]) == (first[1], None)


@pytest.mark.parametrize("order", [1, -1])
def test_the_encoding_of_the_scores_does_not_garble_the_field_book(empty, order):
    first, second = [(SCORES.encode("cp1252"), "scores.csv"), (BOOK.encode(), "book.csv")][::order]
    drop(empty, *first)
    asked = drop_second(empty, *second)
    assert asked["problem"].startswith("scores.csv can't be decoded")
    assert ranking(take(empty, asked, "Western European")) == [("Bella", 6), ("Müller", 25)]


def test_the_trials_workbook_has_plain_headers_even_beside_the_users_own(empty):
    drop(empty, "plot,variety,Median,severity\n1,A,a,30\n2,A,b,20\n3,Müller,c,5\n4,Müller,d,7\n")
    sheets = openpyxl.load_workbook(io.BytesIO(empty.get("/api/trial/trial/trial.xlsx").content))
    best = dict(zip(*list(sheets["ranking"].values)[:2], strict=True))
    assert (best["Rank"], best["variety"], best["Standard error"]) == (1, "Müller", pytest.approx(1))
    first_plot = zip(*list(sheets["plots"].values)[:2], strict=True)
    assert [value for header, value in first_plot if header == "Median"] == ["a", 30]


def test_the_methods_of_agreement_say_which_side_was_measured(page):
    answer = drop(page, "plot,severity\n101,2\n102,30\n201,4\n202,12\n", "ann.csv", "agreement")
    assert "estimate (severity, measured in the photos)" in answer["report"]
    assert "reference (severity [add how it was obtained])" in answer["report"]
