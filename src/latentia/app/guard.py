"""Every request passes here first: pages, files, uploads and the websocket alike."""

from secrets import compare_digest, token_urlsafe
from typing import get_args

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from latentia.data.limits import MAX_FILE_BYTES
from latentia.messages import Language, say

LOOPBACK = "127.0.0.1"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:;"
    " connect-src 'self' ws://{host}; frame-src 'self'; frame-ancestors 'self';"
    " form-action 'none'; base-uri 'none'"
)
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Lets through what carries the token and comes from the page itself.

    The token begins every path. A cookie would also be sent to every other port of this computer,
    where another user may be listening.
    """

    def __init__(self, app: ASGIApp, port: int) -> None:
        self.app, self.token = app, token_urlsafe(24)
        self.hosts = [f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")]
        self.address = f"http://{self.hosts[0]}/{self.token}/"
        # Other users can read a browser's command line, so the address given to it works once.
        self._ticket: str | None = token_urlsafe(24)
        self.invitation = f"http://{self.hosts[0]}/{self._ticket}/"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host, own = headers.get("host"), f"http://{headers.get('host')}"
        key, slash, path = scope["path"].removeprefix("/").partition("/")

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                sent = MutableHeaders(scope=message)
                sent.update(HEADERS)
                # Beside any policy of the response's own, which can only restrict it further.
                sent.append("Content-Security-Policy", POLICY.format(host=host))
            await send(message)

        if host not in self.hosts or headers.get("origin", own) != own:
            await _refusal(scope, 403, "app-forbidden")(scope, receive, send)
        elif scope["type"] == "http" and self._ticket and _same(key, self._ticket):
            self._ticket = None
            await RedirectResponse(self.address)(scope, receive, send_with_policy)
        elif not _same(key, self.token):
            await _refusal(scope, 403, "app-forbidden")(scope, receive, send)
        elif "transfer-encoding" in headers or _length(headers) > MAX_FILE_BYTES:
            await _refusal(scope, 413, "app-too-large")(scope, receive, send)
        elif scope["type"] == "http" and not slash:
            await RedirectResponse(f"/{self.token}/")(scope, receive, send_with_policy)
        else:
            await self.app({**scope, "path": f"/{path}"}, receive, send_with_policy)


def _same(given: str, secret: str) -> bool:
    return compare_digest(given.encode(), secret.encode())


def _length(headers: Headers) -> int:
    """The server reads no more of a body than this, and a body without a length is refused."""
    return int(headers.get("content-length", 0))


def _refusal(scope: Scope, status: int, code: str) -> ASGIApp:
    if scope["type"] == "websocket":
        return WebSocketClose()
    return PlainTextResponse("\n".join(say(code, lang) for lang in get_args(Language)), status)
