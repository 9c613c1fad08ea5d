"""A real Dask scheduler and two worker processes, on loopback."""

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from distributed import Client
from painted import painted_leaf, save_photo
from runs import published, save_photos, wait_until, with_hook

import leafgauge
from leafgauge import LeafgaugeError
from leafgauge.batch import cluster

_LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def dask(tmp_path):
    """The address, the scheduler and the workers. Opening a photo named crash.png is a segfault there."""
    started = []
    code = "import faulthandler; path.endswith('crash.png') and faulthandler._sigsegv()"
    env = with_hook(tmp_path / "hook", code) | {
        "DASK_TEMPORARY_DIRECTORY": str(tmp_path),
        "TMPDIR": str(tmp_path),
    }

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *_LOCAL]
        started.append(psutil.Popen(command, env=env, cwd=tmp_path, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0", "--scheduler-file", found := tmp_path / "scheduler.json")
        wait_until(lambda: found.exists() and found.read_text().endswith("}"))
        address = json.loads(found.read_text())["address"]
        start("worker", address, "--nthreads", "1", "--no-nanny")
        start("worker", address, "--nthreads", "2")  # Under its nanny, this one is a daemon.
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, started[0], started[1:]
    finally:
        for process in started:
            with suppress(psutil.NoSuchProcess):
                for each in (*process.children(recursive=True), process):
                    with suppress(psutil.NoSuchProcess):
                        if "resource_tracker" not in str(each.cmdline()):  # It frees the locks, and ends.
                            each.kill()
            process.wait()


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_cluster_gives_one_machines_results_whatever_dies(dask, tmp_path, out, colour_model):
    address, scheduler, workers = dask
    photos = save_photos(tmp_path / "photos", 40)
    (photos / "zz.jpg").touch()
    leafgauge.measure(photos, colour_model, out=tmp_path / "here")

    def kill_at(count, process):
        return lambda done, _: done == count and process.kill()

    crash = save_photo(photos / "10-crash.png", painted_leaf(6))
    with Client(address, set_as_default=False) as client:
        before = client.run(os.getpid)
        results = leafgauge.measure(photos, colour_model, scheduler=client)
        assert client.run(os.getpid) == before
    failed = {row.photo: row.message for row in results if row.status == "error"}
    assert (list(failed), "crashed" in failed[crash.name]) == ([crash.name, "zz.jpg"], True)
    crash.unlink()

    children = workers[0].children()
    leafgauge.measure(photos, colour_model, out=out, scheduler=address, progress=kill_at(10, workers[0]))
    assert workers[0].wait(5) != 0
    assert published(out) == published(tmp_path / "here")
    wait_until(lambda: all(map(has_ended, children)) and not list(tmp_path.glob("leafgauge-*")))

    with pytest.raises(LeafgaugeError, match="carries on"):
        leafgauge.measure(
            photos, colour_model, out=tmp_path / "cut", scheduler=address, progress=kill_at(3, scheduler)
        )


def test_no_scheduler_gets_one_line_before_anything_is_written(photos, out, colour_model, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_S", 0.2)
    with socket.socket() as unanswered, pytest.raises(LeafgaugeError, match="No Dask scheduler answers"):
        unanswered.bind(("127.0.0.1", 0))
        leafgauge.measure(photos, colour_model, out=out, scheduler=f"127.0.0.1:{unanswered.getsockname()[1]}")
    assert not out.exists()
