"""The speed table, each row beside its peer in the same run: `python -m benchmarks.speed WORK`.

WORK receives the scale set and its indexes (18 GB), which later runs reuse.
"""

import argparse
import sys
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import baselines
from benchmarks.commands import time_commands
from benchmarks.corpus import corpus, load_set, print_table
from benchmarks.scale import write_scale_set
from benchmarks.timing import MOCAPSTYLE, Indexed, command_seconds, in_turn, indexed, run, seconds
from mocapstyle import Library
from mocapstyle.demo.generate import write_library
from mocapstyle.models.device import choose_device
from mocapstyle.rig.load import load_characters
from mocapstyle.search.example import Example
from mocapstyle.search.sketch import Sketch
from mocapstyle.store.vectors import nearest, padded
from mocapstyle.store.windows import KINDS, Section, window_index

Row = tuple[str, str, str, str, str]
PARTS = ("read", "index", "gpu", "scale", "commands", "many", "video")
_STAT = """import os, sys
for top, _, names in os.walk(sys.argv[1]):
    for name in names:
        os.stat(os.path.join(top, name))"""


def row(what: str, peer: str, value: float, target: float, unit: str = "times as fast", most: bool = False) -> Row:
    print(what, peer, value, file=sys.stderr)
    met, digits = value <= target if most else value >= target, 0 if value >= 100 else 2 + (0.9 < value <= 1)
    return (
        what,
        peer,
        f"{value:,.{digits}f} {unit}",
        f"{'at most ' * most}{target:,g}",
        "met" if met else "MISSED",
    )


def reading() -> Iterator[Row]:
    import pybvh

    paths = load_set("cmu").paths
    load_characters(paths[0])
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        ours, peer = in_turn(
            lambda: [load_characters(path) for path in paths],
            lambda: [pybvh.read_bvh_file(path).joint_positions() for path in paths],
            rounds=3,
        )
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
        rounds = [
            (
                *_fresh_index(corpus() / name, "cpu"),
                command_seconds(sys.executable, "-m", "benchmarks.plain", corpus() / name),
            )
            for _ in range(3)
        ]
        ours, motion, peer = np.min(rounds, axis=0)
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


def starting(big: Indexed) -> Iterator[Row]:
    index, query = ("--index", big.library.path), load_set("hdm05").paths[0]
    big.library.index()
    ours, peer = in_turn(
        partial(run, *MOCAPSTYLE, "index", *index), partial(run, sys.executable, "-c", _STAT, big.folder), rounds=5
    )
    yield row("`index`, nothing changed", "Python and `stat` on each file", ours / peer, 4, "times as long", most=True)
    ours, peer = in_turn(
        partial(run, *MOCAPSTYLE, "search", "--like", query, *index),
        partial(run, sys.executable, "-c", "import torch"),
        rounds=5,
    )
    yield row("`search --like` an outside clip", "`import torch`", ours / peer, 0.5, "times as long", most=True)


def _outside(first: int = 0) -> list[str]:
    """25 or so clips, of 0.6 to 40 seconds, from sets that are not in the scale set."""
    return [
        path
        for name, step in (("hdm05", 20), ("cmu-daz", 4), ("dancedb", 18))
        for path in load_set(name).paths[first::step]
    ]


def searching(library: Library) -> Iterator[Row]:
    view, queries = library._context.view(), _outside()
    snapshot, motions = view.snapshot, [load_characters(query)[0].motion for query in queries]
    some = [baselines.dtw_values(snapshot.motion(clip)) for clip in snapshot.clips[::200]]
    asked = [baselines.dtw_values(motion) for motion in motions]
    share = 2 * sum(map(len, some)) / sum(clip.length for clip in snapshot.clips)
    ours, peer = in_turn(
        lambda: [library.search(like=query) for query in queries],
        lambda: [baselines.dtw(query, clip) for query in asked for clip in some],
        rounds=10,
    )
    yield row("`Library.search`, warm", "a DTW scan (1 clip in 200 timed)", peer / share / ours, 1000)

    exact = Library(library.path)
    everything = Section(list(snapshot.shard_frames), clustered=False)
    flat = {kind: [window_index(snapshot, everything, kind)] for kind in KINDS}
    exact._context.view().shortlister.indexes = flat.__getitem__
    # An exact search is timed in float16 and in float32, through `nearest` and directly, and the fastest counts.
    (halves,), singles = flat["windows"], faiss.IndexFlatL2(flat["windows"][0].d)
    singles.add(halves.index.reconstruct_n())
    windows = [Sketch(Example(motion, snapshot.embedder)).hand_made for motion in motions]
    ours, *peers = in_turn(
        *(
            lambda each=each: [nearest(each, query, 240) for query in windows]
            for each in (view.window_indexes("windows"), [halves], [singles])
        ),
        *(lambda each=each: [each.search(padded(query), 240) for query in windows] for each in (halves, singles)),
        rounds=3,
    )
    yield row("its FAISS stage", "an exact flat search", min(peers) / ours, 10)
    more = [query for first in range(4) for query in _outside(first)]
    yield row("its top ten clips", "with the exact flat search", _agreement(library, exact, more), 0.98, "the same")


def memory(each: Indexed) -> Row:
    return row(f"Peak memory of `index`, {each.name}", "", each.memory / 1e9, 2, "GB", most=True)


def size(each: Indexed) -> Row:
    info = each.library.info()
    return row(f"Index size, {each.name}", "", info.bytes / 1e6 / (info.seconds / 3600), 30, "MB an hour", most=True)


def video(library: Library) -> Iterator[Row]:
    alone = (
        "import sys, pathlib; from mocapstyle.video.track import track_people; track_people(pathlib.Path(sys.argv[1]))"
    )
    times = np.zeros(2)
    for path in sorted((corpus() / "video").iterdir()):
        ours = partial(run, *MOCAPSTYLE, "search", "--like", path, "--index", library.path)
        times += in_turn(ours, partial(run, sys.executable, "-c", alone, path), rounds=3)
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
            rows += [
                *starting(big),
                *searching(big.library),
                memory(small),
                memory(big),
                size(big),
                size(indexed("bandai2", corpus() / "bandai2", work)),
            ]
        if "commands" in args.only:
            for name, ratio in time_commands([tiny, unseen, small, big]).items():
                rows.append(
                    row(f"A warm web search, {name}", "`Library.search`", ratio, 1.5, "times as long", most=True)
                )
    if "many" in args.only:
        write_scale_set(work / "brief", 10 * args.clips, longest=2)
        rows.append(memory(indexed(f"{10 * args.clips:,} brief clips", work / "brief", work)))
    rows += video(indexed("accad", corpus() / "accad", work).library) if "video" in args.only else []
    print_table("Speed", ("What", "Against", "Result", "Target", ""), rows)


if __name__ == "__main__":
    main()
