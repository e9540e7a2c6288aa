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
        names = list(map(short, group.paths, group.takes, group.characters))
        say(names[0])
        for name, relation, difference in list(zip(names, group.relations, group.differences, strict=True))[1:]:
            say(f"  {relation:10} {name}" + f": {difference}" * bool(difference))
    warn(f"Recordings with copies: {len(groups)}" if groups else "No copies found.")
