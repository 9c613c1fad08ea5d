"""Keeping other web sites in the same browser, and the computer's other users, away from the server."""

import re
from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_JSON_BYTES = 2_000_000

# Any port, so that the page also works through an SSH tunnel.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_NO_SECRET = "leafgauge was started again, so this tab can save nothing. Go on in the tab that it opened."
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # The address holds the secret.
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # The next server on this port may show another run.
}


class Guard:
    def __init__(self, app: ASGIApp, secret: str) -> None:
        self._app, self._secret = app, secret

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        return await (_refusal(scope, self._secret) or self._app)(scope, receive, send_with_headers)


def _refusal(scope: Scope, secret: str) -> Response | None:
    headers = Headers(scope=scope)
    host, path = headers.get("host", ""), scope["path"]
    is_foreign = (
        not _LOOPBACK.fullmatch(host)
        or headers.get("origin", f"http://{host}") != f"http://{host}"
        # A link from elsewhere may open a page, but no other site may load anything from it.
        or (not path.endswith("/") and headers.get("sec-fetch-site") in ("cross-site", "same-site"))
    )
    if is_foreign:
        return JSONResponse({"message": "This server answers only its own page on this computer."}, 403)
    first_part = path.removeprefix("/").partition("/")[0]
    is_public = path == "/" or first_part == "static"
    if not (is_public or compare_digest(first_part.encode(), secret.encode())):
        return JSONResponse({"message": _NO_SECRET}, 403)
    is_unbounded = "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_JSON_BYTES
    if scope["method"] == "POST" and is_unbounded:  # Photos come by PUT, with a limit of their own.
        return JSONResponse({"message": f"A request may hold up to {MAX_JSON_BYTES:,} bytes."}, 413)
    return None
