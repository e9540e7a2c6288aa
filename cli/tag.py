"""`tag` and `teach`."""

from pathlib import Path
from typing import Annotated

import typer

from mocapstyle.errors import UsageError
from mocapstyle.results import TaggedClip
from mocapstyle_cli.options import Device, Index, Json
from mocapstyle_cli.output import open_library, print_json, print_table, say, seconds, short, warn


def tag(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Files and folders, indexed or not. None: every indexed clip.")
    ] = None,
    timeline: Annotated[bool, typer.Option("--timeline", help="Also show the tags over time.")] = False,
    device: Device = "auto",
    index: Index = None,
    json: Json = False,
) -> None:
    """Show each clip's tags, with how sure they are."""
    with open_library(index, device) as library:
        clips = library.tag(paths, timeline=timeline)
    if json:
        print_json({"clips": clips})
        return
    for clip in clips:
        _show(clip)


def _show(clip: TaggedClip) -> None:
    say(short(clip.path, clip.character))
    for kind, each in clip.tags.items():
        label = each.label or (f"unknown (nearest: {each.guess})" if each.guess else "unknown")
        say(f"  {kind:10} {label:28} {each.confidence:.2f}  {each.source}")
    if clip.keywords:
        say(f"  {'keywords':10} {', '.join(clip.keywords)}")
    for span in (*clip.ranges, *clip.timeline):
        where = f"{span.start}:{span.end} ({seconds(span.start, span.end, clip.fps)} s)"
        say(
            f"  {span.kind or 'keyword':10} {span.label or 'unknown':28} {span.confidence:.2f}  {span.source:7} {where}"
        )


def teach(
    labels: Annotated[
        Path | None, typer.Argument(help="A CSV file with a `file` column and a column for each kind of tag.")
    ] = None,
    kinds: Annotated[str, typer.Option(help="Only these columns, such as style,performer.")] = "",
    pattern: Annotated[
        str | None, typer.Option(help="Take labels from indexed paths, such as '{style}_{action}_*'.")
    ] = None,
    folders: Annotated[
        str | None, typer.Option(metavar="KIND", help="Take this kind of label from each clip's folder name.")
    ] = None,
    device: Device = "auto",
    index: Index = None,
    json: Json = False,
) -> None:
    """Learn your own labels, from two examples of each upward. With no labels given, learn from the tags already set."""
    if folders and pattern:
        raise UsageError("choose --folders or --pattern, not both")
    with open_library(index, device) as library:
        report = library.teach(labels, kinds=kinds, pattern=f"{{{folders}}}/*" if folders else pattern)
    for row in report.unmatched:
        warn(f"not used: {row.reason}" if labels else f"not used: {short(row.path)}: {row.reason}")
    if json:
        print_json(report)
        return
    rows = [
        (
            each.kind,
            str(len(each.examples)),
            str(sum(each.examples.values())),
            "-" if each.accuracy is None else f"{each.accuracy:.0%}",
            each.note,
        )
        for each in report.kinds
    ]
    print_table(("kind", "labels", "examples", "held-out accuracy", ""), rows)
