"""Nothing is lost, and nothing done twice, however a run ends."""

import errno
import json
import multiprocessing
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil
import pytest
from painted import painted_leaf, read_rows, save_photo, snapshot
from runs import mask_stamps, published, save_photos, wait_until, with_hook

import leafgauge
from leafgauge import LeafgaugeError
from leafgauge.batch.measure import measure
from leafgauge.results.journal import open_journal
from leafgauge.results.stored import StoredRun

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="the test itself uses a POSIX call")


def command(photos, out, model):
    return [
        sys.executable,
        "-m",
        "leafgauge",
        "measure",
        photos,
        "-o",
        out,
        "--model",
        model,
        "--workers",
        "2",
    ]


def check_carries_on(photos, out, model):
    """Returns how many photos were finished before."""
    assert not json.loads((out / "run.json").read_text())["finished"]
    assert not [*out.glob("*.csv"), *out.glob("*.html")]
    assert published(out).keys() == {"run.json"}
    stamps = mask_stamps(out / ".measuring")
    with open_journal(out / ".journal.sqlite") as journal:
        finished = {name: stamp for name, stamp in stamps.items() if journal.info(name, "staged")}
    assert len(finished) >= len(stamps) - 1
    leafgauge.measure(photos, model, out=out)
    leafgauge.measure(photos, model, out=out.with_name("unbroken"))
    assert finished.items() <= mask_stamps(out).items()
    assert snapshot(out).keys() == snapshot(out.with_name("unbroken")).keys()
    assert published(out) == published(out.with_name("unbroken"))
    return len(finished)


@pytest.mark.parametrize("stop", ["kill", pytest.param("ctrl-c", marks=posix_only)])
def test_a_stopped_run_carries_on_and_leaves_no_worker(tmp_path, out, colour_model, stop):
    photos = save_photos(tmp_path / "photos", 12)
    slow = with_hook(tmp_path / "hook", "path.endswith('11.png') and time.sleep(2)")
    (temporary := tmp_path / "temporary").mkdir()
    slow["TMPDIR"] = str(temporary)
    run = psutil.Popen(
        command(photos, out, colour_model), env=slow, stderr=subprocess.PIPE, start_new_session=True
    )
    wait_until(lambda: len(mask_stamps(out / ".measuring")) >= 5)
    assert run.children()
    if stop == "kill":
        run.kill()
    else:
        os.killpg(run.pid, signal.SIGINT)
    complaints = run.communicate(timeout=60)[1]  # it returns once the workers have let go of the pipe too
    assert complaints.strip() == (
        b"" if stop == "kill" else b"Stopped. The same command carries on from here."
    )
    assert not list(temporary.glob("leafgauge-*"))
    assert 4 <= check_carries_on(photos, out, colour_model) < 12


@posix_only
def test_ctrl_c_does_not_reach_a_worker_that_is_still_starting(tmp_path, photos, out, colour_model):
    started = tmp_path / "started"
    slow = with_hook(tmp_path / "hook", "pass")
    with (tmp_path / "hook/sitecustomize.py").open("a") as hook:
        hook.write(f"if '--pipe' in sys.orig_argv: open({str(started)!r}, 'w'); time.sleep(2)\n")
    run = subprocess.Popen(
        command(photos, out, colour_model), env=slow, stderr=subprocess.PIPE, start_new_session=True
    )
    wait_until(lambda: started.exists() and (out / "run.json").exists())
    os.killpg(run.pid, signal.SIGINT)
    assert run.communicate(timeout=60)[1].strip() == b"Stopped. The same command carries on from here."


def test_a_disk_that_fills_within_a_picture(tmp_path, out, colour_model, monkeypatch):
    photos, write, room = save_photos(tmp_path / "photos", 6), Path.write_bytes, iter(range(8))

    def filling(path, content):
        if next(room, None) is None:
            write(path, content[:50])
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    with (
        monkeypatch.context() as patch,
        pytest.raises(LeafgaugeError, match=r"write to .*out: No space.*carries on"),
    ):
        patch.setattr(Path, "write_bytes", filling)
        leafgauge.measure(photos, colour_model, out=out)
    assert check_carries_on(photos, out, colour_model) == 3


@posix_only
def test_a_disk_that_fills_within_the_journal(tmp_path, out, colour_model):
    import resource

    photos = save_photos(tmp_path / "photos", 30)
    run = subprocess.run(
        command(photos, out, colour_model),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (run.returncode, run.stderr.count("\n"), "carries on" in run.stderr) == (2, 1, True)
    assert 0 < check_carries_on(photos, out, colour_model) < 30


def test_a_photo_that_crashes_its_worker_costs_one_row_in_a_script_without_a_guard(
    tmp_path, out, colour_model
):
    photos, once = save_photos(tmp_path / "photos", 6), tmp_path / "once"
    once.touch()
    crash = (
        "import faulthandler; path.endswith('02.png') and faulthandler._sigsegv(); "
        f"path.endswith('04.png') and os.path.exists({str(once)!r}) "
        f"and os._exit(os.remove({str(once)!r}) or 9)"
    )
    script = tmp_path / "script.py"
    script.write_text(
        "import leafgauge, sys\nprint('ran')\nleafgauge.measure(*sys.argv[1:3], out=sys.argv[3])\n"
    )
    arguments = [sys.executable, script, photos, colour_model, out]
    assert subprocess.check_output(arguments, env=with_hook(tmp_path / "hook", crash), text=True) == "ran\n"
    rows = read_rows(out / "photos.csv")
    assert [row["status"] for row in rows] == ["ok", "ok", "error", "ok", "ok", "ok"]
    assert "crashed" in rows[2]["message"]
    assert not once.exists()
    assert leafgauge.measure(photos, colour_model, out=out)[2].status == "ok"


def test_a_crash_is_noticed_in_workers_that_started_again_after_a_pause(tmp_path, photos, out, colour_model):
    script = (
        "import leafgauge.batch.processes, multiprocessing, sys, time\n"
        "leafgauge.batch.processes._IDLE_S = 0.5\n"
        "photos, model, out = sys.argv[1:]\n"
        "leafgauge.measure(photos, model, out=out, workers=1)\n"
        "while multiprocessing.active_children(): time.sleep(0.1)\n"
        "open(f'{photos}/crash.png', 'w').close()\n"
        "print(leafgauge.measure(photos, model, out=out, workers=1)['crash.png'].message)\n"
    )
    env = with_hook(
        tmp_path / "hook", "path.endswith('crash.png') and '--pipe' in sys.orig_argv and os._exit(9)"
    )
    arguments = [sys.executable, "-c", script, photos, colour_model, out]
    assert "crashed" in subprocess.check_output(arguments, env=env, text=True, timeout=60)


def test_a_crash_or_a_broken_file_within_a_batch_costs_only_its_own_row(tmp_path, out, colour_model):
    photos = save_photos(tmp_path / "photos", 60)
    save_photo(photos / "05.png", painted_leaf().repeat(12, 0).repeat(12, 1))
    (photos / "06.png").write_bytes(b"")
    crash = with_hook(tmp_path / "hook", "path.endswith('01.png') and os._exit(9)")
    assert subprocess.run(command(photos, out, colour_model), env=crash, capture_output=True).returncode == 1
    rows = StoredRun(out).photos()
    assert "crashed" in rows[1].message
    singly = [leafgauge.measure(path, colour_model)[0] for path in sorted(photos.iterdir())]
    assert [number for number, row in enumerate(rows) if row != singly[number]] == [1]


def test_a_worker_that_dies_in_the_middle_of_a_long_reply_hangs_nothing(tmp_path, out, colour_model):
    photos = save_photos(tmp_path / "photos", 4)
    env = with_hook(tmp_path / "hook", "pass")
    with (tmp_path / "hook/sitecustomize.py").open("a") as hook:
        hook.write(
            "import pickle\n"
            "def dump(outcomes, file):\n"
            "    file.write(content := pickle.dumps(outcomes))\n"
            "    b'02.png' in content and os._exit(file.truncate(99))\n"
            "if '--pipe' in sys.orig_argv: pickle.dump = dump\n"
        )
    subprocess.run(command(photos, out, colour_model), env=env, capture_output=True, timeout=120)
    assert [row.status for row in StoredRun(out).photos()] == ["ok", "ok", "error", "ok"]


def test_workers_that_cannot_start_are_not_blamed_on_the_photos(tmp_path, photos, out, colour_model):
    env = with_hook(tmp_path / "hook", "pass")
    with (tmp_path / "hook/sitecustomize.py").open("a") as hook:
        hook.write("'--pipe' in sys.orig_argv and os._exit(9)\n")
    run = subprocess.run(command(photos, out, colour_model), env=env, capture_output=True, text=True)
    assert (run.returncode, run.stderr.count("\n"), "ended as it started" in run.stderr) == (2, 1, True)


@pytest.mark.parametrize("is_daemon", [False, True])
def test_a_child_process_measures_and_ends_without_waiting(photos, out, colour_model, is_daemon):
    child = multiprocessing.get_context("spawn").Process(
        target=partial(measure, photos, colour_model, out=out), daemon=is_daemon
    )
    child.start()
    wait_until((out / "photos.csv").exists)
    child.join(12)  # Idle workers would hold it for 15 s.
    assert child.exitcode == 0
    assert [row.severity_pct for row in StoredRun(out).photos()] == [25, 4]


def test_a_fault_of_ours_costs_one_row(colour_model, monkeypatch):
    monkeypatch.setattr(
        "leafgauge.batch.job.mask_png", lambda class_map, _: bytes(1 // int(class_map.max() - 1))
    )
    healthy, diseased = leafgauge.measure([painted_leaf(), painted_leaf(80)], colour_model)
    assert (healthy.status, diseased.status) == ("error", "ok")
    assert "ZeroDivisionError" in healthy.message


def test_only_new_changed_and_damaged_work_is_done_again(tmp_path, out, colour_model):
    photos = save_photos(tmp_path / "photos", 6)
    leafgauge.measure(photos, colour_model, out=out)
    before, times = mask_stamps(out), (photos / "01.png").stat()
    (photos / "00.png").unlink()
    save_photo(photos / "01.png", painted_leaf(80))
    os.utime(photos / "01.png", ns=(times.st_atime_ns, times.st_mtime_ns))
    (photos / "02.png").touch()
    (out / "masks/03.png.png").write_bytes(b"")
    (photos / "04.png").write_bytes(b"")
    save_photo(photos / "025.png")
    seen = []
    leafgauge.measure(photos, colour_model, out=out, prune=True, progress=lambda *count: seen.append(count))
    assert seen == [(done, 6) for done in range(2, 7)]
    assert {name for name, _ in before.items() & mask_stamps(out).items()} == {"02.png", "05.png"}
    leafgauge.measure(photos, colour_model, out=tmp_path / "fresh")
    assert published(out) == published(tmp_path / "fresh")


def test_another_option_measures_all_again(photos, out, colour_model):
    assert leafgauge.measure(photos, colour_model, out=out, overlays=False)[0].grade == "severe"
    assert leafgauge.measure(photos, colour_model, out=out, severe_at=30, overlays=True)[0].grade == "mild"
    assert len(snapshot(out / "overlays")) == 2


def test_a_grown_list_of_files_and_moved_photos_are_the_same_work(tmp_path, out, colour_model):
    photos = save_photos(tmp_path / "photos", 4)
    files = sorted(photos.iterdir())
    leafgauge.measure(files[:3], colour_model, out=out)
    before = mask_stamps(out)
    with pytest.raises(LeafgaugeError, match=r"00\.png, which is still there but was not given"):
        leafgauge.measure(files[1:], colour_model, out=out)
    assert len(leafgauge.measure(files, colour_model, out=out)) == 4
    leafgauge.measure(photos.rename(tmp_path / "moved"), colour_model, out=out)
    assert before.items() <= mask_stamps(out).items()
    for file in files:
        save_photo(file)
    with pytest.raises(LeafgaugeError, match="other photos"):
        leafgauge.measure(photos, colour_model, out=out)


def test_the_users_file_in_the_way_of_a_new_photo_is_kept(photos, out, colour_model):
    leafgauge.measure(photos, colour_model, out=out)
    save_photo(photos / "c.png")
    save_photo(out / "masks/c.png.png")
    before = published(out)
    with pytest.raises(LeafgaugeError, match="not written by this command"):
        leafgauge.measure(photos, colour_model, out=out)
    assert published(out) == before


@pytest.mark.parametrize("kept_bytes", [0, 10, 5000])
def test_a_damaged_journal_costs_only_time(photos, out, colour_model, kept_bytes):
    leafgauge.measure(photos, colour_model, out=out)
    before = published(out)
    os.truncate(out / ".journal.sqlite", kept_bytes)
    with pytest.raises(LeafgaugeError, match="damaged"):
        StoredRun(out).photos()
    leafgauge.measure(photos, colour_model, out=out)
    assert published(out) == before


@pytest.mark.parametrize("newer", ["run.json", ".journal.sqlite"])
def test_results_of_a_newer_leafgauge_are_refused(photos, out, colour_model, newer):
    leafgauge.measure(photos, colour_model, out=out)
    if newer == "run.json":
        (out / newer).write_text('{"format": 3}')
    else:
        with closing(sqlite3.connect(out / newer)) as journal:
            journal.execute("PRAGMA user_version = 3")
    before = snapshot(out)
    with pytest.raises(LeafgaugeError, match="newer leafgauge"):
        leafgauge.measure(photos, colour_model, out=out, overwrite=True)
    with pytest.raises(LeafgaugeError, match="newer leafgauge"):
        StoredRun(out).photos()
    assert snapshot(out) == before


def test_a_model_that_changed_on_disk_is_not_remembered_by_idle_workers(photos, altered_model):
    for disease in ("rust", "mildew"):
        model = altered_model("same", classes={"0": "background", "1": "leaf", "2": disease, "3": "spot"})
        assert leafgauge.measure(photos, model)[0].disease == disease
        shutil.rmtree(model)


def test_idle_workers_follow_the_working_directory(tmp_path, colour_model, monkeypatch):
    for side, severity in ((80, 25), (32, 4)):
        for name in ("a.png", "b.png"):
            save_photo(tmp_path / f"{side}/photos/{name}", painted_leaf(side))
        shutil.copytree(colour_model, tmp_path / f"{side}/model")
        with monkeypatch.context() as patch:
            patch.chdir(tmp_path / str(side))
            assert [row.severity_pct for row in leafgauge.measure("photos", "./model")] == [severity] * 2
        shutil.rmtree(tmp_path / str(side))
