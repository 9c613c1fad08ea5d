"""How quickly the review page answers, in a real Chromium.

python benchmarks/review_speed.py [--gallery 10000] [--large 6] [--teach 7] [--uploads 200] [--model tomato]
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import leafgauge
from leafgauge.photos.drawn import draw_leaf, draw_sheet

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from review_browser import drag, launched_browser, serving, wait_for_photo

LOOK_MS = 1500  # spent on a photo before the next is asked for

# Times in the page itself, from the user's event to the change on the screen, or without `wanted` to any.
STOPWATCH = """([event, selector, attribute, wanted]) => {
    const target = document.querySelector(selector);
    const read = () => (attribute ? target.getAttribute(attribute) : target.textContent);
    window.timed = new Promise((done) => addEventListener(event, ({ timeStamp }) => {
        const stop = () => done((performance.now() - timeStamp) / 1000);
        const watch = new MutationObserver(() => (wanted ?? read()) === read() && stop());
        watch.observe(target, attribute ? { attributeFilter: [attribute] } : { childList: true });
    }, { once: true, capture: true }));
}"""
PICTURES_IN_VIEW = """() => {
    const pictures = [...document.querySelectorAll(".card img")];
    const inView = pictures.filter((img) => img.getBoundingClientRect().top < innerHeight);
    return inView.length && inView.every((img) => img.complete);
}"""


def small_photos(folder, count):
    folder.mkdir()
    rng = np.random.default_rng(0)
    leaves = [Image.fromarray(draw_leaf(rng, disease="early_blight")[0]) for _ in range(8)]
    for number in range(count):
        leaf = leaves[number % len(leaves)].copy()
        leaf.paste(tuple(rng.integers(256, size=3).tolist()), (0, 0, 8, 8))  # a twin would be kept once
        leaf.save(folder / f"{number}.jpg")
    return folder


def large_photos(folder, count):
    folder.mkdir()
    rng = np.random.default_rng(0)
    sheet = cv2.resize(draw_sheet(rng, ["early_blight", "late_blight"] * 3, size=500)[0], (6000, 4000))
    for number in range(count):  # with a camera's grain, which slows decoding
        grainy = cv2.add(sheet, rng.integers(0, 12, sheet.shape, np.uint8))
        Image.fromarray(grainy).save(folder / f"{number}.jpg", quality=92)
    return folder


def report(what, seconds, target=None):
    aim = f" (target {target} s)" if target else ""
    print(f"{what}: median {statistics.median(seconds):.3f} s, slowest {max(seconds):.3f} s{aim}")


def gallery(page, work, count, model):
    leafgauge.measure(small_photos(work / "small", count), model, out=work / "gallery")
    with serving(work / "gallery") as (_, address):
        page.request.get(f"{address}api/status")  # until the server is up
        seconds = []
        for _ in range(5):
            page.goto("about:blank")
            page.goto(address, wait_until="commit")
            page.wait_for_function(PICTURES_IN_VIEW)
            seconds.append(page.evaluate("performance.now() / 1000"))
        report(f"Gallery of {count:,}, with the pictures in view", seconds, 1)


def viewer(page, work, count, model):
    leafgauge.measure(large_photos(work / "large", count), model, out=work / "viewer")
    with serving(work / "viewer") as (_, address):
        page.goto(address)
        page.select_option("[name=order]", "name")
        page.click(".card")
        wait_for_photo(page, "0.jpg")
        turns, strokes = [], []
        for number in range(1, count):
            page.wait_for_timeout(LOOK_MS)
            page.evaluate(STOPWATCH, ["keydown", "#stage", "data-shown", f"{number}.jpg"])
            page.keyboard.press("ArrowRight")
            turns.append(page.evaluate("timed"))
        page.wait_for_timeout(LOOK_MS)
        page.keyboard.press("2")
        for y in range(600, 1600, 200):
            page.evaluate(STOPWATCH, ["pointerup", "#saved", None, "All changes saved"])
            drag(page, (500, y), (3000, y + 100), (5500, y))
            strokes.append(page.evaluate("timed"))
            page.wait_for_timeout(500)
        report("Next photo, 24 MP", turns, 0.2)
        report("Stroke saved, 24 MP", strokes, 0.3)


def teaching(page, work, count, model):
    """From lifting the brush until the photo's new mask is drawn, at two sizes."""
    photos = large_photos(work / "to-teach", max(count, 2))
    with Image.open(photos / "0.jpg") as large:
        large.resize((1500, 1000)).save(photos / "small.jpg", quality=92)
    results = leafgauge.measure(photos, model, out=work / "taught")
    with serving(work / "taught") as (_, address):
        for name, size in (("small.jpg", "1.5 MP"), ("0.jpg", "24 MP")):
            page.goto(f"{address}#/photo/{name}/teach")
            wait_for_photo(page, name)
            page.fill("#size", "6")
            class_map, rng, seconds = results.mask(name), np.random.default_rng(0), []
            for class_id in (2, 1) * 5:
                inside = cv2.erode(np.uint8(class_map == class_id), np.ones((len(class_map) // 100,) * 2))
                page.click(f"#class-{class_id}")
                page.evaluate(STOPWATCH, ["pointerup", "#stage", "data-drawn", None])
                drag(page, rng.choice(np.argwhere(inside))[::-1].tolist())
                seconds.append(page.evaluate("timed"))
                page.wait_for_timeout(LOOK_MS)
            report(f"Photo follows a stroke of teaching, {size}", seconds, 0.5)


def upload(page, work, count, model):
    photos = sorted(small_photos(work / "dropped", count).iterdir())
    with serving(work / "new", "--model", model) as (_, address):
        page.goto(address)
        page.wait_for_selector("#models label")
        started = time.perf_counter()
        page.set_input_files("#files", photos)
        page.wait_for_selector("#measure:enabled")
        uploaded = time.perf_counter()
        page.click("#measure")
        page.wait_for_selector(".card")
        measured = time.perf_counter()
    print(f"{count} photos: uploaded in {uploaded - started:.2f} s, measured in {measured - uploaded:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gallery", type=int, default=10_000, help="photos in the gallery; 0 skips it")
    parser.add_argument("--large", type=int, default=6, help="photos of 24 MP, at least 2; 0 skips them")
    parser.add_argument("--teach", type=int, default=7, help="photos of 24 MP to teach on; 0 skips them")
    parser.add_argument("--uploads", type=int, default=200, help="photos to upload; 0 skips them")
    parser.add_argument("--model", default="tomato")
    options = parser.parse_args()
    parts = {
        gallery: options.gallery,
        viewer: options.large,
        teaching: options.teach,
        upload: options.uploads,
    }
    with tempfile.TemporaryDirectory() as work, launched_browser() as browser:
        for part, count in parts.items():
            if count:
                with browser.new_page(viewport={"width": 1366, "height": 768}) as page:
                    page.set_default_timeout(600_000)
                    part(page, Path(work), count, options.model)


if __name__ == "__main__":
    main()
