import errno

import pytest
from painted import snapshot

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import replacing
from leafgauge.core.folders import claim_folder


def test_a_command_may_write_over_its_own_files_and_no_others(tmp_path):
    claim_folder(tmp_path, "measure", ["report.html"])
    (tmp_path / "report.html").write_text("ours")
    (tmp_path / "notes.txt").write_text("theirs")
    claim_folder(tmp_path, "measure", ["report.html"])
    before = snapshot(tmp_path)
    for command, name in (("evaluate", "report.html"), ("measure", "notes.txt")):
        with pytest.raises(LeafgaugeError, match=name):
            claim_folder(tmp_path, command, [name], clear=True)
    assert snapshot(tmp_path) == before


def test_clearing_stays_within_the_folder(tmp_path):
    (out := tmp_path / "out").mkdir()
    (tmp_path / "kept.txt").touch()
    (out / "stale.txt").touch()
    (out / ".leafgauge-measure").write_text('["../kept.txt", "stale.txt"]')
    claim_folder(out, "measure", [], clear=True)
    assert set(snapshot(tmp_path)) == {"kept.txt", "out/.leafgauge-measure"}


def test_a_file_is_no_output_folder(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(LeafgaugeError, match="is a file"):
        claim_folder(tmp_path / "out", "measure", [])


def test_a_full_disks_error_names_the_path(tmp_path):
    with pytest.raises(OSError, match=r"No space left: .*table\.csv"), replacing(tmp_path / "table.csv"):
        raise OSError(errno.ENOSPC, "No space left")
