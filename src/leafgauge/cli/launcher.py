"""`leafgauge launcher`."""

from leafgauge.cli.terminal import say


def launcher() -> None:
    """Add an icon that opens leafgauge in the browser, with no terminal."""
    from leafgauge.review.serving.launcher import install_launcher

    for path in install_launcher():
        say(f"Wrote {path}")
    say("Look for leafgauge among your applications. To take it away, delete what was written.")
