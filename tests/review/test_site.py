import os
import shutil
import socket
import subprocess
import sys
import webbrowser
from contextlib import closing
from pathlib import Path
from queue import Queue
from urllib.parse import quote, urlparse
from urllib.request import url2pathname

import httpx
import pytest
from fastapi.testclient import TestClient
from review_browser import SECRET, serving
from review_client import opened

from leafgauge.review.project.projects import Projects, settings_folder
from leafgauge.review.serving.browser import opened_in_browser
from leafgauge.review.serving.site import create_site


@pytest.fixture
def projects():
    with closing(Projects()) as projects:
        yield projects


def client(projects):
    return TestClient(create_site(projects, SECRET, stop=lambda: None), base_url="http://127.0.0.1:8765")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "leafgauge.test"}, 403),
        ({"Host": "localhost.leafgauge.test:8765"}, 403),
        ({"Origin": "http://leafgauge.test"}, 403),
        ({"Origin": "http://127.0.0.1:9000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_only_its_own_page_is_answered(projects, tmp_path, headers, status):
    site, project = client(projects), f"/{SECRET}/{projects.open(tmp_path / 'new')}"
    assert site.get(f"{project}/api/run", headers=headers).status_code == status
    assert site.post(f"{project}/api/cancel", headers=headers).status_code == status


def test_without_the_secret_there_is_only_a_bare_page(projects, out):
    site, key = client(projects), projects.open(out)
    for start in ("", f"/{key}", f"/{SECRET[:-1]}/{key}", f"/{SECRET}x/{key}", f"/%C3%A9/{key}"):
        for path in ("/api/photos", "/results/photos.csv", "/api/folder"):
            assert site.get(start + path).status_code == 403
    bare = site.get("/")
    assert bare.status_code == 200 and SECRET not in bare.text and key not in bare.text
    assert site.get("/static/..%2Fapp.py").status_code == 404
    page = site.get(f"/{SECRET}/{key}/", headers={"Sec-Fetch-Site": "cross-site"})
    assert (page.status_code, page.headers["Referrer-Policy"]) == (200, "same-origin")
    assert not site.cookies


def test_each_project_has_its_own_address(projects, tmp_path, photos):
    site, first, _ = client(projects), projects.open(tmp_path / "first"), projects.open(tmp_path / "second")
    site.put(f"/{SECRET}/{first}/api/upload?name=a.png", content=(photos / "a.png").read_bytes())
    assert list(tmp_path.glob("*/photos/a.png")) == [tmp_path / "first/photos/a.png"]
    assert "no longer open" in site.get(f"/{SECRET}/0123456789ab/api/run").json()["message"]


def test_a_project_at_a_fixed_port_needs_the_secret_too(out):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with (
        serving(out, port=port) as (_, address),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as site,
    ):
        assert site.get(f"{address}results/photos.csv").content == (out / "photos.csv").read_bytes()
        assert site.get("/results/photos.csv").status_code == 403
        assert "the whole address" in site.get("/").text


def test_the_browsers_command_line_holds_no_secret(monkeypatch):
    given = Queue()
    monkeypatch.setattr(webbrowser, "open", given.put)
    with opened_in_browser(f"http://127.0.0.1:8765/{SECRET}/"):
        address = given.get(timeout=30)
        file = Path(url2pathname(urlparse(address).path))
        assert SECRET not in address and SECRET in file.read_text()
        assert file.stat().st_mode & 0o077 == 0
    assert not file.exists()


def test_a_folder_is_measured_where_it_lies_and_stays_among_the_recent_projects(projects, photos, home):
    site, asked = client(projects), {"name": "Müller 2027", "photos": quote(str(photos))}
    key = site.post(f"/{SECRET}/api/projects", json=asked).json()
    assert "exists already" in site.post(f"/{SECRET}/api/projects", json=asked).json()["message"]
    projects.close()
    with closing(Projects()) as later:
        site = client(later)
        (recent,) = site.get(f"/{SECRET}/api/projects").json()["recent"]
        assert recent["path"] == str(home / "leafgauge projects" / "Müller 2027")
        assert site.post(f"/{SECRET}/api/projects/open", json={"folder": recent["id"]}).json() == key
        files = site.get(f"/{SECRET}/{key}/api/files").json()
        assert ([photo["name"] for photo in files["photos"]], files["can_drop"]) == (
            ["a.png", "b.png"],
            False,
        )
        site.post(f"/{SECRET}/api/projects/{key}/forget")
        assert later.recent() == [] and Path(recent["path"]).is_dir()


@pytest.mark.parametrize(
    "asked",
    [
        *(
            {"name": name}
            for name in ("", " ", "..", "../x", "a/b", "a\\b", ".hidden", "x.", "a\0", "a" * 61)
        ),
        {"name": "x", "photos": "/no/such/folder"},
        {"name": "x", "photos": "~"},
        {"name": "x", "inside": "relative"},
    ],
)
def test_a_refused_project_leaves_nothing(projects, home, asked):
    assert client(projects).post(f"/{SECRET}/api/projects", json=asked).status_code == 400
    assert not list(home.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_folder_whose_name_is_no_valid_text_can_be_entered(projects, photos, tmp_path):
    photos.rename(tmp_path / os.fsdecode(b"M\xfcller 100%"))
    site = client(projects)
    (found,) = site.get(f"/{SECRET}/api/folder", params={"folder": quote(f' "{tmp_path}" ')}).json()[
        "folders"
    ]
    assert site.get(f"/{SECRET}/api/folder", params={"folder": found["id"]}).json()["photos"] == 2
    key = site.post(f"/{SECRET}/api/projects", json={"name": "x", "photos": found["id"]}).json()
    assert len(site.get(f"/{SECRET}/{key}/api/files").json()["photos"]) == 2


def test_moved_photos_are_found_on_the_page_and_need_be_found_only_once(projects, out, photos, tmp_path):
    moved, other = photos.rename(tmp_path / "moved"), tmp_path / "other"
    other.mkdir()
    shutil.copy(moved / "a.png", other / "c.png")
    site, key = client(projects), projects.open(out)
    assert site.get(f"/{SECRET}/{key}/api/status").json()["problem"].endswith("on the Measure page.")
    assert (
        "none of this" in site.post(f"/{SECRET}/api/projects/{key}/photos", json={"folder": str(other)}).text
    )
    site.post(f"/{SECRET}/api/projects/{key}/photos", json={"folder": str(moved)})
    assert site.get(f"/{SECRET}/{key}/api/photo?name=a.png").json()["percent"] == 10
    projects.close()
    with opened(out) as page:
        assert page.photo()["percent"] == 10


def test_a_second_start_finds_the_first_and_quit_stops_it():
    command = [sys.executable, "-m", "leafgauge", "review", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as first:
        try:
            address = first.stdout.readline().split()[1]
            assert subprocess.check_output(command, text=True, timeout=60).split()[1] == address
            assert (settings_folder() / "home-address").stat().st_mode & 0o077 == 0
            httpx.post(f"{address}api/quit", trust_env=False, timeout=60)
            assert first.wait(60) == 0
        finally:
            first.kill()
    assert not (settings_folder() / "home-address").exists()


def test_a_folder_of_photos_is_not_taken_for_results(projects, photos):
    answer = client(projects).post(f"/{SECRET}/api/projects/open", json={"folder": str(photos)})
    assert "no results" in answer.json()["message"]
    assert sorted(path.name for path in photos.iterdir()) == ["a.png", "b.png"]
