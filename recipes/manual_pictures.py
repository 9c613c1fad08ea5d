"""Makes the manual's pictures, by running leafgauge on leaves that it draws.

python recipes/manual_pictures.py

It needs the `test` extra and Chromium.
"""

import io
import re
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import cv2
import numpy as np
import pypdfium2
from matplotlib.figure import Figure
from PIL import Image
from playwright.sync_api import expect

import leafgauge
from leafgauge.photos.drawn import draw_leaf, draw_sheet

REPOSITORY = Path(__file__).resolve().parents[1]
sys.path.append(str(REPOSITORY / "tests"))
from review_browser import drag, launched_browser, serving, wait_for_photo  # noqa: E402

DOCS = REPOSITORY / "docs"
WIDTH_PX = 1100
PATIENCE_MS = 90_000


def save(name, picture):
    picture.convert("RGB").save(DOCS / "pictures" / f"{name}.webp", quality=86, method=6)


def save_figure(name, figure):
    file = io.BytesIO()
    figure.savefig(file, dpi=100, bbox_inches="tight")
    save(name, Image.open(file))


def save_screen(name, page, height=700, from_element=None):
    page.set_viewport_size({"width": WIDTH_PX, "height": height})
    if from_element:
        page.locator(from_element).first.evaluate("element => element.scrollIntoView()")
    page.mouse.move(0, 0)
    page.wait_for_timeout(3000)  # The pictures load, and the page's notices fade.
    save(name, Image.open(io.BytesIO(page.screenshot())))


def show(axes, picture):
    axes.imshow(picture)
    axes.axis("off")


def show_table(axes, table):
    cells = axes.table(table.astype(str).to_numpy(), colLabels=table.columns, loc="center", cellLoc="center")
    cells.auto_set_font_size(False)
    cells.auto_set_column_width(range(table.shape[1]))
    cells.scale(1, 1.8)
    for cell in cells.get_celld().values():
        cell.set(edgecolor="lightgrey", fontsize=11)
    axes.axis("off")


def result_picture(page):
    blights = ["early_blight", None, "late_blight", "late_blight", "early_blight", "early_blight"]
    photo, _ = draw_sheet(np.random.default_rng(3), blights, size=240)
    Image.fromarray(photo).save("six leaves.jpg", quality=95)
    results = leafgauge.measure("six leaves.jpg", "tomato", out="tomato")
    figure = Figure(figsize=(11.6, 4.9), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(7, 4))
    show(left, results.overlay(0))
    leaves = results.to_pandas("leaves")[["leaf", "severity_pct", "disease", "grade"]]
    show_table(right, leaves.round(1).fillna(""))
    save_figure("result", figure)
    with serving("tomato") as (_, address):
        page.goto(f"{address}#/photo/six leaves.jpg")
        wait_for_photo(page, "six leaves.jpg")
        save_screen("review", page)


def marker_picture():
    """Lay leaves on the real sheet, and tilt it as a phone in the hand would."""
    with pypdfium2.PdfDocument(leafgauge.write_marker_sheet("sheet.pdf")) as pdf:
        sheet = np.array(pdf[0].render(scale=2.5).to_pil().convert("RGB"))
    blights = ["early_blight", "late_blight", None, "early_blight"]
    leaves, truth = draw_sheet(np.random.default_rng(5), blights, columns=2, size=540)
    height, width = sheet.shape[:2]
    top, left = (height - len(leaves)) // 2, (width - len(leaves)) // 2
    sheet = (sheet * 0.92).astype(np.uint8)
    sheet[top : top + len(leaves), left : left + len(leaves)][truth > 0] = leaves[truth > 0]
    corners = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    tilt = cv2.getPerspectiveTransform(
        corners, np.float32([[210, 90], [1430, 130], [1560, 1930], [50, 1890]])
    )
    results = leafgauge.measure(
        cv2.warpPerspective(sheet, tilt, (1600, 2000), borderValue=(120, 116, 112)), marker=True
    )
    figure = Figure(figsize=(8.5, 5.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    show(left, results.overlay(0))
    areas = results.to_pandas("leaves")[["leaf", "leaf_mm2", "lesion_mm2"]]
    show_table(right, areas.round().astype(int))
    save_figure("marker", figure)


def dab_places(photo, truth, rng):
    """Return four (x, y) places for each class, where a person would be sure of it."""
    lightness, _, yellowness = cv2.split(cv2.cvtColor(photo, cv2.COLOR_RGB2Lab))
    is_yellow = (truth > 0) & (yellowness > np.quantile(yellowness[truth > 0], 0.93))
    areas = {
        "leaf": ((truth == 1) & ~is_yellow, 21),
        "chlorosis": (is_yellow, 5),
        "necrosis": ((truth > 1) & (lightness < 95), 5),
    }
    return {
        name: rng.choice(np.argwhere(cv2.erode(area.view(np.uint8), np.ones((side, side)))), 4)[:, ::-1]
        for name, (area, side) in areas.items()
    }


def teach_picture(page):
    rng = np.random.default_rng(4)
    drawings = [draw_leaf(rng, size=512, disease="early_blight", lesions=6) for _ in range(7)]
    Path("leaves").mkdir()
    for number, (photo, _) in enumerate(drawings, 1):
        Image.fromarray(photo).save(f"leaves/leaf-{number}.png")
    leafgauge.measure("leaves", out="blight")
    with serving("blight") as (_, address):
        page.set_viewport_size({"width": WIDTH_PX, "height": 760})
        page.goto(f"{address}#/photo/leaf-1.png")
        wait_for_photo(page, "leaf-1.png")
        page.get_by_role("link", name="Teach the model").click()
        expect(page.locator("#teach-step")).to_contain_text("Stroke a few lesions")
        page.locator("#size").fill("7")
        for name, places in dab_places(*drawings[0], rng).items():
            if name == "leaf":
                page.locator("#classes").get_by_text("Healthy leaf").click()
            else:
                page.click("#add-class")
                page.keyboard.type(f"{name}\n")
                expect(page.locator("#classes [aria-pressed=true]")).to_contain_text(name.capitalize())
            for place in places.tolist():
                with page.expect_response(re.compile("teach/edit")):
                    drag(page, place)
        page.wait_for_timeout(15_000)  # The strip of other photos follows the strokes.
        save_screen("teach", page, 760)


def trial_pictures(page):
    """These show the example of docs/trial.md, whose first script draws the trial."""
    exec(re.search(r"```python\n(.*?)```", (DOCS / "trial.md").read_text("utf-8"), re.DOTALL)[1], {})
    rated = leafgauge.measure("photos", "tomato", out="trial 2026").to_pandas("photos")
    # The made-up rater is noisy, and scores a little high.
    error = np.random.default_rng(0).normal(1.1, 0.15, len(rated))
    rated["severity_pct"] = (rated["severity_pct"] * error).clip(upper=100)
    rated[["photo", "severity_pct"]].round().to_csv("rater.csv", index=False)
    page.goto(Path("trial 2026/report.html").resolve().as_uri())
    save_screen("report", page, 760)
    with serving("trial 2026") as (_, address):
        page.goto(f"{address}#/measure")
        save_screen("measure", page, 720, "#start section:has(#models)")
        page.goto(f"{address}#/")
        save_screen("gallery", page, 515)
        for part, route, table, height in (
            ("trial", "trial", "fieldbook.csv", 1145),
            ("agreement", "trial/agreement", "rater.csv", 1150),
        ):
            page.goto(f"{address}#/{route}")
            page.set_input_files(f"section[data-part={part}] [type=file]", table)
            expect(page.locator(f"section[data-part={part}] figure").first).to_be_visible()
            save_screen(part, page, height)
    leafgauge.diagrams("trial 2026", out="diagrams")
    diagrams = Image.open("diagrams/diagrams.png")
    diagrams.thumbnail((760, 760), Image.Resampling.LANCZOS)
    save("diagrams", diagrams)


def main():
    expect.set_options(timeout=PATIENCE_MS)
    with tempfile.TemporaryDirectory() as work, chdir(work), launched_browser() as browser:
        page = browser.new_page(viewport={"width": WIDTH_PX, "height": 700})
        page.set_default_timeout(PATIENCE_MS)
        result_picture(page)
        marker_picture()
        trial_pictures(page)
        teach_picture(page)


if __name__ == "__main__":
    main()
