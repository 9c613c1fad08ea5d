"""The home page and the Measure page, in Chromium."""

import csv

import pytest
from PIL import Image
from playwright.sync_api import expect
from review_browser import serving, tab_to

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
        page.get_by_text("List or remove photos").click()
        page.get_by_label("Remove b.png").click()
        page.get_by_role("dialog").get_by_role("button", name="Remove").click()
        expect(page.locator("#upload-count")).to_have_text("1 photo ready")
    projects = home / "leafgauge projects"
    assert list(projects.glob("*/photos/*.png")) == [projects / "first/photos/a.png"]
