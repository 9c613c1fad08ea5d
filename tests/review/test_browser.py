import csv
import shutil
from urllib.parse import urlparse

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from review_browser import drag, serving, wait_for_photo
from safetensors.numpy import load_file

import leafgauge
from leafgauge.model_folder.catalog import bundled_models
from leafgauge.model_folder.config import read_config
from leafgauge.photos.drawn import DRAWN_CLASSES, draw_leaf
from leafgauge.results.corrections import Corrections
from leafgauge.results.stored import StoredRun
from leafgauge.review.learning.outcome import read_outcome

PATIENCE_MS = 240_000
MARKUP_NAME = "<img src=x onerror=alert(1)> #&%é.png"


def rows(path):
    with path.open(encoding="utf-8") as file:
        return {row["photo"]: row for row in csv.DictReader(file)}


def test_upload_measure_paint_undo_reload_restart_export(page, tmp_path, photos, colour_model):
    out, percent = tmp_path / "new", page.locator("#percent")
    (photos / "b.png").rename(photos / MARKUP_NAME)
    (photos / "notes.txt").write_text("no photo")
    with serving(out, "--model", colour_model) as (server, address):
        page.goto(address)
        expect(page.get_by_role("radio", name="colours")).to_be_checked()
        page.set_input_files("#files", sorted(photos.iterdir()))
        expect(page.locator("#upload-count")).to_contain_text("2 photos ready")
        expect(page.locator("#upload-problems")).to_contain_text("notes.txt is not a JPEG")
        page.click("#measure")
        page.locator("[name=order]").select_option("most", timeout=PATIENCE_MS)
        expect(page.locator(".caption span")).to_have_text(["a.png", MARKUP_NAME])

        page.click("#review-first")
        wait_for_photo(page, "a.png")
        expect(percent).to_have_text("10.0 %")
        page.keyboard.press("o")
        expect(page.locator(".mask-layer canvas").first).to_be_hidden()
        page.keyboard.press("r")
        drag(page, (80, 100))
        expect(percent).to_have_text("0.0 %")
        page.keyboard.press("Control+z")
        expect(percent).to_have_text("10.0 %")
        page.keyboard.press("s")
        drag(page, (150, 40), (150, 200))
        expect(page.locator(".leaf-number")).to_have_text(["1", "2"])
        page.keyboard.press("m")
        drag(page, (130, 150), (170, 150))
        expect(page.locator(".leaf-number")).to_have_count(0)
        page.keyboard.press("3")  # a class takes up the brush
        drag(page, (20, 150), (220, 150))
        expect(page.locator("#saved")).to_have_text("All changes saved")
        painted = percent.inner_text()
        page.reload()
        expect(percent).to_have_text(painted)
        page.get_by_label("Undo").click()
        expect(percent).to_have_text("10.0 %")
        page.get_by_label("Redo").click()
        expect(percent).to_have_text(painted)
        server.kill()
        expect(page.locator("#banner")).to_contain_text("The server has stopped")

    with serving(out, port=urlparse(address).port) as (server, _):
        page.reload()
        wait_for_photo(page, "a.png")
        expect(percent).to_have_text(painted)
        page.keyboard.press("a")
        wait_for_photo(page, MARKUP_NAME)
        page.keyboard.press("x")
        expect(page.locator(".card .badge")).to_have_text(["Corrected", "Excluded"])
        page.locator("[name=review]").select_option("excluded")
        expect(page.locator(".caption span")).to_have_text([MARKUP_NAME])
        page.click("#downloads summary")
        with page.expect_download() as download:
            page.get_by_text("A row for each photo").click()
        table = rows(download.value.path())
    assert server.returncode == 0

    stroke = np.argwhere(StoredRun(out).masks("a.png").class_map == 3)
    assert stroke.mean(axis=0) == pytest.approx([150, 119.5], abs=1)
    assert float(table["a.png"]["severity_pct"]) == pytest.approx(10 + len(stroke) / 200)
    assert painted == f"{10 + len(stroke) / 200:.1f} %"
    assert (table["a.png"]["review"], table[MARKUP_NAME]["review"]) == ("corrected", "excluded")


def test_no_stroke_is_lost_to_a_slow_server_a_turn_of_the_page_or_a_second_tab(page, out):
    with serving(out) as (_, address):
        other, held = page.context.new_page(), []
        for tab in (other, page):
            tab.goto(f"{address}#/photo/a.png")
            wait_for_photo(tab, "a.png")
            tab.keyboard.press("3")
        page.route("**/api/edit*", lambda route: held.append(route), times=1)
        drag(page, (60, 140))
        page.evaluate("location.hash = '#/photo/b.png'")
        drag(page, (100, 140))  # while the first is still being saved
        while not held:
            page.wait_for_timeout(20)
        held[0].continue_()
        wait_for_photo(page, "b.png")

        drag(other, (140, 140))
        expect(other.locator("#toast")).to_contain_text("changed elsewhere")
        expect(other.locator("#photo-review")).to_have_text("Corrected")

        drag(page, (60, 160))
        page.mouse.down()
        page.mouse.move(700, page.viewport_size["height"] * 0.64)
        page.evaluate("location.hash = '#/photo/a.png'")  # with the button still down
        wait_for_photo(page, "a.png")
        page.mouse.up()
    run = StoredRun(out)
    assert run.masks("a.png").class_map[140, [60, 100, 140]].tolist() == [3, 3, 1]
    assert (run.masks("b.png").class_map[150:, 120:] > 1).any()


def test_retrain_on_five_photos_and_measure_the_rest_again(page, tmp_path):
    photos, out, rng = tmp_path / "photos", tmp_path / "out", np.random.default_rng(0)
    photos.mkdir()
    drawn = {f"{number}.png": draw_leaf(rng, size=160, disease="early_blight") for number in range(6)}
    for name, (pixels, _) in drawn.items():
        Image.fromarray(pixels).save(photos / name)
    start = shutil.copytree(bundled_models()["potato"], tmp_path / "mine")
    config = read_config(start).model_copy(update={"caveat": 'Its "masks" are model-labelled.'})
    (start / "config.json").write_text(config.model_dump_json())
    leafgauge.measure(photos, start, out=out, workers=1)
    for name, (pixels, truth) in list(drawn.items())[:5]:
        Corrections(out).save(name, truth, DRAWN_CLASSES, pixels)

    with serving(out) as (_, address):
        page.goto(f"{address}#/improve")
        page.click("#train")
        page.click("#job-cancel")
        expect(page.locator("#toast")).to_have_text("Cancelled.")
        page.locator("#minutes option:checked").evaluate("option => option.value = 0.05")
        page.click("#train")
        expect(page.locator("#outcome, #banner").filter(visible=True)).to_be_visible(timeout=PATIENCE_MS)
        expect(page.locator("#banner")).to_be_empty()
        expect(page.locator("#outcome-basis")).to_contain_text("improved-1 against mine, on 1 reviewed photo")
        expect(page.locator("#outcome-scores")).to_contain_text("Lesion overlap")
        page.click("#remeasure")
        expect(page.locator("#folder")).to_contain_text("model improved-1", timeout=PATIENCE_MS)

    model = out / "models" / "improved-1"
    outcome = read_outcome(model)
    assert outcome.verdict == "unclear"
    assert (
        read_config(model).caveat
        == f"{config.caveat} The model was trained further, from 'mine', on 4 reviewed photos."
    )
    assert "trained further" in (out / "report.html").read_text()
    old, new = (load_file(one / "weights.safetensors") for one in (start, model))
    moved = {name for name in old if not np.array_equal(old[name], new[name])}
    assert {".encoder." in name for name in moved if name.startswith("network.")} == {False}
    assert sorted(outcome.kept_out + outcome.seen) == list(drawn)[:5]
    assert [row["review"] for row in rows(out / "photos.csv").values()] == ["corrected"] * 5 + [""]
    run = StoredRun(out)
    assert np.array_equal(run.masks("0.png").class_map, drawn["0.png"][1])
    assert np.array_equal(
        run.masks("5.png").class_map, leafgauge.load_model(model).predict(drawn["5.png"][0]).class_map
    )
