"""The real command and a real Chromium, for the review page's tests and benchmark."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium")
# The path of a stock Firefox to use instead. Playwright 1.63 can drive Firefox 153, which 1.66 can't.
FIREFOX = os.environ.get("TEST_FIREFOX")
SECRET = "a-secret-for-the-tests"


@contextmanager
def launched_browser():
    with sync_playwright() as playwright:
        if FIREFOX:
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=FIREFOX)
        else:
            yield playwright.chromium.launch(
                executable_path=CHROMIUM, args=["--disable-background-networking"]
            )


@contextmanager
def serving(out, *options, port=0):
    """Yields the server's process and its address, which is the same after a restart on the same port.

    Without `out`, it is the home page's.
    """
    command = [sys.executable, "-m", "leafgauge", "review", *filter(None, [out]), "--no-browser"]
    command += ["--port", port, *options]
    with (
        tempfile.TemporaryDirectory() as settings,
        subprocess.Popen(
            [str(part) for part in command],
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"LEAFGAUGE_SECRET": SECRET, "XDG_CONFIG_HOME": settings},
        ) as server,
    ):
        try:
            yield server, re.search(r"http\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def tab_to(page, selector):
    """Reach a control with the Tab key alone, or fail."""
    target = page.locator(selector).filter(visible=True).first
    # Past the page's end, Firefox's own toolbar would take the keys.
    is_behind = target.evaluate(
        "one => one.compareDocumentPosition(document.activeElement) & Node.DOCUMENT_POSITION_FOLLOWING"
    )
    for _ in range(100):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Shift+Tab" if is_behind else "Tab")
    raise AssertionError(f"The keyboard does not reach {selector}.")


def wait_for_photo(page, name):
    page.wait_for_function("name => document.getElementById('stage').dataset.shown === name", arg=name)


def on_screen(page, *points):
    """Where these points of the photo in the viewer are."""
    return page.evaluate(
        """async (points) => {
            const { map } = await import("/static/js/stage.js");
            const { left, top } = map.getContainer().getBoundingClientRect();
            const inMap = points.map(([x, y]) => map.latLngToContainerPoint([y, x]));
            return inMap.map(({ x, y }) => [x + left, y + top]);
        }""",
        points,
    )


def drag(page, *points):
    """Through these points of the photo in the viewer. One point is a click."""
    first, *others = on_screen(page, *points)
    page.mouse.move(*first)
    page.mouse.down()
    for point in others:
        page.mouse.move(*point, steps=3)
    page.mouse.up()
