"""Time every command through each interface, on libraries of several sizes."""

import http.client
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.corpus import load_set, print_table, write_labels
from benchmarks.timing import MOCAPSTYLE, Indexed, command_seconds, seconds
from mocapstyle import Library

Times = dict[str, tuple[float | None, float]]  # by command line, and by Python or the web


@contextmanager
def _server(library: Library) -> Iterator[Callable[..., bytes]]:
    with subprocess.Popen(
        [*MOCAPSTYLE, "serve", "--port", "0", "--index", library.path], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            address = urlsplit(process.stdout.readline().split()[1]).netloc  # type: ignore[union-attr]
            with closing(http.client.HTTPConnection(address)) as connection:

                def ask(path: str, body: object = None) -> bytes:
                    data = json.dumps(body).encode() if body else None
                    connection.request(
                        "POST" if body else "GET", f"/api/{path}", data, {"Content-Type": "application/json"}
                    )
                    response = connection.getresponse()
                    return response.read() if response.status == 200 else sys.exit(f"{path}: {response.read()!r}")

                yield ask
        finally:
            process.terminate()


def _web(library: Library) -> tuple[Times, float]:
    """The requests' times, and that of a search as a multiple of the library's own."""
    hits = library.search(k=10)
    first = hits[0]
    requests = {
        "grid page": ("search", {"terms": "duration:1.."}),
        "facets": ("facets",),
        "one card's poses": ("motion/preview", {"source": first.id}),
        "review queue": ("review",),
        "mood map": ("moods",),
        "download": (f"clips/{first.id}/bvh?start=0&end=30",),
    }
    with _server(library) as ask:
        times: Times = {
            f"web: {name}": (None, seconds(partial(ask, *request), 3)) for name, request in requests.items()
        }
        web = sum(seconds(partial(ask, "search", {"like": {"source": hit.id}, "k": 10}), 4) for hit in hits)
    own = sum(seconds(partial(library.search, like=hit.path), 4) for hit in hits)
    return times | {"web: search": (None, web / len(hits))}, web / own


def _commands(source: Indexed, scratch: Path) -> Times:
    """On a copy of the index, as some of them change it."""
    library = Library(shutil.copytree(source.library.path, scratch / "index"))
    library.index()
    outside, paths = load_set("hdm05").paths[0], [hit.path for hit in library.search(k=40)]
    labels = write_labels(scratch / "labels.csv", "team", paths, ["a", "b"] * 20)
    one, two = (
        Path(shutil.copytree(Path(outside).parent, scratch / name, ignore=lambda _, names: sorted(names)[1:]))
        for name in "ab"
    )
    moved, export, picture = scratch / "c", scratch / "tags.csv", scratch / "image.png"
    jobs: dict[str, tuple[list[object], Callable[[], object]]] = {
        "index, unchanged": (["index"], library.index),
        "search --like": (["search", "--like", outside], lambda: library.search(like=outside)),
        "search --by style": (
            ["search", "--like", outside, "--by", "style"],
            lambda: library.search(like=outside, by="style"),
        ),
        "search --body": (
            ["search", "--like", outside, "--body", "arms"],
            lambda: library.search(like=outside, body="arms"),
        ),
        "search WORDS": (["search", "walk", "duration:2.."], lambda: library.search("walk duration:2..")),
        "tag FILE": (["tag", outside], lambda: library.tag(outside)),
        "tag": (["tag", "--json"], library.tag),
        "tag --set": (["tag", paths[0], "--add", "hero"], lambda: library.tag(paths[0], add=["hero"])),
        "inspect": (["inspect", outside], lambda: library.inspect(outside)),
        "image": (["image", outside, "-o", picture], lambda: library.image(outside, picture)),
        "info": (["info"], library.info),
        "export --csv": (["export", "--csv", export], library.export_csv),
        "import": (["import", export], lambda: library.import_tags(export)),
        "check": (["check"], library.check),
        "dupes": (["dupes"], library.dupes),
        "teach": (["teach", labels], lambda: library.teach(labels)),
        "index, one new file": (["index", one], lambda: library.index(two)),
        "relocate": (["relocate", one, moved], lambda: library.relocate(two, one)),
        "forget": (["forget", moved], lambda: library.forget(one)),
    }
    times: Times = {"index, from nothing": (source.seconds, float("nan"))}
    for name, (arguments, call) in jobs.items():
        if name == "relocate":
            one.rename(moved)
        by_command = command_seconds(*MOCAPSTYLE, *arguments, "--index", library.path)
        if name == "relocate":
            two.rename(one)
        times[name] = (
            by_command,
            seconds(call, 2 if name.startswith(("search", "tag ", "i")) and "new" not in name else 1),
        )
        print(source.name, name, times[name], file=sys.stderr)
    return times


def time_commands(libraries: Sequence[Indexed]) -> dict[str, float]:
    """Print the table. Returns, for the last two libraries, a web search's time over the library's own."""
    unit, columns, ratios = command_seconds(sys.executable, "-c", "import torch", repeats=3), [], {}
    for each in libraries:
        with tempfile.TemporaryDirectory() as scratch:
            web, ratios[each.name] = _web(each.library)
            columns.append(_commands(each, Path(scratch)) | web)

    def cell(pair: tuple[float | None, float]) -> str:
        return " / ".join(
            f"{time / unit:.2g}" if time < 100 * unit else f"{time / unit:.0f}" for time in pair if time and time > 0
        )

    rows = [
        [f"`{name}`" if ":" not in name else name, *(cell(column[name]) for column in columns)] for name in columns[0]
    ]
    print_table(
        "In multiples of `import torch`: command line / warm Python", ("", *(each.name for each in libraries)), rows
    )
    return dict(list(ratios.items())[-2:])
