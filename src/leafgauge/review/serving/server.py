"""Running the review page on this computer's loopback address."""

import errno
import os
import re
import secrets
import signal
import socket
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from leafgauge.core.errors import LeafgaugeError
from leafgauge.review.project.projects import Projects
from leafgauge.review.serving.site import create_site

DEFAULT_PORTS = range(8765, 8785)


def serve(
    out: Path | None = None,
    *,
    port: int | None = None,
    photos: Path | None = None,
    model: str | None = None,
    ready: Callable[[str], None] = print,
) -> None:
    """Serve a project, or else the home page, until interrupted or quit. `ready` is told the address.

    Port 0 is any free one.
    """
    secret = _secret()
    with _listening(port) as listener, closing(Projects()) as projects:
        key = projects.open(out, photos=photos, model=model) if out else None

        def stop() -> None:
            server.should_exit = True

        config = uvicorn.Config(
            create_site(projects, secret, stop=stop),
            log_level="warning",
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=5,
        )
        server = uvicorn.Server(config)
        # uvicorn raises the signal again once it has stopped, and the tables are still to be written then.
        earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            home = f"http://127.0.0.1:{listener.getsockname()[1]}/{secret}/"
            ready(f"{home}{key}/" if key else home)
            server.run([listener])
        signal.signal(signal.SIGTERM, earlier)


def _secret() -> str:
    """New at each start: a tab that is left open sends it to whoever listens on the port next."""
    secret = os.environ.get("LEAFGAUGE_SECRET") or secrets.token_hex(16)
    if not re.fullmatch(r"[A-Za-z0-9_-]{16,}", secret):
        raise LeafgaugeError("LEAFGAUGE_SECRET must be 16 or more letters, digits, - and _.")
    return secret


def _listening(port: int | None) -> socket.socket:
    for candidate in DEFAULT_PORTS if port is None else [port]:
        try:
            listener = socket.create_server(("127.0.0.1", candidate))
        except OSError as error:
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise
        else:
            # Else a small answer waits 40 ms for the browser to acknowledge its headers.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise LeafgaugeError(f"Port {candidate} is already in use, or reserved. Choose another with --port.")
