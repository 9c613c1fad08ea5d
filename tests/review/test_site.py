import webbrowser
from contextlib import closing
from pathlib import Path
from queue import Queue
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
from fastapi.testclient import TestClient

from leafgauge.review.browser import opened_in_browser
from leafgauge.review.projects import Projects
from leafgauge.review.site import create_site

SECRET = "a-secret-for-the-tests"


@pytest.fixture
def projects():
    with closing(Projects()) as projects:
        yield projects


def client(projects, **options):
    return TestClient(create_site(projects, SECRET, **options), base_url="http://127.0.0.1:8765")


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


def test_a_project_at_a_fixed_port_needs_no_secret_but_leads_to_no_other(projects, out, tmp_path):
    site, other = client(projects, unguarded=projects.open(out)), projects.open(tmp_path / "other")
    assert site.get("/results/photos.csv").content == (out / "photos.csv").read_bytes()
    assert SECRET not in site.get("/").text + site.get("/api/run").text
    for path in (f"/{other}/api/run", "/api/folder", "/api/projects"):
        assert site.get(path).status_code == 404


def test_the_browsers_command_line_holds_no_secret(monkeypatch):
    given = Queue()
    monkeypatch.setattr(webbrowser, "open", given.put)
    with opened_in_browser(f"http://127.0.0.1:8765/{SECRET}/"):
        address = given.get(timeout=30)
        file = Path(url2pathname(urlparse(address).path))
        assert SECRET not in address and SECRET in file.read_text()
        assert file.stat().st_mode & 0o077 == 0
    assert not file.exists()
