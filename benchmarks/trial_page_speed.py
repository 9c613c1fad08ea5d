"""How soon the trial page shows a trial of 1,000 plots in a real Chromium, which must be within 3 s.

python benchmarks/trial_page_speed.py [--plots 1000] [--dates 3] [--model tomato]

It is timed until the ranking is painted, first on a server that has just started.
"""

import argparse
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import expect
from review_speed import small_photos

import leafgauge

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from review_browser import launched_browser, serving

TARGET_S, REPLICATES = 3, 4
ANSWER = re.compile(r"/api/trial/trial\?")
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def write_trial(work, plots, dates, model):
    """Four complete blocks, with one photo of each plot on each date."""
    rng = np.random.default_rng(0)
    variety = np.concatenate([rng.permutation(plots // REPLICATES) for _ in range(REPLICATES)])
    rows = [f"P{p:04},V{v},{p * REPLICATES // plots},{p // 40},{p % 40}\n" for p, v in enumerate(variety)]
    (work / "fieldbook.csv").write_text("plot,variety,block,row,column\n" + "".join(rows))
    photos = small_photos(work / "photos", len(variety) * dates)
    for place, number in enumerate(rng.permutation(len(variety) * dates)):
        plot, week = divmod(place, dates)
        (photos / f"{number}.jpg").rename(photos / f"P{plot:04}_2026-06-{1 + 7 * week:02}.jpg")
    leafgauge.measure(photos, model, out=work / "results")


def seconds_to_show(page, action):
    started = time.perf_counter()
    with page.expect_response(ANSWER):
        action()
    page.wait_for_function("() => !document.getElementById('trial-working').textContent")
    page.evaluate(PAINTED)
    seconds = time.perf_counter() - started
    expect(page.locator("#trial .report figure")).to_have_count(3)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plots", type=int, default=1000)
    parser.add_argument("--dates", type=int, choices=(2, 3, 4, 5), default=3)
    parser.add_argument("--model", default="tomato")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, launched_browser() as browser:
        work, page = Path(temporary), browser.new_page(viewport={"width": 1366, "height": 768})
        write_trial(work, options.plots, options.dates, options.model)
        with serving(work / "results") as (_, address):
            page.set_default_timeout(120_000)
            with page.expect_response(ANSWER):
                page.goto(f"{address}#/trial")
            table = page.locator("#trial [type=file]").first
            timed = {
                "the field book is chosen": lambda: table.set_input_files(work / "fieldbook.csv"),
                "a choice is changed": lambda: page.locator("[name=block]").first.select_option(""),
                "the page is loaded again": page.reload,
            }
            seconds = {what: seconds_to_show(page, action) for what, action in timed.items()}
    print(f"{options.plots:,} plots on {options.dates} dates (target {TARGET_S} s):")
    for what, taken in seconds.items():
        print(f"  after {what}: {taken:.2f} s")
    sys.exit(max(seconds.values()) > TARGET_S)


if __name__ == "__main__":
    main()
