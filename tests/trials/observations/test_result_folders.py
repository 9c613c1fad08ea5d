import json

import pandas as pd
import pytest
from trial_files import cells, write_results

from leafgauge import LeafgaugeError, trial

BOOK = pd.DataFrame({"plot": [1, 2]})


def visit(folder, first, second, model="a", version="1", **columns):
    write_results(folder, {"1.jpg": first, "2.jpg": second}, **columns)
    record = {
        "version": version,
        "model": {"name": model, "hash": model, "method": "swift"},
        "options": {"severe_at": 25},
        "classes": {"0": "background", "1": "leaf", "2": "rust"},
        "photos": {"ok": 2, "no_leaf": 0, "error": 0},
    }
    (folder / "run.json").write_text(json.dumps(record))
    return folder


@pytest.mark.parametrize("book", [BOOK, BOOK.assign(photo=["1.jpg", "2.jpg"])])
def test_a_folders_name_dates_its_visit(tmp_path, book):
    folders = [
        visit(tmp_path / "2026-06-08/results", [10, 30], 40, flags={"1.jpg": "unsure"}),
        visit(tmp_path / "2026-06-01/results", 2, 4, flags={"2.jpg": "blurred"}),
    ]
    result = trial(folders, book)
    assert cells(result, "progress", "audpc") == [77, 154]
    assert "(unsure: 2, blurred: 1)" in result.notes[0]
    assert result.methods.count("the model 'a'") == 1


def test_a_folder_is_one_visit_and_its_name_no_plot(tmp_path):
    first = visit(tmp_path / "1", 2, 4, taken={"1.jpg": "2026-06-01", "2.jpg": "2026-06-02"})
    second = visit(tmp_path / "2", 20, 40, taken={"1.jpg": "2026-06-08", "2.jpg": "2026-06-08"})
    assert cells(trial([first, second], BOOK), "progress", "audpc") == [77, 154]


def test_visits_are_not_pooled_or_doubled_unasked(tmp_path):
    folders = [visit(tmp_path / "early", 2, 4), visit(tmp_path / "late", 20, 40)]
    with pytest.raises(LeafgaugeError, match=r"early/1\.jpg has no date"):
        trial(folders, BOOK)
    assert cells(trial(folders, BOOK, date_from="none"), "plots", "severity_pct") == [11, 22]
    with pytest.raises(LeafgaugeError, match="given twice"):
        trial([folders[0], folders[1] / "../early"], BOOK)
    with pytest.raises(LeafgaugeError, match="--fieldbook"):
        trial(folders)


@pytest.mark.parametrize("other", [{"model": "b"}, {"version": "2"}])
def test_models_and_versions_are_mixed_only_on_request(tmp_path, other):
    folders = [visit(tmp_path / "2026-06-01", 2, 4), visit(tmp_path / "2026-06-08", 20, 40, **other)]
    with pytest.raises(LeafgaugeError, match="--mix-models"):
        trial(folders, BOOK)
    methods = trial(folders, BOOK, mix_models=True).methods
    assert "For 2026-06-01: Leaves and lesions (rust)" in methods
    assert "leafgauge 1 and the model 'a'" in methods.split("For")[1]
    assert (
        f"leafgauge {other.get('version', 1)} and the model '{other.get('model', 'a')}'"
        in methods.split("For")[2]
    )
