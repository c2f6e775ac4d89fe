"""Serve the page to this computer's user alone."""

import os
import socket
import webbrowser
from contextlib import suppress
from threading import Thread

import uvicorn

from latentia.app.guard import LOOPBACK, Guard
from latentia.app.worker import Worker
from latentia.messages import Language, SettingsError, say

LAST_PORT = 65_535


def serve(port: str | None = None, browser: bool = True, lang: Language | None = None) -> None:
    """Print the address, open it, and answer until Ctrl-C. ``lang`` overrules the browser's."""
    with _listener(port) as listener, suppress(KeyboardInterrupt):
        os.environ["SHINY_OTEL_COLLECT"] = "none"
        from latentia.app.page import page_app  # takes seconds, so the port is tried first

        guard = Guard(page_app(lang), listener.getsockname()[1])
        print(say("app-serving", lang or "en", address=guard.address), flush=True)
        if browser:
            # Some browsers do not return until they are closed.
            Thread(target=webbrowser.open, args=[guard.invitation], daemon=True).start()
        config = uvicorn.Config(
            guard,
            lifespan="off",
            log_level="warning",
            proxy_headers=False,
            ws_ping_interval=None,  # a laptop that has slept would miss the ping
            timeout_graceful_shutdown=2,
        )
        try:
            uvicorn.Server(config).run([listener])
        finally:
            # A second Ctrl-C does not wait for the tabs to be closed.
            for worker in list(Worker.living):
                worker.close()
    print(say("app-closed", lang or "en"))


def _listener(port: str | None) -> socket.socket:
    if port is not None and not (port.isdecimal() and int(port) <= LAST_PORT):
        raise SettingsError("app-port-number", value=port, most=LAST_PORT)
    try:
        return socket.create_server((LOOPBACK, int(port or 0)))
    except OSError:
        raise SettingsError("app-port-taken", port=port) from None
