"""Nothing leaves the machine, and nothing about the user is left on it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SESSION = """if 1:
    import sys, time, mocapstyle
    from mocapstyle.web.api import create_app
    from starlette.testclient import TestClient
    clips = sys.argv[1]
    library = mocapstyle.Library("index")
    library.index(clips + "/walk.bvh")
    library.teach("labels.xlsx")
    for by in ("motion", "style", "gait"):
        hits = library.search(like=clips + "/run.bvh", by=by, mirror=True)
    library.tag(clips + "/walk.bvh", timeline=True, explain=True, pictures="pictures")
    library.inspect(clips + "/walk.bvh", plot="plot.png")
    library.save_page(hits, "page.html")
    library.export_csv("tags.csv")
    library.import_tags("tags.csv")
    library.dupes()
    library.train("labels.xlsx", "style", "model.safetensors", mocapstyle.TrainingOptions(steps=1))
    library.index(model="model.safetensors")
    client = TestClient(create_app(library, library.path), base_url="http://localhost")
    assert client.post("/api/search", json={}).json()["hits"]
    for video in sys.argv[2:]:
        library.search(like=video)
"""
CONTROL = "import socket; socket.socket().connect_ex(('127.0.0.1', 9))"


def traced(script, *arguments):
    """The calls that reach for a network, made by a script and its children where there is no network."""
    if not shutil.which("strace") or subprocess.run(["unshare", "-rn", "true"], capture_output=True).returncode:
        pytest.skip("it needs strace, and the right to make a network namespace")
    home = Path("home").resolve()
    home.mkdir(exist_ok=True)
    environment = {name: value for name, value in os.environ.items() if not re.search("TELEMETRY|^XDG_|^CI$", name)}
    trace = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=connect,sendto,sendmsg,sendmmsg", "--output=trace"]
    result = subprocess.run(
        ["unshare", "-rn", *trace, sys.executable, "-c", script, *arguments],
        env=environment | {"HOME": str(home)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return [line for line in Path("trace").read_text().splitlines() if "AF_INET" in line]


def test_the_trace_shows_a_connection():
    assert len(traced(CONTROL)) == 1


def test_no_dependency_reaches_for_the_network_or_stores_an_id(clips, monkeypatch):
    import openpyxl

    from mocapstyle.video.models import fetch_models, has_models, model_paths

    book = openpyxl.Workbook()
    for row in [("file", "style"), *((str(path), "ab"[number % 2]) for number, path in enumerate(clips.iterdir()))]:
        book.active.append(row)
    book.save("labels.xlsx")
    videos = sorted(Path(os.environ.get("MOCAPSTYLE_CORPUS", "."), "video").glob("*.mp4"), key=os.path.getsize)[:1]
    if videos:
        if not has_models():
            fetch_models(None)
        monkeypatch.setenv("MOCAPSTYLE_MODELS", str(model_paths()[0].parent))
    assert traced(SESSION, clips, *videos) == []
    assert [path for path in Path("home").rglob("*") if path.is_file() and "matplotlib" not in path.parts] == []
