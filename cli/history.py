"""`history` and `undo`."""

from datetime import datetime
from typing import Annotated

import typer

from mocapstyle import Library
from mocapstyle_cli.options import Index, Json
from mocapstyle_cli.output import open_library, print_json, print_table, say, warn


def history(index: Index = None, json: Json = False) -> None:
    """List every change to your tags, the newest first."""
    changes = Library(index).history()
    if json:
        print_json({"changes": changes})
        return
    if not changes:
        warn("No tags have been changed yet.")
        return
    rows = [
        (
            str(change.id),
            f"{datetime.fromisoformat(change.time).astimezone():%Y-%m-%d %H:%M}",
            change.author,
            change.summary + " (undone)" * change.undone,
        )
        for change in changes
    ]
    print_table(("id", "time", "author", "change"), rows)


def undo(
    id: Annotated[int | None, typer.Argument(help="A change from `history`. Default: the last.")] = None,
    index: Index = None,
    json: Json = False,
) -> None:
    """Take back a change to your tags. Run it again to go further back."""
    with open_library(index) as library:
        change = library.undo(id)
    if json:
        print_json({"changes": [change]})
    else:
        say(f"Did {change.summary}. To redo it: mocapstyle undo {change.id}")
