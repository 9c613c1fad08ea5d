"""`leafgauge review`."""

from pathlib import Path
from typing import Annotated

import typer

from leafgauge.cli.terminal import say
from leafgauge.core.errors import LeafgaugeError


def review(
    out: Annotated[
        Path | None,
        typer.Argument(metavar="[OUT]", help="A results folder, or a new one.  [default: the home page]"),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Port on this computer.  [default: 8765, or the next free]"),
    ] = None,
    photos: Annotated[Path | None, typer.Option(help="Where the photos are now, if they have moved.")] = None,
    model: Annotated[
        str | None, typer.Option(help="A model folder to offer on the page, or where the run's model is now.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Measure, check and correct in the browser."""
    import sys
    import time
    from contextlib import ExitStack, suppress

    from leafgauge.review.serving.browser import BROWSER_START_S, opened_in_browser
    from leafgauge.review.serving.running import AlreadyRunning, sole_home
    from leafgauge.review.serving.server import serve

    if out is None and (photos or model):
        raise LeafgaugeError("--photos and --model belong to one results folder. Give that folder too.")
    opens_browser = not no_browser and (out is None or sys.stdout.isatty())  # A launcher has no terminal.
    leave_address = None

    def show(address: str) -> None:
        if opens_browser:
            with suppress(OSError):  # The address is printed too.
                stack.enter_context(opened_in_browser(address))

    def ready(address: str) -> None:
        if leave_address:
            leave_address(address)
        say(f"Open {address} in your browser. Press Ctrl+C to stop.")
        show(address)

    with ExitStack() as stack:
        try:
            if out is None and port is None:
                leave_address = stack.enter_context(sole_home())
        except AlreadyRunning as running:
            say(f"Open {running.address} in your browser. leafgauge is running there already.")
            show(running.address)
            time.sleep(BROWSER_START_S if opens_browser else 0)
        else:
            out, photos = out and out.expanduser(), photos and photos.expanduser()
            serve(out, port=port, photos=photos, model=model, ready=ready)
