"""The home page and the Measure page, in Chromium."""

import csv
import webbrowser
from queue import Queue

import pytest
from PIL import Image
from playwright.sync_api import expect
from review_browser import FIREFOX, serving, tab_to

from leafgauge.review.serving.browser import opened_in_browser

PATIENCE_MS = 240_000


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return {row["photo"]: row for row in csv.DictReader(file)}


def test_from_a_folder_to_square_millimetres_by_keyboard_alone(page, home, photos, colour_model):
    keys = page.keyboard

    def press(selector, key="Enter"):
        tab_to(page, selector)
        keys.press(key)

    def type_in(selector, text):
        press(selector, "Control+a")
        keys.type(text)

    def choose(folder):
        expect(page.locator("#folder-holds")).not_to_be_empty()
        type_in("#folder-path", str(folder))
        press("#folder-choose")

    with serving(None) as (_, address):
        page.goto(address)
        press("#measure-folder")
        choose(photos)
        expect(page.locator("#project-name")).to_have_value("photos results")
        keys.press("Enter")
        expect(page.locator("#upload-count")).to_have_text("2 photos ready")
        press("#own-model")
        choose(colour_model)
        expect(page.get_by_role("radio", name="colours")).to_be_checked()
        press("[name=size]", "ArrowDown")
        type_in("[name=dpi]", "300-")
        press("#measure")
        expect(page.locator("#measure-problem")).to_contain_text("resolution is '300-'")
        press("[name=size]:checked", "ArrowDown")
        press("#draw-ruler")
        expect(page.locator("#ruler-sheet")).to_be_visible()
        press("#ruler .end >> nth=1", "ArrowLeft")
        keys.press("ArrowLeft")  # from 102 px to 100
        type_in("#ruler-length", "12,5")
        keys.press("Enter")
        press("[name=codes]", "Space")
        press("[name=scale]", "ArrowDown")
        press("#measure")
        expect(page.locator(".card")).to_have_count(2, timeout=PATIENCE_MS)
        press("#projects")
        expect(page.locator("#recent")).to_contain_text("Model colours")
        press("#recent .project")
        expect(page.locator(".card")).to_have_count(2)
        press("#pages [data-page=start]")
        expect(page.locator("[name=px_per_mm]")).to_have_value("8")
    row = rows(home / "leafgauge projects/photos results/photos.csv")["a.png"]
    assert (float(row["leaf_mm2"]), row["scale_class"], row["flags"]) == (20_000 / 8**2, "3", "no_code")


def test_a_line_is_measured_in_the_photos_own_pixels(page, tmp_path):
    Image.new("RGB", (6000, 3000), "white").save(tmp_path / "large.jpg")
    with serving(tmp_path / "new") as (_, address):
        page.goto(address)
        expect(page.locator("#measure-hint")).to_contain_text("no photos")
        page.set_input_files("#files", tmp_path / "large.jpg")
        expect(page.locator("#upload-count")).to_have_text("1 photo ready")
        page.get_by_label("A ruler in one photo").check()
        page.click("#draw-ruler")
        page.fill("#ruler-length", "10")
        page.select_option("#ruler-unit", label="cm")
        expect(page.locator("#ruler-sheet")).to_be_visible()
        expect(page.locator("#ruler-use")).to_be_disabled()
        box = page.locator("#ruler-sheet").bounding_box()
        page.mouse.move(box["x"] + 0.1 * box["width"], box["y"] + 0.2 * box["height"])
        page.mouse.down()
        page.mouse.move(box["x"] + 0.5 * box["width"], box["y"] + 0.8 * box["height"], steps=3)
        page.mouse.up()
        page.click("#ruler-use")
        assert float(page.input_value("[name=px_per_mm]")) == pytest.approx(30, rel=0.005)


def test_two_tabs_keep_their_projects_apart_and_a_photo_can_be_removed(page, home, photos):
    (photos / "notes.txt").write_text("no photo")
    with serving(None) as (_, address):
        other = page.context.new_page()
        for tab, name in ((page, "first"), (other, "second")):
            tab.goto(address)
            tab.click("#new-project")
            tab.fill("#project-name", name)
            tab.get_by_role("button", name="Create").click()
            expect(tab.locator("#folder")).to_have_text(name)
        page.bring_to_front()
        page.set_input_files("#files", sorted(photos.iterdir()))
        expect(page.locator("#refused-count")).to_have_text("1 file not added")
        expect(page.locator("#upload-count")).to_have_text("2 photos ready")
        page.set_input_files("#files", photos / "a.png")
        expect(page.locator("#toast")).to_have_text("1 photo was in the project already.")
        twin = {"name": "102.png", "mimeType": "image/png", "buffer": (photos / "a.png").read_bytes()}
        page.set_input_files("#files", twin)
        expect(page.locator("#refused")).to_contain_text("102.png is the same photo as a.png.")
        page.get_by_text("List or remove photos").click()
        page.get_by_label("Remove b.png").click()
        page.get_by_role("dialog").get_by_role("button", name="Remove").click()
        expect(page.locator("#upload-count")).to_have_text("1 photo ready")
    projects = home / "leafgauge projects"
    assert list(projects.glob("*/photos/*.png")) == [projects / "first/photos/a.png"]


def test_a_dropped_folder_keeps_its_names_and_a_cleared_scale_stays_cleared(
    page, tmp_path, photos, colour_model
):
    if FIREFOX:
        pytest.skip("only Chromium can be given a drop")
    out = tmp_path / "new"
    (photos / "may").mkdir()
    (photos / "b.png").rename(photos / "may/b.png")

    def drop(path):
        dragged = {"x": 600, "y": 250, "data": {"items": [], "files": [str(path)], "dragOperationsMask": 1}}
        browser = page.context.new_cdp_session(page)
        for step in ("dragEnter", "dragOver", "drop"):
            browser.send("Input.dispatchDragEvent", dragged | {"type": step})

    def measure():
        page.click("#measure")
        expect(page.locator("#gallery")).to_be_visible(timeout=PATIENCE_MS)
        page.click("#pages [data-page=start]")
        return {name: row["scale_source"] for name, row in rows(out / "photos.csv").items()}

    with serving(out, "--model", colour_model) as (_, address):
        page.goto(address)
        expect(page.locator("#upload-limits")).not_to_be_empty()
        drop(photos / "a.png")
        drop(photos)
        expect(page.locator("#upload-count")).to_have_text("2 photos ready")
        page.get_by_label("Scans at a resolution").check()
        page.fill("[name=dpi]", "300")
        assert measure() == {"a.png": "dpi", "photos/may/b.png": "dpi"}
        page.get_by_label("None, or the scanner's own").check()
        assert measure() == {"a.png": "", "photos/may/b.png": ""}
        expect(page.get_by_label("None, or the scanner's own")).to_be_checked()


def test_the_file_that_the_browser_is_given_leads_to_the_page(browser, monkeypatch):
    given = Queue()
    monkeypatch.setattr(webbrowser, "open", given.put)
    with serving(None) as (_, address), opened_in_browser(address), browser.new_context() as context:
        page = context.new_page()
        page.goto(given.get(timeout=30), wait_until="commit")
        expect(page.locator("#no-recent")).to_be_visible()


def test_a_finger_draws_the_rulers_line(browser, out):
    if FIREFOX:
        pytest.skip("only Chromium can be given a touch")
    tablet = {"viewport": {"width": 768, "height": 1024}, "has_touch": True}
    with serving(out) as (_, address), browser.new_context(**tablet) as context:
        page = context.new_page()
        page.goto(f"{address}#/measure")
        expect(page.locator("#upload-count")).to_contain_text("2 measured")
        page.get_by_label("A ruler in one photo").tap()
        page.tap("#draw-ruler")
        page.fill("#ruler-length", "16")
        expect(page.locator("#ruler-sheet")).to_be_visible()
        box, finger = page.locator("#ruler-sheet").bounding_box(), context.new_cdp_session(page)
        for step, share in (("touchStart", 0.25), ("touchMove", 0.5), ("touchMove", 0.75)):
            point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + share * box["height"]}
            finger.send("Input.dispatchTouchEvent", {"type": step, "touchPoints": [point]})
        finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        expect(page.locator("#ruler-result")).to_have_text("128 pixels: 8.000 in a millimetre")
