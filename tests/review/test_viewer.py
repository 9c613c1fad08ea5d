"""The viewer in a real Chromium: two windows, touch, keys, and small screens."""

import json
import shutil
from urllib.parse import urlparse

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from review_browser import FIREFOX, drag, on_screen, serving, wait_for_photo

import leafgauge
from leafgauge.results.corrections import Corrections
from leafgauge.results.stored import StoredRun


def open_photo(page, address, name="a.png"):
    page.goto(f"{address}#/photo/{name}")
    wait_for_photo(page, name)


def reviews(out):
    return {name: state.review for name, state in Corrections(out).states().items()}


@pytest.mark.parametrize("is_told_meanwhile", [False, True])
def test_a_stroke_that_another_window_overtakes_is_refused_whole(page, out, is_told_meanwhile):
    with serving(out) as (_, address):
        other = page.context.new_page()
        for tab, key in ((other, "3"), (page, "1")):
            open_photo(tab, address)
            tab.keyboard.press(key)
        start, middle, end = on_screen(page, (60, 150), (120, 150), (180, 150))
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*middle, steps=3)
        drag(other, (60, 150), (180, 150))
        expect(other.locator("#saved")).to_have_text("All changes saved")
        if is_told_meanwhile:
            page.evaluate("dispatchEvent(new Event('focus'))")
            expect(page.locator("#photo-review")).to_have_text("Corrected")
        page.wait_for_timeout(400)
        page.mouse.move(*end, steps=3)
        page.mouse.up()
        expect(page.locator("#toast")).to_contain_text("changed elsewhere")
        expect(page.locator("#saved")).to_have_text("Last change not saved")
        page.keyboard.press("Control+z")  # nor may this take back the other window's stroke
        expect(page.locator("#toast")).to_contain_text("never saved")
    assert (StoredRun(out).masks("a.png").class_map[150, 60:180] == 3).all()


def test_undo_goes_back_to_the_verdict_that_turned_the_page(page, out):
    with serving(out) as (_, address):
        open_photo(page, address, "b.png")
        page.keyboard.press("3")
        drag(page, (60, 150), (180, 150))
        expect(page.locator("#saved")).to_have_text("All changes saved")
        page.keyboard.press("ArrowLeft")
        wait_for_photo(page, "a.png")
        page.evaluate("""() => {
            window.reviews = [];
            const isReview = ({ name }) => name.includes("api/review");
            const note = (list) => reviews.push(...list.getEntries().filter(isReview));
            new PerformanceObserver(note).observe({ type: "resource" });
        }""")
        for waits in (True, False):
            page.keyboard.press("x")
            if waits:
                wait_for_photo(page, "b.png")
            page.keyboard.press("Control+z")
            page.wait_for_function("count => window.reviews.length === count", arg=2 if waits else 4)
            wait_for_photo(page, "a.png")
            expect(page.locator("#photo-review")).to_have_text("To review")
            assert reviews(out) == {"b.png": "corrected"}

        page.keyboard.press("ArrowRight")
        wait_for_photo(page, "b.png")
        page.keyboard.press("x")  # the last photo leads to the gallery
        expect(page.locator(".card .badge")).to_have_text(["Excluded"])
        page.keyboard.press("Control+z")
        expect(page.locator("#photo-review")).to_have_text("Corrected")
    assert (StoredRun(out).masks("b.png").class_map[150, 60:180] == 3).all()


@pytest.mark.parametrize("place", ["#/trial", "#/photo/b.png"])
def test_a_slow_verdict_does_not_pull_the_user_back_from_elsewhere(page, out, photos, colour_model, place):
    Image.open(photos / "b.png").rotate(90).save(photos / "a2.png")
    leafgauge.measure(photos, colour_model, out=out, workers=1)
    with serving(out) as (_, address):
        open_photo(page, address)
        # The user leaves at the last moment before the answer is read.
        page.evaluate(
            """(place) => {
                const { json } = Response.prototype;
                Response.prototype.json = async function () {
                    const answer = await json.call(this);
                    if (this.url.includes("api/review")) location.hash = place;
                    return answer;
                };
            }""",
            place,
        )
        page.keyboard.press("x")
        expect(page.locator("#trial:not([hidden]), #stage[data-shown='b.png']")).to_be_visible()
        assert (page.url, reviews(out)) == (address + place, {"a.png": "excluded"})


@pytest.mark.parametrize("name", ["broken.png", "b.png"])
def test_a_photo_that_is_unreadable_or_missing_can_be_excluded(page, out, photos, colour_model, name):
    (photos / "broken.png").write_bytes(b"no picture")
    leafgauge.measure(photos, colour_model, out=out, workers=1)
    (photos / "b.png").unlink()
    with serving(out) as (_, address):
        page.goto(f"{address}#/photo/{name}")
        expect(page.locator("#stage-message")).to_contain_text(name)
        expect(page.locator("#accept")).to_be_disabled()
        for key, button in (("x", "IncludeX"), ("Control+z", "ExcludeX"), ("x", "IncludeX")):
            page.keyboard.press(key)
            expect(page.locator("#exclude")).to_have_text(button)
        page.reload()
        expect(page.locator("#photo-review")).to_have_text("Excluded")
    assert {row.photo: row.review for row in StoredRun(out).photos() if row.review} == {name: "excluded"}


def test_a_request_that_a_reload_cuts_short_is_not_taken_for_a_stopped_server(page, out):
    with serving(out) as (_, address):
        open_photo(page, address)
        outcome = page.evaluate("""async () => {
            const { get } = await import("/static/js/api.js");
            window.fetch = () => Promise.reject(new TypeError("cut short"));
            const soon = () => new Promise((done) => setTimeout(done, 0, "silent"));
            const ask = () => Promise.race([get("status").catch(() => "stopped"), soon()]);
            const before = await ask();
            dispatchEvent(new Event("beforeunload"));
            return [before, await ask()];
        }""")
        assert outcome == ["stopped", "silent"]


def test_the_rating_class_is_shown_and_follows_a_stroke(page, out, photos, colour_model):
    leafgauge.measure(photos, colour_model, out=out, workers=1, scale="5,15,50")
    with serving(out) as (_, address):
        open_photo(page, address)
        expect(page.locator("#areas")).to_have_text("Rating class 2")
        page.keyboard.press("r")
        drag(page, (80, 100))
        expect(page.locator("#areas")).to_have_text("Rating class 0")


def test_undo_after_a_restart_tells_the_truth_about_the_lost_stroke(page, out):
    with serving(out) as (server, address):
        open_photo(page, address)
        page.keyboard.press("3")
        drag(page, (60, 150))
        expect(page.locator("#saved")).to_have_text("All changes saved")
        server.kill()
        server.wait()
        drag(page, (100, 150))
        expect(page.locator("#saved")).to_have_text("Last change not saved")
    with serving(out, port=urlparse(address).port):
        expect(page.locator("#banner")).to_be_hidden()
        for message in ("never saved", "nothing to undo since leafgauge was started"):
            page.get_by_label("Undo").click()
            expect(page.locator("#toast")).to_contain_text(message)
            expect(page.locator("#saved")).to_have_text("Last change not saved")


@pytest.mark.skipif(bool(FIREFOX), reason="only Chromium can be sent two fingers")
def test_on_a_tablet_a_late_pinch_zooms_and_a_slow_stroke_stays_straight(browser, out):
    with (
        serving(out) as (_, address),
        browser.new_context(viewport={"width": 768, "height": 1024}, has_touch=True) as context,
    ):
        page = context.new_page()
        fingers = context.new_cdp_session(page)

        def touch(kind, *points):
            places = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(points)]
            fingers.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": places})

        open_photo(page, address)
        page.tap("#class-3")
        near, far = on_screen(page, (100, 150), (140, 150)), on_screen(page, (80, 150), (160, 150))
        touch("Start", near[0])
        page.wait_for_timeout(400)
        touch("Move", (near[0][0] + 1, near[0][1]))
        touch("Start", *near)
        for points in np.linspace(near, far, 6).tolist():
            touch("Move", *points)
        touch("End")
        page.wait_for_timeout(400)
        start, end = on_screen(page, (100, 150), (140, 150))
        assert end[0] - start[0] == pytest.approx(2 * (near[1][0] - near[0][0]), rel=0.1)
        assert reviews(out) == {}

        touch("Start", start)
        page.evaluate("""() => {
            document.getElementById("notes").innerText = "A note\\n".repeat(30);
            document.getElementById("viewer").before("A bar, as when work starts");
        }""")
        page.wait_for_timeout(400)
        touch("Move", end)
        touch("End")
        expect(page.locator("#saved")).to_have_text("All changes saved")
    rows, columns = np.nonzero(StoredRun(out).masks("a.png").class_map == 3)
    assert rows[columns < 110].mean() == pytest.approx(149.5, abs=0.6)
    assert rows[columns > 130].mean() == pytest.approx(149.5, abs=0.6)


def test_the_keyboard_alone_paints_and_works_the_controls(page, out):
    with serving(out) as (_, address):
        open_photo(page, address)
        for key in ("3", "k", "Enter", "Shift+ArrowRight", "Shift+ArrowRight", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#saved")).to_have_text("All changes saved")
        painted = page.locator("#percent").inner_text()
        for key in ("Enter", "Shift+ArrowDown", "Escape", "s", "Enter", "Shift+ArrowUp", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#toast")).to_contain_text("right across")  # the split stopped short
        expect(page.locator("#percent")).to_have_text(painted)

        page.focus("#size")
        page.keyboard.press("ArrowRight")
        expect(page.locator("#size")).to_have_value("25")
        page.keyboard.press("Tab")
        page.keyboard.press("Space")
        expect(page.locator("#inside")).not_to_be_checked()
        expect(page.locator("#photo-name")).to_have_text("a.png")
        (left, _), (right, _) = on_screen(page, (0, 0), (256, 0))
    masks, zoom = StoredRun(out).masks("a.png"), (right - left) / 256
    assert np.count_nonzero(masks.class_map == 3) == pytest.approx(
        (80 * 24 + np.pi * 12**2) / zoom**2, rel=0.06
    )
    assert len(masks.leaves()) == 1


def test_notes_and_areas_follow_an_edit_and_a_reload_keeps_the_place(page, tmp_path, photos, colour_model):
    pixels = np.array(Image.open(photos / "a.png"))
    pixels[205:256, 40:200] = pixels[70, 50]  # a second leaf, which the photo's edge cuts
    Image.fromarray(pixels).save(photos / "a.png")
    (photos / "c.png").write_bytes(b"not a photo")
    leafgauge.measure(photos, colour_model, out=tmp_path / "out", px_per_mm=10, workers=1)
    with serving(tmp_path / "out") as (_, address):
        page.goto(address)
        expect(page.locator("#reviewed-count")).to_have_text("0 of 2 reviewed")
        page.select_option("[name=order]", "name")
        page.select_option("[name=review]", "none")
        expect(page.locator(".caption .area")).to_have_text(["Lesions 20 mm²", "Lesions 4 mm²"])
        page.click("#review-first")
        wait_for_photo(page, "a.png")
        expect(page.locator("#notes")).to_contain_text("runs out of the photo")
        expect(page.locator("#leaves tr").first).to_have_text("Leaf 120 of 200 mm²10.0 %")
        page.keyboard.press("d")
        drag(page, (100, 230))
        expect(page.locator("#areas span")).to_have_text(["Lesions 20 mm²", "Leaf 200 mm²"])
        expect(page.locator("#notes")).not_to_contain_text("runs out of the photo")
        drag(page, (100, 150))
        expect(page.locator("#diagnosis")).to_have_text("No leaf left")
        expect(page.locator("#notes")).to_have_text("No leaf was left on review.")
        page.reload()
        expect(page.locator("#position")).to_have_text("1 of 2")
    assert StoredRun(tmp_path / "out").photos()[0].message == "No leaf was left on review."


def test_a_disease_that_another_model_named_is_unchecked_until_accepted(page, tmp_path, photos, colour_model):
    out, other = tmp_path / "out", shutil.copytree(colour_model, tmp_path / "other")
    config = json.loads((other / "config.json").read_text())
    config["classes"] |= {"2": "lesion", "3": "spot"}
    (other / "config.json").write_text(json.dumps(config))
    leafgauge.measure(photos, other, out=out, workers=1)
    run = StoredRun(out)
    Corrections(out).save(
        "a.png", run.masks("a.png").class_map, run.classes, run.source("a.png").read(), "accepted"
    )
    leafgauge.measure(photos, colour_model, out=out, overwrite=True, workers=1)
    assert "disease_unchecked" in StoredRun(out).photos()[0].flags
    with serving(out) as (_, address):
        open_photo(page, address)
        expect(page.locator("#diagnosis")).to_have_text("Early blight, severe (name unchecked)")
        page.keyboard.press("a")
        wait_for_photo(page, "b.png")
    row = StoredRun(out).photos()[0]
    assert (row.review, row.disease, "disease_unchecked" in row.flags) == ("accepted", "early_blight", False)


MISPLACED_CONTROLS = """() => {
    const controls = [...document.querySelectorAll("#viewer :is(button, input, #percent)")];
    return controls.filter((control) => control.checkVisibility()).filter((control) => {
        const { left, right, top, bottom } = control.getBoundingClientRect();
        const places = [left + 4, right - 4].map((x) => document.elementFromPoint(x, (top + bottom) / 2));
        return !places.every((found) => control.contains(found));
    }).map((control) => control.id);
}"""


def test_every_control_is_in_reach_on_a_laptop_a_tablet_and_a_phone(page, out):
    with serving(out) as (_, address):
        open_photo(page, address)
        page.evaluate("document.getElementById('notes').innerText = 'A note\\n'.repeat(30)")
        for width, height in ((1366, 650), (768, 1024), (390, 750)):
            page.set_viewport_size({"width": width, "height": height})
            assert page.evaluate(MISPLACED_CONTROLS) == [], width
            assert page.locator("#stage").bounding_box()["height"] > height / 3
