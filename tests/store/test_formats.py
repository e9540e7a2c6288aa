"""What earlier releases stored opens whole. These files are never made again; their clips were in /mocap."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mocapstyle import Library, MocapError
from mocapstyle.demo.generate import make_take
from mocapstyle.store.schema import FORMAT
from tests.libraries import contents, tags_by_name
from tests.takes import names, save

TESTS = Path(__file__).parents[1]
RELEASED = TESTS / "format1-0.2.0"
INDEXES = {"0.1.0": TESTS / "format1", "0.2.0": RELEASED / "index", "format 2": TESTS / "format2" / "index"}
TAGS = {
    "sad_walk": ["event=stumble 10:30", "hero", "mood=low"],
    "sad_run": ["mood=low"],
    "proud_walk": ["mood=high"],
    "proud_run": ["mood=high"],
}
EXPECTED = {"0.1.0": TAGS, "0.2.0": TAGS, "format 2": TAGS | {"wave": ["event=peak 40:55"]}}
posix = pytest.mark.skipif(os.name != "posix", reason="the fault is caused with POSIX calls")


def opened(release, name="old"):
    return Library(shutil.copytree(INDEXES[release], name))


@pytest.mark.parametrize("release", INDEXES)
def test_an_index_opens_whole(release):
    library = opened(release)
    query = save(make_take("run", "sad"), "query.bvh")
    stored = contents(library.path)
    for stage in ("as stored", "after an upgrade"):
        assert names(library.search(like=query, k=1)) == ["sad_run"]
        assert library.tag(query)[0].tags["mood"].guess == "low"
        assert tags_by_name(library) == EXPECTED[release]
        assert ("lost" in library.export_csv()) == (release != "0.1.0")
        assert stage != "as stored" or contents(library.path) == stored
        assert library.index().removed == 0
    assert (library.check().problems, library.info().format) == ([], FORMAT)
    assert not list(library.path.glob("shards/00000?.*"))


def test_a_range_that_was_left_beyond_the_end_is_put_aside_and_can_be_removed():
    library = opened("0.2.0")
    library.relocate("/mocap", shutil.copytree(RELEASED / "clips", "clips"))
    assert [(span.label, span.start, span.end) for span in library.tag("clips/wave.bvh")[0].aside] == [
        ("peak", 80, 110)
    ]
    with pytest.raises(MocapError, match="nothing to undo"):
        library.undo()
    assert library.tag("clips/wave.bvh", unset="event")[0].aside == []
    save(make_take("kick", "angry", seconds=2), "clips/found.bvh")
    library.index()
    assert tags_by_name(library) == TAGS | {"found": ["lost"]}


@posix
@pytest.mark.parametrize("release", INDEXES)
def test_an_index_opens_on_a_read_only_share(release, unprivileged):
    library = opened(release)
    for path in (*library.path.rglob("*"), library.path):
        path.chmod(0o555)
    result = unprivileged("search", "hero", "event:stumble", "--json", "--index", library.path)
    assert [(Path(hit["path"]).stem, hit["start"]) for hit in json.loads(result.stdout)["hits"]] == [("sad_walk", 10)]


KILL = """if 1:
    import os, sys
    from mocapstyle.store import catalog
    left = int(sys.argv[1])
    def connect(path, plain=catalog.connect):
        def count(statement):
            global left
            left -= 1
            if not left:
                os.kill(os.getpid(), 9)
        db = plain(path)
        db.execute("PRAGMA cache_size = 1")  # so that the file itself is changed before the commit
        db.set_trace_callback(count)
        return db
    catalog.connect = connect
    with catalog.Catalog(catalog.Path("old")).writing():
        pass"""


@posix
def test_a_kill_at_any_statement_of_the_migration_loses_nothing():
    for statements in range(1, 1000, 4):
        shutil.rmtree("old", ignore_errors=True)
        library = opened("0.2.0")
        is_killed = subprocess.run([sys.executable, "-c", KILL, str(statements)]).returncode == -9
        assert (library.info().labels, library.info().format) == (8, 1 if is_killed else FORMAT)
        assert tags_by_name(library) == TAGS
        if not is_killed:
            break
    assert 40 < statements < 900


@pytest.mark.parametrize(
    "export",
    [RELEASED / "tags.csv", RELEASED / "tags.json", TESTS / "format2" / "tags.csv", TESTS / "format2" / "tags.json"],
)
def test_an_export_opens_whole(export):
    library = Library("new")
    library.index(shutil.copytree(RELEASED / "clips", "clips"))
    report = library.import_tags(export)
    assert TAGS.items() <= tags_by_name(library).items()
    assert any("lost is kept until it returns" in each.reason for each in report.unmatched)


def test_a_prediction_corrected_in_an_export_of_0_2_0_is_a_tag():
    with (RELEASED / "tags.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    (row,) = [row for row in rows if row["file"].endswith("proud_walk.bvh")]
    assert (row["action"], row["action #source"]) == ("walk", "stock")
    row["action"] = "strut"
    with Path("tags.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([rows[0], *(row.values() for row in rows)])
    library = opened("0.2.0")
    with pytest.raises(MocapError, match="strut"):
        library.export_csv("tags.csv")
    library.import_tags("tags.csv")
    assert tags_by_name(library) == TAGS | {"proud_walk": ["action=strut", "mood=high"]}
