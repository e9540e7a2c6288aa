"""The speed table, each row beside its peer in the same run: `python -m benchmarks.speed WORK`.

WORK receives the scale set and its indexes (11 GB), which later runs reuse.
"""

import argparse
import sys
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import baselines
from benchmarks.commands import time_commands
from benchmarks.corpus import corpus, load_set, print_table
from benchmarks.scale import write_scale_set
from benchmarks.timing import MOCAPSTYLE, Indexed, command_seconds, indexed, run, seconds
from mocapstyle import Library
from mocapstyle.demo.generate import write_library
from mocapstyle.models.device import choose_device
from mocapstyle.rig.load import load_characters
from mocapstyle.search.shortlist import spread
from mocapstyle.store.vectors import nearest, window_index

Row = tuple[str, str, str, str, str]
PARTS = ("read", "index", "gpu", "scale", "commands", "video")
_STAT = """import os, sys
for top, _, names in os.walk(sys.argv[1]):
    for name in names:
        os.stat(os.path.join(top, name))"""


def row(what: str, peer: str, value: float, target: float, unit: str = "times as fast", most: bool = False) -> Row:
    print(what, peer, value, file=sys.stderr)
    met = value <= target if most else value >= target
    return (
        what,
        peer,
        f"{value:,.{0 if value >= 100 else 2}f} {unit}",
        f"{'at most ' * most}{target:,g}",
        "met" if met else "MISSED",
    )


def reading() -> Iterator[Row]:
    import pybvh

    paths = load_set("cmu").paths
    load_characters(paths[0])
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        ours = seconds(lambda: [load_characters(path) for path in paths], 2)
        peer = seconds(lambda: [pybvh.read_bvh_file(path).joint_positions() for path in paths], 2)
    yield row("File to Motion, one core, `cmu`", "pybvh's read and joint positions", peer / ours, 5)


def _fresh_index(folder: Path, device: str) -> tuple[float, float]:
    """The seconds that it takes, and the seconds of motion."""
    with tempfile.TemporaryDirectory() as index:
        return command_seconds(*MOCAPSTYLE, "index", folder, "--index", index, "--device", device), Library(
            index
        ).info().seconds


def indexing() -> Iterator[Row]:
    import torch

    from benchmarks.plain import network

    resnet = network()
    with torch.inference_mode():
        stretched = seconds(lambda: resnet(torch.rand(16, 4, 224, 224)), 2) / 16
    for name in ("cmu", "bandai2"):
        ours, motion = min(_fresh_index(corpus() / name, "cpu") for _ in range(2))
        peer = command_seconds(sys.executable, "-m", "benchmarks.plain", corpus() / name, repeats=2)
        yield row(f"`index`, whole command, `{name}`", "the plain pipeline", peer / ours, 2.5)
        yield row("the same", "quarter-second images at 224 x 224", 4 * motion * stretched / ours, 100)


def on_gpu(work: Path) -> Iterator[Row]:
    if not (device := choose_device()).startswith("cuda"):
        yield "`index` on a GPU", "real time, and the plain pipeline", "not run: no GPU", "20,000 and 2", ""
        return
    (short, less), (long, more) = (
        _fresh_index(folder, device) for folder in (work / "clips" / "small", work / "clips")
    )
    yield row("`index` on a GPU, steady state", "real time", (more - less) / (long - short), 20_000)
    peer = command_seconds(sys.executable, "-m", "benchmarks.plain", work / "clips" / "small", device)
    yield row("`index` on a GPU, 2,000 clips", "the plain pipeline there", peer / short, 2)
    with tempfile.TemporaryDirectory() as scratch:
        libraries = [Library(Path(scratch, each[:3]), device=each) for each in ("cpu", device)]
        for library in libraries:
            library.index(corpus() / "cmu")
        yield row(
            "Top ten from a CUDA index",
            "from a CPU index",
            _agreement(*libraries, load_set("accad").paths[::8]),
            0.98,
            "the same",
        )


def _agreement(one: Library, other: Library, queries: list[str]) -> float:
    tops = [[{hit.path for hit in library.search(like=query)} for library in (one, other)] for query in queries]
    return float(np.mean([len(a & b) / len(a) for a, b in tops]))


def at_scale(big: Indexed) -> Iterator[Row]:
    library, index = big.library, ("--index", big.library.path)
    queries = (
        load_set("hdm05").paths[::20] + load_set("cmu-daz").paths[::4] + load_set("dancedb").paths[::18]
    )  # none is in the set
    library.index()
    ours, peer = (
        command_seconds(*each, repeats=5)
        for each in ((*MOCAPSTYLE, "index", *index), (sys.executable, "-c", _STAT, big.folder))
    )
    yield row("`index`, nothing changed", "Python and `stat` on each file", ours / peer, 4, "times as long", most=True)
    ours = command_seconds(*MOCAPSTYLE, "search", "--like", queries[0], *index, repeats=5)
    peer = command_seconds(sys.executable, "-c", "import torch", repeats=5)
    yield row("`search --like` an outside clip", "`import torch`", ours / peer, 0.5, "times as long", most=True)

    library.search(like=queries[-1])
    view = library._context.view()
    snapshot, motions = view.snapshot, [load_characters(query)[0].motion for query in queries]
    some = [baselines.dtw_values(snapshot.motion(clip)) for clip in snapshot.clips[::200]]
    asked = [baselines.dtw_values(motion) for motion in motions]
    baselines.dtw(asked[0], asked[0])
    share = 2 * sum(map(len, some)) / sum(clip.length for clip in snapshot.clips)
    peer = seconds(lambda: [baselines.dtw(query, clip) for query in asked for clip in some]) / share
    ours = sum(seconds(partial(library.search, like=query), 2) for query in queries)
    yield row("`Library.search`, warm", "a DTW scan (1 clip in 200 timed)", peer / ours, 1000)

    flat = window_index(snapshot, exact=True)
    windows = [vectors.windows[spread(vectors.windows)] for vectors in snapshot.embedder.embed(motions)]
    ours, peer = (seconds(lambda: [nearest(each, query, 300) for query in windows], 2) for each in (view.windows, flat))  # noqa: B023
    yield row("its FAISS stage", "an exact flat search", peer / ours, 10)
    exact = Library(library.path)
    exact._context.view().windows = flat
    yield row("its top ten clips", "with the exact flat search", _agreement(library, exact, queries), 0.98, "the same")
    yield row("Peak memory of `index`", "", big.memory / 2**30, 2, "GB", most=True)


def size(each: Indexed) -> Row:
    info = each.library.info()
    return row(f"Index size, {each.name}", "", info.bytes / 1e6 / (info.seconds / 3600), 30, "MB an hour", most=True)


def video(library: Library) -> Iterator[Row]:
    alone = (
        "import sys, pathlib; from mocapstyle.video.track import track_people; track_people(pathlib.Path(sys.argv[1]))"
    )
    times = np.zeros(2)
    for path in sorted((corpus() / "video").iterdir()):
        times += [
            command_seconds(*each)
            for each in (
                (*MOCAPSTYLE, "search", "--like", path, "--index", library.path),
                (sys.executable, "-c", alone, path),
            )
        ]
    yield row(
        "`search --like` the three videos",
        "decoding and estimation alone",
        times[0] / times[1],
        1.25,
        "times as long",
        most=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--clips", type=int, default=20_000)
    args = parser.parse_args()
    work, rows = args.work.resolve(), []
    write_library(work / "tiny")
    tiny = indexed("72 clips", work / "tiny", work)  # this also compiles the fast code
    run(*MOCAPSTYLE, "search", "--like", next(tiny.folder.glob("*.bvh")), "--index", tiny.library.path)
    if {"gpu", "scale", "commands"}.intersection(args.only):
        write_scale_set(work / "clips", args.clips)
    for part, measure in (("read", reading), ("index", indexing), ("gpu", partial(on_gpu, work))):
        rows += measure() if part in args.only else []
    if {"scale", "commands"}.intersection(args.only):
        small, big = (
            indexed("2,000 clips", work / "clips" / "small", work),
            indexed(f"{args.clips:,} clips", work / "clips", work),
        )
        unseen = indexed("dancedb", corpus() / "dancedb", work)
        if "scale" in args.only:
            rows += [*at_scale(big), size(big), size(indexed("bandai2", corpus() / "bandai2", work))]
        if "commands" in args.only:
            for name, ratio in time_commands([tiny, unseen, small, big]).items():
                rows.append(
                    row(f"A warm web search, {name}", "`Library.search`", ratio, 1.5, "times as long", most=True)
                )
    rows += video(indexed("accad", corpus() / "accad", work).library) if "video" in args.only else []
    print_table("Speed", ("What", "Against", "Result", "Target", ""), rows)


if __name__ == "__main__":
    main()
