import random
from datetime import datetime
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from leafgauge import LeafgaugeError
from leafgauge.reports.workbook import write_workbook
from leafgauge.trials.tables.cells import CellError, numbers_in
from leafgauge.trials.tables.dates import day_label, days_in
from leafgauge.trials.tables.reader import read_table

CLEAN = "plot,date,severity_pct\n007,2026-05-04,12.5\n7,2026-05-25,\n"
CONTENT = (["007", "7"], ["2026-05-04", "2026-05-25"], [12.5, -1])


def content(source, **options):
    table = read_table(source, ["plot"], **options)
    days = [day_label(day) for day in table.days("date", None)]
    return table.names("plot").tolist(), days, np.nan_to_num(table.numbers("severity_pct"), nan=-1).tolist()


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (tmp_path / "t.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / "t.csv"

    return saved


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("12.5", '"12,5"'),
        CLEAN.replace("12.5", "12.5\u00a0%").replace("25,", "25,NA"),
        'Rust trial, 6" pots\n\nPlot,2 x 5 m\n,,\n' + CLEAN + ",,\n\n",
        " PLOT , Date ,Severity (%),,\n 007 , 04.05.2026 , 12.5,,\n7\u200b,25.05.2026\n",
        CLEAN.replace("\n7,", "\nplot,date,severity_pct\n7,"),
        "".join(f",{line}\n" for line in CLEAN.splitlines()),
        CLEAN.rstrip(),
        CLEAN.replace("12.5", "\uff11\uff12\uff0e\uff15\uff05"),
    ],
)
def test_tables_as_people_save_them(saved, text):
    assert content(saved(text)) == CONTENT


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ((CLEAN + "é").encode("cp1252"), "can't be decoded as UTF-8.*--encoding cp1252"),
        (CLEAN.encode("utf-16"), "--encoding utf-16"),
        (CLEAN.encode("utf-16-le"), "--encoding utf-16"),
        ("", "no column 'plot'. It is empty"),
        ("parcel,variety\n1,a\n", "no column 'plot'. It has parcel, variety"),
        (CLEAN.replace("12.5", "12,5"), "row 2: more cells than the header's 3"),
        (CLEAN.replace("12.5", '"12.5'), "row 2: a cell does not end"),
        (CLEAN.replace("12.5", "trace"), "row 2, column severity_pct: 'trace' is not a number"),
        (CLEAN.replace("12.5", "-9"), "not a percentage"),
        (CLEAN.replace("12.5", "1e999"), "too large"),
        (CLEAN.replace("2026-05-25", "2026-02-30"), "row 3, column date: '2026-02-30' is not a date"),
        ("plot,date,Plot\n1,1,2\n", "2 columns named 'plot'"),
    ],
)
def test_what_cannot_be_read_is_named(saved, text, message):
    with pytest.raises(LeafgaugeError, match=message):
        content(saved(text))


def test_row_numbers_hold_far_down_a_table(saved):
    with pytest.raises(LeafgaugeError, match="row 1005, column severity_pct"):
        content(saved(CLEAN + "8,,1\n" * 1000 + "\n9,,x\n"))
    with pytest.raises(LeafgaugeError, match="row 4: a cell does not end"):
        content(saved(CLEAN + '"' + "8,,1\n" * 50_000))


def test_an_encoding_is_given_and_never_guessed(saved):
    assert content(saved(CLEAN.encode("utf-16")), encoding="utf-16") == CONTENT
    assert content(saved("\ufeff" + CLEAN), encoding="utf-8") == CONTENT
    for name in ("klingon", "hex"):
        with pytest.raises(LeafgaugeError, match="is not an encoding"):
            content(saved(CLEAN), encoding=name)


@pytest.mark.parametrize(
    "text",
    [
        *("2026-05-04 23:30:15.123+02:00", "2026-05-04T09:30:00Z", "2026/5/4", "20260504", "46146"),
        *("4 May 2026", "04-May-26", "May 4th, 2026", "Monday, May 4, 2026", "2026:05:04 09:30:15"),
    ],
)
def test_spellings_of_one_date(text):
    assert day_label(days_in([text], None)[0]) == "2026-05-04"


def test_day_and_month_are_never_guessed():
    def read(*cells, order=None):
        return [day_label(day) for day in days_in(cells, order)]

    with pytest.raises(CellError, match=r"2026-04-05 or 2026-05-04.*--date-order dmy or --date-order mdy"):
        read("04/05/2026", "11/05/2026")
    assert read("04/05/2026", order="mdy") == ["2026-04-05"]
    assert read("04/05/2026", "25/05/2026", "") == ["2026-05-04", "2026-05-25", ""]
    assert read("5/4/26 9:30 AM", "5/25/26") == ["2026-05-04", "2026-05-25"]
    assert read("05/05/2026", "2026-06-01") == ["2026-05-05", "2026-06-01"]
    with pytest.raises(CellError, match="another order"):
        read("25/05/2026", "05/26/2026")
    with pytest.raises(CellError, match="in the order mdy"):
        read("25/05/2026", order="mdy")


def test_thousands_marks_are_never_guessed():
    def read(*cells, percent=False, semicolons=False):
        return numbers_in(cells, percent=percent, semicolons=semicolons).tolist()

    assert read("1,234.5", "1 234,5", "1.234.567", "1.234") == [1234.5, 1234.5, 1234567, 1.234]
    assert read("12,345", percent=True) == read("12,345", semicolons=True) == [12.345]
    for cells in (["1,234", "7"], ["1.234", "2,5"]):
        with pytest.raises(CellError, match="decimal mark or a thousands mark"):
            read(*cells)


def test_a_workbook_is_read_as_it_shows(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = "Notes"
    sheet = workbook.create_sheet("2026")
    rows = [["Trial"], [], ["Plot", "Date", "Severity pct", "variety", "note"]]
    for row in [*rows, [7, datetime(2026, 5, 4, 9), 0.125, "A", "=1+1"], [7.0, "25 May 2026", "#N/A"]]:
        sheet.append(row)
    sheet["A4"].number_format, sheet["C4"].number_format = "000", "0.0%"
    sheet.merge_cells("D4:D5")
    workbook.save(path := tmp_path / "BOOK.XLSX")
    assert content(path) == CONTENT
    table = read_table(path, ["plot"])
    assert (table.names("variety").tolist(), table.names("note")[0]) == (["A", "A"], "=1+1")
    workbook.copy_worksheet(sheet).title = "2025"
    workbook.save(path)
    with pytest.raises(LeafgaugeError, match=r"sheets 2026, 2025.*--sheet"):
        content(path)
    assert content(path, sheet="2026") == CONTENT
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(LeafgaugeError, match="can't be read as an Excel workbook"):
        content(path)


def test_a_workbook_whose_cell_has_an_unknown_style(tmp_path):
    pd.DataFrame({"plot": [7]}).to_excel(tmp_path / "a.xlsx", index=False)
    with ZipFile(tmp_path / "a.xlsx") as whole, ZipFile(tmp_path / "b.xlsx", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name).replace(b'<c r="A2"', b'<c r="A2" s="99"'))
    with pytest.raises(LeafgaugeError, match="can't be read as an Excel workbook"):
        read_table(tmp_path / "b.xlsx", ["plot"])


def test_an_open_document_spreadsheet(tmp_path):
    def saved(severity):
        rows = [["Plot", "Date", "Severity %"], ["007", "2026-05-04", severity], [7, "25 May 2026"]]
        text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        number = '<table:table-cell office:value-type="float" office:value="{}"/>'
        cells = (
            "".join((text if isinstance(cell, str) else number).format(cell) for cell in row) for row in rows
        )
        table = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
        with ZipFile(tmp_path / "t.ods", "w") as file:
            file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            file.writestr("META-INF/manifest.xml", "<manifest/>")
            sheet = f'<table:table table:name="a">{table}</table:table>'
            file.writestr("content.xml", f"<office:spreadsheet>{sheet}</office:spreadsheet>")
        return tmp_path / "t.ods"

    assert content(saved(12.5)) == CONTENT
    with pytest.raises(LeafgaugeError, match=r"doesn't tell 0\.5 from 50 %"):
        content(saved(0.125))


def test_a_written_workbook_keeps_any_text(tmp_path):
    texts = ["=1+1", "{=A1}", "007", "<r><t>x</t></r>", "https://example.org", " a "]
    write_workbook(
        tmp_path / "t.xlsx", {"a": pd.DataFrame({"text": texts, "rank": pd.array([1, None] * 3, "Int64")})}
    )
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx")["a"]
    assert list(sheet.values)[1:] == list(zip(texts, [1, None] * 3, strict=True))
    assert {cell.data_type for cell in sheet["A"]} == {"s"}


def test_a_data_frame_is_a_table():
    dates = pd.to_datetime(["2026-05-04", "2026-05-25"])
    frame = pd.DataFrame({"plot": ["007", 7.0], "date": dates, "severity_pct": [12.5, None]})
    assert content(frame) == content(frame.set_index("plot")) == CONTENT


def test_any_damage_gives_a_table_or_a_message(saved):
    rng, outcomes = random.Random(0), set()
    pieces = [*"\"',;\t\n\r\0.-/:%e09 ²٣", "\ufeff", "plot", "9" * 30, "May"]
    for _ in range(600):
        text = list(CLEAN)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text))
            text[at : at + rng.randint(0, 2)] = [rng.choice(pieces)]
        try:
            outcomes.add(len(content(saved("".join(text)))))
        except LeafgaugeError:
            outcomes.add("message")
    assert outcomes == {3, "message"}
