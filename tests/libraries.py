"""Asking a library what the tests most often want to know."""

from pathlib import Path

POSES = "?" * 32 + ".h5"  # the names of shards
VECTORS = "*-*.h5"


def own_tags(clip):
    """A clip's user labels as text, such as `hero`, `style=old` and `event=trip 20:50`."""
    labels = [f"{kind}={tag.label}" for kind, tag in clip.tags.items() if tag.source == "user"]
    ranges = [f"{span.kind}={span.label} {span.start}:{span.end}".lstrip("=") for span in clip.ranges]
    return sorted([*clip.keywords, *labels, *ranges])


def tags_by_name(library, depth=1):
    """Of the labelled clips, by the last `depth` parts of their paths."""
    names = (("/".join(Path(clip.path).parts[-depth:]).removesuffix(".bvh"), clip) for clip in library.tag())
    return {
        name + f"#{clip.character}" * bool(clip.character): own_tags(clip) for name, clip in names if own_tags(clip)
    }


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def swap(one, other):
    spare = one.rename(one.with_name("spare"))
    other.rename(one)
    spare.rename(other)
