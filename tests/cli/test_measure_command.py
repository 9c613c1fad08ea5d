import subprocess
import sys

import numpy as np
import pytest
from painted import painted_leaf, read_rows, save_photo

from leafgauge.batch import demo
from leafgauge.cli.terminal import say
from leafgauge.inference.model import load_model


def test_exit_status_and_closing_summary(run, tmp_path, colour_model):
    arguments = ("measure", "photos", "-o", "out", "--model", colour_model, "--severe-at", 30)
    save_photo(tmp_path / "photos/leaf.png")
    save_photo(tmp_path / "photos/table.png", np.full((64, 64, 3), 255, np.uint8))
    status, printed, _ = run(*arguments)
    assert status == 0
    assert "Measured 1 of 2 photos, 1 with no leaf." in printed
    assert "1  early_blight mild" in printed
    (tmp_path / "photos/[bold].jpg").touch()
    status, _, complaints = run(*arguments)
    assert status == 1
    assert "[bold].jpg: the file is empty" in complaints
    assert run("measure", "photos/[bold].jpg", "-o", "failed", "--model", colour_model)[0] == 2


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["a.png", "-o", "out", "--model", "MODEL", "--zoom", "2"], "canopy"),
        (["a.png", "-o", "out", "--model", "MODEL", "--dpi", "300", "--marker"], "only one"),
        (["a.png", "-o", "out", "--model", "turnip"], "turnip"),
        (["empty", "-o", "out", "--model", "MODEL"], "No photos in empty"),
        (["a.png", "-o", "a.png/out", "--model", "MODEL"], "a.png"),
    ],
)
def test_bad_input_gets_one_line(run, tmp_path, colour_model, arguments, problem):
    save_photo(tmp_path / "a.png")
    (tmp_path / "empty").mkdir()
    status, _, complaints = run("measure", *(colour_model if word == "MODEL" else word for word in arguments))
    assert (status, complaints.count("\n")) == (2, 1)
    assert problem in complaints
    assert not (tmp_path / "out").exists()


def test_control_characters_do_not_reach_the_terminal(capsys):
    say("a\x1b[2J\nb")
    assert capsys.readouterr().out == "a\\x1b[2J\\nb\n"


def test_the_demo_measures_what_it_draws_and_can_be_repeated(run, tmp_path, monkeypatch, colour_model):
    monkeypatch.setattr(demo, "load_model", lambda _: load_model(colour_model))
    for _ in range(2):
        status, printed, _ = run("demo", "-o", "out")
        assert status == 0
        assert printed.endswith("report.html\n")
    drawn = {path.name for path in (tmp_path / "out/samples").iterdir()}
    assert {row["photo"] for row in read_rows(tmp_path / "out/photos.csv")} == drawn
    assert len(drawn) == 12


def test_heavy_libraries_load_only_where_needed(tmp_path, colour_model):
    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "leafgauge", *arguments]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return {line.rpartition("|")[2].strip() for line in log.splitlines()}

    assert not imported("--help") & {"numpy", "PIL", "pydantic"}
    measuring = imported(
        "measure", save_photo(tmp_path / "a.png"), "-o", tmp_path / "out", "--model", colour_model
    )
    assert "onnxruntime" in measuring
    assert not measuring & {"torch", "pandas", "matplotlib", "pi_heif"}


def test_a_repeated_command_says_what_it_kept(run, tmp_path, colour_model):
    for name in "ab":
        save_photo(tmp_path / f"photos/{name}.png", painted_leaf(ord(name) - 60))
    run("measure", "photos", "-o", "out", "--model", colour_model, "--dpi", 254, "--no-overlays")
    (tmp_path / "photos/b.png").unlink()
    status, printed, _ = run("measure", "photos", "-o", "out")
    assert (status, "--dpi 254 --no-overlays." in printed, "1 missing photo" in printed) == (0, True, True)
    run("measure", "photos", "-o", "out", "--prune", "--overlays")
    assert [row["leaf_mm2"] for row in read_rows(tmp_path / "out/photos.csv")] == ["256.000000"]
    assert [path.name for path in (tmp_path / "out/overlays").iterdir()] == ["a.png.jpg"]
