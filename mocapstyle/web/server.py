"""Start the web app."""

import re
import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn

from mocapstyle import Library
from mocapstyle.errors import MocapError, UsageError
from mocapstyle.web.api import create_app
from mocapstyle.web.guard import LOOPBACK


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """Uvicorn passes these on once it has stopped. By default they would end the process with its uploads on disk."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    fatal = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def serve(library: Library, host: str, port: int, token: str | None, announce: Callable[[str], None]) -> None:
    if host not in LOOPBACK and not token:
        raise UsageError(
            f"listening on {host} lets others in, so it needs a secret: add --token or set MOCAPSTYLE_TOKEN"
        )
    if token and not re.fullmatch(r"[\w.~-]{16,}", token, re.ASCII):
        raise UsageError("a token is at least 16 letters, digits, dashes, dots or underscores")
    library.browser.facets("")  # says so if there is no index
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise MocapError(f"cannot listen on {host} port {port}: {error.strerror}; choose another with --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or small replies wait 40 ms for an acknowledgement
    with listener, _exiting_on_signals(), tempfile.TemporaryDirectory(prefix="mocapstyle-") as uploads:
        shown = f"[{host}]" if ":" in host else host
        config = uvicorn.Config(
            create_app(library, Path(uploads), token), log_level="warning", ws="none", proxy_headers=False
        )
        announce(f"http://{shown}:{listener.getsockname()[1]}/" + f"?token={token}" * bool(token))
        uvicorn.Server(config).run([listener])
