"""`leafgauge review`."""

from pathlib import Path
from typing import Annotated

import typer

from leafgauge.cli.terminal import say


def review(
    out: Annotated[
        Path, typer.Argument(metavar="OUT", help="A results folder, or a new folder to start one.")
    ],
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
    """Check and correct results in the browser, and teach the model."""
    import sys
    from contextlib import ExitStack, suppress

    from leafgauge.review.browser import opened_in_browser
    from leafgauge.review.server import serve

    def ready(address: str) -> None:
        say(f"Open {address} in your browser. Press Ctrl+C to stop.")
        if not no_browser and sys.stdout.isatty():
            with suppress(OSError):
                browser.enter_context(opened_in_browser(address))

    with ExitStack() as browser:
        serve(out.expanduser(), port=port, photos=photos and photos.expanduser(), model=model, ready=ready)
