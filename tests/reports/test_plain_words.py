import html
import json
import re
from pathlib import Path

import pandas as pd
import pytest
from painted import painted_leaf, save_photo
from trial_files import series, write_results

import leafgauge
from leafgauge.model_folder.catalog import bundled_models
from leafgauge.model_folder.config import read_config
from leafgauge.reports.glossary import Term
from leafgauge.reports.methods import measuring_paragraph, model_origin
from leafgauge.reports.tables import MOST_ROWS, shown_table

RECORD = json.loads((Path(__file__).parents[1] / "kept_results/0.3.0/results/run.json").read_bytes())
CODE_OR_COMMAND = re.compile(r"[a-z]+_[a-z_]+|--[a-z]+|leafgauge (?:train|measure|trial)|swift|NWRD")


def words_of(folder):
    page = (folder / "report.html").read_text("utf-8")
    return html.unescape(
        re.sub(r"<(script|style).*?</\1>|<a class=\"file.*?</a>|<.*?>", " ", page, flags=re.S)
    )


def methods_with(config):
    model = RECORD["model"] | {"method": config.method, "caveat": config.caveat} | model_origin(config)
    return measuring_paragraph(RECORD | {"model": model})


@pytest.mark.parametrize("name", bundled_models())
def test_no_bundled_models_methods_hold_a_command_or_claim_further_training(name):
    methods = methods_with(read_config(bundled_models()[name]))
    assert CODE_OR_COMMAND.findall(methods) == [] and "further" not in methods


def test_a_caveat_of_the_first_release_loses_its_command():
    caveat = (
        "The wheat-rust model learned from model-labelled masks, and its areas are not validated against "
        "people's. To fine-tune it on NWRD: leafgauge train NWRD -o my-rust --from wheat-rust"
    )
    methods = measuring_paragraph(RECORD | {"model": RECORD["model"] | {"caveat": caveat}})
    assert CODE_OR_COMMAND.findall(methods) == [] and "outlines that software drew" in methods


@pytest.mark.parametrize(
    ("start", "earlier"),
    [
        ("'tomato': 346 of 346 tensors from the trained model", "tomato"),
        ("the bundled 'general': 346 of 346 tensors from the trained model; new: rust", "general"),
        ("timm's ImageNet encoder", None),
    ],
)
def test_the_methods_say_when_a_model_was_trained_further(start, earlier):
    config = read_config(bundled_models()["general"]).model_copy(update={"started_from": start})
    assert re.findall("training '(.*?)' further", methods_with(config)) == [earlier] * bool(earlier)


def test_the_methods_say_what_a_model_was_taught_from(tmp_path, colour_model):
    photo = painted_leaf(80)
    save_photo(tmp_path / "photos/a.png", photo)
    patches = {"background": photo[:40, :40], "leaf": photo[160:200, 60:100], "rust": photo[70:110, 100:140]}
    swatches = {name: save_photo(tmp_path / f"{name}.png", patch) for name, patch in patches.items()}
    model = leafgauge.teach(
        tmp_path / "photos", tmp_path / "mine", start_from=colour_model, swatches=swatches
    )
    leafgauge.measure(tmp_path / "photos", model, out=tmp_path / "out", workers=1)
    assert "It was taught from 3 colour samples" in words_of(tmp_path / "out")


def test_a_trials_and_an_agreements_report_show_no_code(tmp_path):
    photos = series(**{str(plot): (plot, 2 * plot, 5 * plot) for plot in range(1, 7)})
    results = write_results(tmp_path / "results", photos, flags={"2026-06-01/1.jpg": "low_resolution"})
    (results / "run.json").write_text(json.dumps(RECORD))
    book = pd.DataFrame({"plot": range(1, 7), "variety": list("ABCABC"), "block": [1, 1, 1, 2, 2, 2]})
    leafgauge.trial(results, book, by="variety", block="block", out=tmp_path / "trial")
    rater = pd.DataFrame({"photo": list(photos), "severity_pct": [value + 1 for value in photos.values()]})
    leafgauge.agree(rater, results, scale="cobb", out=tmp_path / "agreement")
    for folder in ("trial", "agreement"):
        assert CODE_OR_COMMAND.findall(words_of(tmp_path / folder)) == []
    assert "far fewer pixels" in words_of(tmp_path / "trial")
    assert "../results/masks/2026-06-01/1.jpg.png" in (tmp_path / "agreement/report.html").read_text("utf-8")


def test_a_table_keeps_traces_and_gaps_apart_from_zero():
    frame = pd.DataFrame({"mean": [12.345, 0.0004, 0, None], "mine": ["a", None, "", "b"], "empty": None})
    mean, mine = shown_table(frame, {"mean": Term("Mean", "Of plots.")}).columns
    assert (mean.title, mean.cells) == ("Mean", ["12.35", "0.0004", "0.00", "\u2013"])
    assert (mine.title, mine.meaning, mine.cells) == ("mine", "", ["a", "", "", "b"])
    long = shown_table(pd.DataFrame({"n": range(MOST_ROWS + 1)}), {})
    assert (len(long.columns[0].cells), long.full_length) == (MOST_ROWS, MOST_ROWS + 1)
