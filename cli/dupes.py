"""`dupes`."""

from mocapstyle_cli.options import Index, Json
from mocapstyle_cli.output import open_library, print_json, say, short, warn


def dupes(index: Index = None, json: Json = False) -> None:
    """List the clips that are copies of one recording. Nothing is deleted."""
    with open_library(index) as library:
        groups = library.dupes()
    if json:
        print_json({"groups": groups})
        return
    for group in groups:
        say(short(group.paths[0]))
        for path, relation in zip(group.paths[1:], group.relations[1:], strict=True):
            say(f"  {relation:10} {short(path)}")
    warn(f"Recordings with copies: {len(groups)}" if groups else "No copies found.")
