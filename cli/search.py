"""`search`."""

from pathlib import Path
from typing import Annotated

import typer

from mocapstyle import Library
from mocapstyle.choices import BodyPart, By
from mocapstyle.errors import UsageError
from mocapstyle.results import Hit
from mocapstyle_cli.options import Device, Frames, Index, Json, parse_frames
from mocapstyle_cli.output import labels, print_json, print_table, seconds, short, warn


def search(
    like: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="An example. May be repeated.")] = None,
    frames: Frames = None,
    by: Annotated[By, typer.Option(case_sensitive=False, help="What should be alike.")] = By.MOTION,
    k: Annotated[int, typer.Option("-k", min=1, help="How many clips.")] = 10,
    per_clip: Annotated[int, typer.Option(min=1, help="How many ranges of each clip.")] = 1,
    unlike: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="An example of what is not wanted.")] = None,
    mirror: Annotated[bool, typer.Option("--mirror", help="Also match with left and right exchanged.")] = False,
    body: Annotated[BodyPart | None, typer.Option(case_sensitive=False, help="Compare this part only.")] = None,
    character: Annotated[int, typer.Option(min=0, help="Which character of the example, if it has several.")] = 0,
    paths: Annotated[bool, typer.Option("--paths", help="Print only the paths, one a line, for pipes.")] = False,
    device: Device = "auto",
    index: Index = None,
    json: Json = False,
) -> None:
    """Find clips, and the frames in them, that are like an example."""
    if paths and json:
        raise UsageError("choose --paths or --json, not both")
    hits = Library(index, device=device, warn=warn).search(
        like=like,
        frames=parse_frames(frames),
        by=by,
        k=k,
        per_clip=per_clip,
        mirror=mirror,
        body=body,
        unlike=unlike,
        character=character,
    )
    if json:
        print_json({"hits": hits})
    elif not hits:
        warn("No clips match.")
    elif paths:
        print(*dict.fromkeys(hit.path for hit in hits), sep="\n")
    else:
        show_hits(hits)


def show_hits(hits: list[Hit]) -> None:
    rows = []
    for hit in hits:
        name = short(hit.path, hit.character) + " (mirrored)" * hit.mirrored + " (offline)" * hit.offline
        rows.append(
            (f"{hit.score:.3f}", f"{hit.start}:{hit.end}", seconds(hit.start, hit.end, hit.fps), name, labels(hit.tags))
        )
    print_table(("score", "frames", "seconds", "clip", "tags"), rows)
