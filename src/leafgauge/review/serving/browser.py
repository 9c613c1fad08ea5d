"""Opening an address in the user's browser, without showing it to the computer's other users."""

import html
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

BROWSER_START_S = 60


@contextmanager
def opened_in_browser(address: str) -> Iterator[None]:
    """Anyone can read a browser's command line, so it is given a private file that leads on to the address.

    The file is in the home folder and not hidden, since Ubuntu's sandboxed browsers can read no other.
    """
    with tempfile.NamedTemporaryFile(
        "w", prefix="open-leafgauge-", suffix=".html", dir=Path.home(), delete=False
    ) as file:
        file.write(f'<!doctype html><meta http-equiv="refresh" content="0;url={html.escape(address)}">')
    page = Path(file.name)
    threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
    removal = threading.Timer(BROWSER_START_S, page.unlink, [True])
    removal.start()
    try:
        yield
    finally:
        removal.cancel()
        page.unlink(missing_ok=True)
