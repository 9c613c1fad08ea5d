import numpy as np
import pytest
from colour_graph import BROWN, GREEN
from PIL import ExifTags, Image
from playwright.sync_api import expect
from review_browser import CHROMIUM, FIREFOX, launched_browser

import leafgauge


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """The user's folder, so that no test reads or changes the real list of recent projects."""
    folder = tmp_path_factory.mktemp("home")
    for name in ("HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(name, str(folder))
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture(scope="module")
def browser():
    if not (CHROMIUM or FIREFOX):
        pytest.skip("there is no chromium: apt install chromium")
    expect.set_options(timeout=30_000)
    with launched_browser() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tab in Chromium. A script error, an alert or a request to another host fails the test."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page, problems = context.new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: problems.append(dialog.message))
        page.on("request", lambda request: "//127.0.0.1:" in request.url or problems.append(request.url))
        yield page
    assert not problems


@pytest.fixture
def photos(tmp_path):
    """Each has a leaf of 160 x 125 px, with a lesion of 10 % in a.png and 2 % in b.png."""
    folder = tmp_path / "photos"
    folder.mkdir()
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {18: "SECRET-DATUM"}
    for name, lesion_width in (("a.png", 50), ("b.png", 10)):
        pixels = np.full((256, 256, 3), 200, np.uint8)
        pixels[60:185, 40:200] = GREEN
        pixels[80:120, 60 : 60 + lesion_width] = BROWN
        Image.fromarray(pixels).save(folder / name, exif=exif.tobytes())
    return folder


@pytest.fixture
def out(tmp_path, photos, colour_model):
    leafgauge.measure(photos, colour_model, out=tmp_path / "out", workers=1)
    return tmp_path / "out"
