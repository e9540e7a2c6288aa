"""`serve`."""

from typing import Annotated

import typer

from mocapstyle import Library
from mocapstyle_cli.options import Index
from mocapstyle_cli.output import warn


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    host: Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs --token.")] = "127.0.0.1",
    token: Annotated[
        str | None, typer.Option(envvar="MOCAPSTYLE_TOKEN", help="A secret of 16 or more characters.")
    ] = None,
    index: Index = None,
) -> None:
    """Browse, search and tag the library in a web browser."""
    from mocapstyle.web.server import serve

    serve(Library(index, warn=warn), host, port, token, lambda url: print(f"Open {url} (Ctrl-C stops)", flush=True))
