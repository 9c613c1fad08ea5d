"""Two processes on the processor, started by torchrun and joined over loopback."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from drawn_sets import write_drawn_set
from spotted_sets import write_spotted_set

import leafgauge
from leafgauge import LeafgaugeError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it names the loopback interface")
SCRIPT = Path(__file__).with_name("two_processes.py")


def torchrun(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, *launch, f"--master-port={port}", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | loopback, capture_output=True, text=True, timeout=600)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("distributed")
    write_drawn_set(folder / "leaves", 6, size=64)
    write_spotted_set(folder / "stands")
    return folder


@pytest.fixture(scope="module")
def launch(folder):
    """It trains every method, and its last run fails in the second process."""
    return torchrun(SCRIPT, folder)


def last_step(folder, name, rank):
    return torch.load(folder / f"{name}-{rank}.pt")


@pytest.mark.parametrize("name", ["pretrain", "ds-detr", "rdm", "canopy"])
def test_both_processes_reach_the_same_weights_from_their_own_batches(launch, folder, name):
    assert (folder / name / "config.json").exists(), launch.stderr
    first, second = (last_step(folder, name, rank) for rank in (0, 1))
    assert first["losses"] != second["losses"]
    assert first["progress"] == second["progress"]
    torch.testing.assert_close(first["weights"], second["weights"], rtol=0, atol=0)
    assert not (folder / name / ".leafgauge-scratch").exists()


def test_the_gradient_is_the_mean_of_both_and_so_not_that_of_one(launch, folder):
    # The number drawn is the gradient in each process, and one step at rate 1 subtracts their mean.
    first, second = (last_step(folder, "by-hand", rank) for rank in (0, 1))
    one, other = first["losses"]["drawn"], second["losses"]["drawn"]
    assert first["weights"]["both"].item() == pytest.approx(1 - (one + other) / 2)
    assert first["weights"]["both"].item() != pytest.approx(1 - one)
    assert first["weights"]["only_second"].item() == 0.5
    assert first["weights"]["neither"].item() == 1


def test_false_alarms_are_found_once_and_shared(launch, folder):
    first, second = (last_step(folder, "canopy", rank) for rank in (0, 1))
    assert first["false_alarms"] == second["false_alarms"] != []


def test_only_the_first_process_talks(launch):
    assert launch.stdout.count("Training rdm on 2 x ") == 1
    assert "[rank" not in launch.stderr


def test_an_error_in_one_ends_all_with_one_line_and_the_command_carries_on(launch, folder):
    assert launch.returncode
    (line,) = [line for line in launch.stderr.splitlines() if line.startswith("Error:")]
    assert "process 2 of 2" in line
    assert "worn out" in line
    options = ["--steps=6", "--device=cpu", "--set=crop=64", "--set=batch_size=2"]
    again = torchrun("-m", "leafgauge", "train", folder / "leaves", "-o", folder / "broken", *options)
    assert again.returncode == 0, again.stderr
    assert again.stdout.count("Resuming from step") == again.stdout.count("The model is in") == 1
    assert leafgauge.load_model(folder / "broken").config.training_steps == 6
    assert not (folder / "broken" / ".leafgauge-scratch").exists()


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
@pytest.mark.parametrize("call", ["train", "pretrain"])
def test_a_missing_gpu_is_named(folder, call):
    with pytest.raises(LeafgaugeError, match="needs an NVIDIA GPU"):
        getattr(leafgauge, call)(folder / "leaves", folder / "none", device="cuda")
