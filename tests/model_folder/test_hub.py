"""The real hub client against a mock hub on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from colour_graph import GREEN
from PIL import Image

import leafgauge

NEW, OLD = "a" * 40, "b" * 40
COMMITS = {"main": NEW, "v1": OLD, NEW: NEW, OLD: OLD}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        files, headers = self.server.files, {}
        self.server.asked.append(self.path)
        match self.path.partition("?")[0].split("/")[1:]:
            case ["api", "models", "lab", "rust", "revision", name] if name in COMMITS:
                siblings = [{"rfilename": file} for file in files]
                body = json.dumps({"id": "lab/rust", "sha": COMMITS[name], "siblings": siblings}).encode()
            case ["api", "models", "lab", "rust", "tree", *_]:
                tree = [{"type": "file", "path": f, "size": len(c), "oid": oid(c)} for f, c in files.items()]
                body = json.dumps(tree).encode()
            case ["lab", "rust", "resolve", commit, name]:
                body, headers = files[name], {"X-Repo-Commit": commit, "ETag": f'"{oid(files[name])}"'}
            case _:
                body, headers = b"", {"X-Error-Code": "RepoNotFound"}
        self.send_response(200 if body else 404)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


def oid(content):
    return hashlib.sha1(content).hexdigest()


@pytest.fixture
def hub(colour_model):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {path.name: path.read_bytes() for path in colour_model.iterdir()} | {"run.py": b"1"}
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def measure(hub, tmp_path):
    Image.fromarray(np.full((64, 64, 3), GREEN, np.uint8)).save(tmp_path / "leaf.png")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(tmp_path / "cache"),
        "no_proxy": "127.0.0.1",
    }

    def run(model, out, **more):
        command = [sys.executable, "-m", "leafgauge", "measure", "leaf.png", "--model", model, "-o", out]
        done = subprocess.run(command, cwd=tmp_path, env=environment | more, capture_output=True, text=True)
        return (
            done.stderr if done.returncode else json.loads((tmp_path / out / "run.json").read_text())["model"]
        )

    return run


def test_a_model_is_fetched_recorded_and_then_works_offline(hub, measure, colour_model, tmp_path):
    first = measure("hf:lab/rust", "first")
    assert (first["name"], first["revision"]) == ("hf:lab/rust", NEW)
    assert first["hash"] == leafgauge.load_model(colour_model).hash
    assert not any("run.py" in path for path in hub.asked)
    hub.asked.clear()
    assert measure("hf:lab/rust", "offline", HF_HUB_OFFLINE="1") == first
    assert not hub.asked
    hub.shutdown()
    hub.server_close()
    assert measure("hf:lab/rust", "unplugged") == first
    assert (
        leafgauge.load_model(tmp_path / "cache/hub/models--lab--rust/snapshots" / NEW).hash == first["hash"]
    )


def test_a_revision_can_be_named(measure):
    assert measure("hf:lab/rust@v1", "out")["revision"] == OLD


@pytest.mark.parametrize("model", ["hf:lab/none", "hf:../../up"])
def test_a_wrong_name_gets_one_line(measure, model):
    (line,) = measure(model, "out").splitlines()
    assert line.startswith(f"Error: Could not fetch {model}.")


def test_without_the_hub_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(leafgauge.LeafgaugeError, match=r"hf:lab/rust needs the hub extra.*leafgauge\[hub\]"):
        leafgauge.load_model("hf:lab/rust")
