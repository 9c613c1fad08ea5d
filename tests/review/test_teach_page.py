"""Teaching, the slider and "Spots like this", through the routes and in a real Chromium."""

import json
import shutil

import numpy as np
import pytest
from colour_graph import BROWN, GREEN
from PIL import Image
from playwright.sync_api import expect
from review_browser import drag, serving, wait_for_photo
from review_client import opened

import leafgauge
from leafgauge.results.corrections import Corrections
from leafgauge.results.stored import StoredRun
from leafgauge.teaching.strokes import read_strokes

PATIENCE_MS = 240_000
PALE = (150, 215, 40)  # the colour model takes it for healthy
ON_PALE, ON_BROWN, ON_GREEN = (60, 150), (80, 100), (170, 90)


@pytest.fixture
def photos(tmp_path):
    """Leaves of 20,000 px, each with 10 % of brown lesion, and with 2, 3 or 4 pale spots of 2 %."""
    folder = tmp_path / "photos"
    folder.mkdir()
    for spots, name in enumerate(("a.png", "b.png", "c.png"), 2):
        pixels = np.full((256, 256, 3), 200, np.uint8)
        pixels[60:185, 40:200] = GREEN
        pixels[80:120, 60:110] = BROWN
        for left in range(50, 50 + 35 * spots, 35):
            pixels[140:160, left : left + 20] = PALE
        Image.fromarray(pixels).save(folder / name)
    return folder


def about(percent):
    """A taught model may leave out the outermost pixels of a spot."""
    return pytest.approx(percent, abs=1.6)


def shown(page, name="a.png"):
    return page.get("/api/teach/photo", params={"name": name}).json()


def change(page, path, name="a.png", **asked):
    return page.post(
        f"/api/teach/{path}", json={"name": name, "version": shown(page, name)["version"]} | asked
    )


def dab(page, class_name, point, tool="brush", **asked):
    edit = {"tool": tool, "points": [point], "width": 10}
    return change(page, "edit", class_name=class_name, edit=edit, **asked)


def test_a_few_strokes_teach_all_photos_but_the_reviewed_and_one_click_goes_back(page, out):
    def expect_percent(percent):
        page.wait_for_function(
            "wanted => Math.abs(parseFloat(window['teach-percent'].innerText) - wanted) < 1.6",
            arg=percent,
        )

    def severities():
        return [row.severity_pct for row in StoredRun(out).photos()]

    with serving(out) as (_, address):
        page.goto(f"{address}#/photo/c.png")
        wait_for_photo(page, "c.png")
        page.keyboard.press("a")
        page.click("#pages >> text=Teach")
        expect(page.locator("#which-way")).to_contain_text("Teach with a few strokes")
        page.goto(f"{address}#/photo/a.png")
        wait_for_photo(page, "a.png")
        page.get_by_role("link", name="Teach the model").click()
        expect(page.locator("#teach-step")).to_contain_text("Stroke a few lesions")
        expect(page.locator("#apply")).to_be_disabled()
        for name, point in (("necrosis", ON_BROWN), ("chlorosis", ON_PALE)):
            page.click("#add-class")
            page.keyboard.type(f"{name}\n")
            expect(page.locator("#classes [aria-pressed=true]")).to_contain_text(name.capitalize())
            drag(page, point)
        page.keyboard.press("1")
        drag(page, ON_GREEN, (170, 120))
        expect(page.locator(".strokes polyline")).to_have_count(6)
        expect_percent(14)
        expect(page.locator("#shares td:first-child")).to_have_text(["Necrosis", "Chlorosis"])

        page.reload()
        wait_for_photo(page, "a.png")
        page.keyboard.press("Control+z")
        expect(page.locator(".strokes polyline")).to_have_count(4)
        page.keyboard.press("Control+y")
        expect(page.locator(".strokes polyline")).to_have_count(6)
        page.locator("#strip").get_by_alt_text("b.png").click()
        expect_percent(16)
        previewed = page.locator("#teach-percent").inner_text()
        assert severities() == [10, 10, 10]

        page.click("#apply")
        expect(page.locator("#folder")).to_contain_text("model taught-1", timeout=PATIENCE_MS)
        assert severities() == [about(14), about(16), 10]
        assert f"{severities()[1]:.1f} %" == previewed
        assert StoredRun(out).photos()[1].class_pct == {"necrosis": about(10), "chlorosis": about(6)}
        page.get_by_role("button", name="Back to colours").click()
        expect(page.locator("#folder")).to_contain_text("model colours", timeout=PATIENCE_MS)
    assert severities() == [10, 10, 10]
    assert len(read_strokes(out)) == 3


def test_strokes_are_kept_and_can_be_undone_rubbed_out_and_added_to_later(out):
    with opened(out) as page:
        dab(page, "leaf", ON_GREEN)
        assert dab(page, "Early blight", ON_PALE).json()["percent"] == about(14)
    with opened(out) as page:
        assert page.get("/api/teach").json()["first_photo"] == "a.png"
        assert shown(page, "c.png")["percent"] == about(18)
        assert change(page, "review", action="undo").json()["percent"] == about(10)
        change(page, "review", action="redo")
        dab(page, "early_blight", ON_BROWN, name="b.png")
        assert dab(page, "leaf", (66, 150), "eraser").json()["percent"] == about(10)
        assert "no stroke there" in dab(page, "leaf", ON_PALE, "eraser").json()["message"]
        assert [stroke.class_name for stroke in read_strokes(out)] == ["leaf", "early_blight"]
        change(page, "review", action="reset")
        assert len(change(page, "review", action="undo").json()["strokes"]) == 1
        assert page.table() == [("10.000", "")] * 3


def test_examples_that_cannot_teach_are_explained_and_change_nothing(out):
    with opened(out) as page:
        assert "nothing new to apply" in page.post("/api/teach/apply").json()["message"]
        stale = shown(page)["version"]
        dab(page, "leaf", ON_PALE)
        assert dab(page, "leaf", ON_GREEN, version=stale).status_code == 409
        contradicted = dab(page, "early_blight", (95, 150)).json()
        assert "contradict" in contradicted["notes"][0] and not contradicted["can_apply"]
        assert "contradict" in page.post("/api/teach/apply").json()["message"]
        assert "not taught here" in page.post("/api/teach/back").json()["message"]
        for name in ("=1+1", " ", "ignore"):
            assert "Choose another name" in change(page, "class", class_name=name).json()["message"]
        assert change(page, "class", class_name="Healthy").json()["added_class"] == "leaf"
    assert not (out / "models").exists()


def test_a_canopy_model_is_taught_as_a_share_of_the_plants(tmp_path, photos, colour_model):
    model = shutil.copytree(colour_model, tmp_path / "canopy")
    config = json.loads((model / "config.json").read_text())
    classes = {0: "unlabelled", 1: "rust", 2: "blight"}
    config |= {"kind": "canopy", "classes": classes, "scale": {"photo_px": 256**2}}
    (model / "config.json").write_text(json.dumps(config))
    leafgauge.measure(photos, model, out=tmp_path / "out", workers=1)
    with opened(tmp_path / "out") as page:
        dab(page, "leaf", ON_GREEN)
        dab(page, "background", (20, 20))
        taught = dab(page, "rust", ON_PALE).json()
        assert (taught["percent_before"], taught["percent"]) == (pytest.approx(10), about(14))
        assert page.get("/api/teach/strip").json() == ["b.png", "c.png"]
        assert page.get("/api/teach/thumbnail?name=b.png").headers["content-type"] == "image/jpeg"


def test_a_click_marks_all_spots_like_it_and_the_slider_gives_more_or_less(
    page, tmp_path, photos, colour_model
):
    pixels = np.array(Image.open(photos / "c.png"))
    pixels[80:120, 110:160] = np.linspace(BROWN, GREEN, 50)  # the lesion fades out
    Image.fromarray(pixels).save(photos / "c.png")
    leafgauge.measure(photos, colour_model, out=(out := tmp_path / "out"), workers=1)

    def after(act):
        with page.expect_response(lambda response: response.request.method == "POST") as answer:
            act()
        expect(page.locator("#saved")).not_to_have_text("Saving…")
        return answer.value.json()["percent"]

    with serving(out) as (_, address):
        with page.expect_response("**/prepare*"):
            page.goto(f"{address}#/photo/c.png")
        before, slider = StoredRun(out).photos()[2].severity_pct, page.locator("#amount")
        more, less = after(lambda: slider.press("End")), after(lambda: slider.press("Home"))
        assert less < before < more
        assert after(lambda: slider.fill("0")) == pytest.approx(before)
        assert not Corrections(out).states()
        assert after(lambda: slider.press("End")) == more
        assert after(lambda: page.keyboard.press("Control+z")) == pytest.approx(before)
        expect(slider).to_have_value("0")

        page.keyboard.press("l")
        assert after(lambda: drag(page, ON_PALE)) == about(before + 8)
        drag(page, (180, 170))
        expect(page.locator("#toast")).to_contain_text("no spot there")
