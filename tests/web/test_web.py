import os
import signal
import subprocess
import sys

import httpx
import pytest
from fastapi.testclient import TestClient

from mocapstyle.demo.generate import make_take
from mocapstyle.web import guard
from mocapstyle.web.api import create_app
from tests.libraries import tags_by_name
from tests.takes import save

TOKEN = "a-secret-of-some-length"


@pytest.fixture
def client(small, tmp_path):
    (tmp_path / "uploads").mkdir()
    return TestClient(create_app(small, tmp_path / "uploads"), base_url="http://127.0.0.1:8765")


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example:8765"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:9"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
    ids=str,
)
def test_other_hosts_and_origins_are_refused(client, headers):
    assert client.get("/api/facets", headers={"Origin": "http://127.0.0.1:8765"}).json()["total"] == 6
    assert (
        client.get("/api/facets", headers=headers).status_code
        == client.post("/api/teach", headers=headers).status_code
        == 403
    )


def test_only_indexed_clips_are_served(client, demo):
    outside = str(demo / "synthetic_sad_run_ada.bvh")
    assert client.post("/api/motion/whole", json={"source": outside}).status_code == 400
    assert client.post("/api/search", json={"like": {"source": outside}}).status_code == 400
    assert client.get("/api/clips/99/bvh?start=0&end=5").status_code == 400
    assert client.get("/%2e%2e/api.py").status_code == 404


def test_uploads_are_limited_and_a_bad_one_is_explained_and_not_kept(client, clips, tmp_path, monkeypatch):
    assert (
        client.post("/api/upload?name=../mine.bvh", content=b"junk")
        .json()["error"]
        .startswith("../mine.bvh: not a BVH file")
    )
    assert not list((tmp_path / "uploads").iterdir())
    for _ in range(6):
        assert client.post("/api/upload?name=a.bvh", content=(clips / "run.bvh").read_bytes()).status_code == 200
    assert len(list((tmp_path / "uploads").iterdir())) == 4
    monkeypatch.setattr(guard, "MAX_UPLOAD_BYTES", 1000)
    assert client.post("/api/upload?name=a.bvh", content=b"0" * 1001).status_code == 413
    assert client.post("/api/upload?name=a.bvh", content=iter([b"0"])).status_code == 411


def test_a_hit_is_aligned_with_its_query(client):
    (hit,) = client.post("/api/search", json={"terms": "name:squat"}).json()["hits"]
    query, around = ({"source": hit["id"], "start": round(start * hit["fps"])} for start in (1, 0))
    path = client.post("/api/align", json={"query": query, "hit": around}).json()["path"]
    assert path[2:-3] == pytest.approx(list(range(32, 27 + len(path))), abs=0.5)


def test_another_address_needs_a_token(small, tmp_path, command):
    assert "--token" in command("serve", "--host", "0.0.0.0", "--index", small.path, status=2).stderr
    client = TestClient(create_app(small, tmp_path, TOKEN), base_url="http://studio.example")
    assert [
        client.get(path).status_code
        for path in ("/", "/api/facets", "/?token=wrong", f"/?token={TOKEN}", "/api/facets")
    ] == [401, 401, 401, 200, 200]


@pytest.mark.parametrize("is_indexed", [False, True])
def test_an_edit_never_reaches_a_file_that_took_the_shown_one_s_name(client, small, clips, is_indexed):
    small.tag(clips / "walk.bvh", add="walker")
    (hit,) = client.post("/api/search", json={"terms": "name:walk"}).json()["hits"]
    edit = {"clips": [{"id": hit["id"], "digest": hit["digest"]}], "add": ["seen"]}
    (clips / "walk.bvh").rename(clips / "t2.bvh")
    save(make_take("kick", "sad"), clips / "walk.bvh")
    if is_indexed:
        small.index()
    response = client.post("/api/tags", json=edit)
    small.index()
    assert response.status_code == (200 if is_indexed else 400)
    assert tags_by_name(small) == {"t2": ["seen", "walker"] if is_indexed else ["walker"]}
    save(make_take("run", "sad"), clips / "t2.bvh")
    small.index()
    assert "has changed or left" in client.post("/api/tags", json=edit).json()["error"]


@pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
def test_uploads_go_when_the_server_is_stopped(small, clips, tmp_path, name):
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "mocapstyle_cli", "serve", "--port", "0", "--index", small.path]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"TMPDIR": str(scratch)}
    ) as server:
        try:
            address = server.stdout.readline().split()[1]
            httpx.post(f"{address}api/upload?name=a.bvh", content=(clips / "run.bvh").read_bytes(), timeout=60)
            assert list(scratch.rglob("*.bvh"))
            server.send_signal(getattr(signal, name))
            server.wait(60)
        finally:
            server.kill()
    assert not list(scratch.rglob("*.bvh"))
