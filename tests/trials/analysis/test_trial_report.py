import csv
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pytest
from trial_files import series
from typer.testing import CliRunner

from leafgauge import LeafgaugeError
from leafgauge.cli.app import app

NAMES = ["=1+1", "<b>x", "$\\frac{$", "_品种\x07"]
BOOK = "plot,=variety,row,column\n" + "".join(f"00{n},{name},1,{n}\n" for n, name in enumerate(NAMES))
PHOTOS = series(**{f"00{n}": (n, n + 1) for n in range(4)}) | {"<i>.jpg": 1}


def test_names_stay_text_everywhere(trial, tmp_path):
    out = tmp_path / "out"
    trial(PHOTOS, BOOK, by="=variety", out=out)
    with (out / "plots.csv").open(encoding="utf-8") as file:
        header, first, *_ = csv.reader(file)
    assert (header[:3], first[:3]) == (["plot", "date", "'=variety"], ["000", "2026-06-01", "'=1+1"])
    workbook = openpyxl.load_workbook(out / "trial.xlsx")
    assert workbook.sheetnames == [
        "ranking",
        "means",
        "progress",
        "plots",
        "left_out",
        "anova",
        "methods",
        "columns",
    ]
    progress = {header.value: cell.value for header, cell, *_ in workbook["progress"].columns}
    assert (progress["plot"], progress["=variety"], progress["audpc"], progress["note"]) == (
        "000",
        "=1+1",
        3.5,
        None,
    )
    assert "f" not in {cell.data_type for sheet in workbook for row in sheet for cell in row}
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;x" in page and "<b>x" not in page and "&lt;i&gt;.jpg" in page
    assert re.findall("<h2>(.+)</h2>", page) == [
        "Ranking",
        "Progress",
        "Field map",
        "Plots",
        "How photos were matched",
        "Not counted",
        "Methods",
    ]
    for figure in ("ranking", "progress"):
        texts = {
            text.strip() for text in ElementTree.parse(out / f"figures/{figure}.svg").getroot().itertext()
        }
        assert {*NAMES[:3], "_品种?"} <= texts


def test_only_its_own_files_are_replaced(trial, tmp_path):
    out = tmp_path / "out"
    trial({"1.jpg": 1}, "plot,v\n1,A\n", by="v", out=out)
    (out / "mine.txt").write_text("mine")
    trial({"1.jpg": 1}, "plot,v\n1,A\n", out=out)
    assert (out / "mine.txt").exists() and not (out / "means.csv").exists()
    (out / "means.csv").write_text("mine")
    with pytest.raises(LeafgaugeError, match=r"means\.csv exists"):
        trial({"1.jpg": 1}, "plot,v\n1,A\n", by="v", out=out)
    assert (out / "means.csv").read_text() == "mine" and (out / "plots.csv").exists()


def test_the_walk_through_of_the_docs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    manual = (Path(__file__).parents[3] / "docs/trial.md").read_text(encoding="utf-8")
    printed = ""
    for language, code in re.findall(r"```(\w+)\n(.*?)```", manual, re.DOTALL):
        if language == "python":
            exec(code, {})
        for line in code.splitlines() if language == "sh" else ():
            run = CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
            assert run.exit_code == 0
            printed += run.output
    assert re.findall(r"(\d)  (Amber|Bella|Coral)", printed) == [
        ("1", "Amber"),
        ("2", "Bella"),
        ("3", "Coral"),
    ]
    assert capsys.readouterr().out.startswith("Amber ")
    assert "model &#39;tomato&#39;" in (tmp_path / "trial/report.html").read_text(encoding="utf-8")
    assert (tmp_path / "diagrams/diagrams.pdf").read_bytes().startswith(b"%PDF")
