"""The web app's requests. Clips are named by id, never by path, so that only what is indexed can be reached."""

import json
import mimetypes
import secrets
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field

from mocapstyle import Library
from mocapstyle.errors import MocapError
from mocapstyle.export.page import PREVIEW_FRAMES, asset, pack_motion
from mocapstyle.formats import COMPANION_SUFFIXES, SUFFIXES, UNREADABLE
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.timing import Timing
from mocapstyle.operations.editing import Edit, Removal
from mocapstyle.tagging.rows import tidy
from mocapstyle.video import is_video
from mocapstyle.web.guard import Guard

KEPT_UPLOADS = 4
MAX_SENT_FRAMES = 20_000  # a longer take is thinned for viewing


class Part(BaseModel):
    """An indexed clip's id or an upload's key, and source frames."""

    source: int | str
    start: int | None = None
    end: int | None = None


class Search(BaseModel):
    terms: str = ""
    like: Part | None = None
    by: str = "motion"
    mirror: bool = False
    body: str | None = None
    fold: bool = False
    skip: int = Field(0, ge=0, le=100_000)
    k: int = Field(48, ge=1, le=500)


class Comparison(BaseModel):
    query: Part
    hit: Part
    mirrored: bool = False


class Ticked(BaseModel):
    """A clip as the page shows it: its content, and perhaps a range."""

    id: int
    digest: str | None = None
    frames: tuple[int, int] | None = None


class Removed(BaseModel):
    kind: str  # empty for a keyword
    label: str
    frames: tuple[int, int] | None = None  # None for any; (0, 0) for the whole clip


class TagEdit(BaseModel, extra="forbid"):
    clips: list[Ticked] = Field(min_length=1)
    set: dict[str, str] = {}
    add: list[str] = []
    remove: list[Removed] = []
    shown: bool = False  # the page showed what it removes, so the edit is refused if that is no longer there


def _json(value: Any, status: int = 200) -> Response:
    return Response(json.dumps(value, default=vars), status, media_type="application/json")


def create_app(library: Library, uploads: Path, token: str | None = None) -> FastAPI:
    app = FastAPI(openapi_url=None)
    browser = library.browser
    app.add_middleware(Guard, token=token)
    uploaded: dict[str, Path] = {}

    def source_of(part: Part) -> int | Path:
        if isinstance(part.source, str) and part.source not in uploaded:
            raise MocapError("that file is no longer held; drop it again")
        return uploaded[part.source] if isinstance(part.source, str) else part.source

    def motion_of(part: Part) -> tuple[Motion, Timing]:
        return browser.motion(source_of(part), (part.start, part.end))

    def example_of(ask: Search) -> dict[str, Any]:
        """As arguments of `Library.search`."""
        if not ask.like:
            return {}
        source = source_of(ask.like)
        example: dict[str, Any] = {"like": source, "by": ask.by, "mirror": ask.mirror, "body": ask.body}
        if isinstance(source, int):
            clip = browser.clip_as_shown(source)
            example |= {"like": clip.path, "take": clip.take, "character": clip.character}
        if ask.like.start is not None or ask.like.end is not None:
            example["frames"] = ask.like.start, ask.like.end
        return example

    @app.exception_handler(MocapError)
    @app.exception_handler(OSError)
    def refuse(request: Request, error: Exception) -> Response:
        return _json({"error": str(error)}, 400)

    @app.exception_handler(RequestValidationError)
    def refuse_shape(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return _json({"error": f"{first['loc'][-1]}: {first['msg']}"}, 422)

    @app.post("/api/search")
    def search(ask: Search) -> Response:
        with browser.session():
            hits = library.search(ask.terms, k=ask.skip + ask.k, fold=ask.fold, **example_of(ask))
        return _json({"hits": hits[ask.skip :]})

    @app.get("/api/facets")
    def facets(terms: str = "") -> Response:
        return _json(dict(zip(("total", "facets"), browser.facets(terms), strict=True)))

    @app.get("/api/review")
    def review(terms: str = "") -> Response:
        return _json({"hits": [vars(hit) | {"kind": kind} for kind, hit in browser.review(terms, 48)]})

    @app.get("/api/moods")
    def moods(terms: str = "") -> Response:
        return _json(browser.moods(terms))

    @app.get("/api/clips/{id}")
    def clip(id: int) -> Response:
        hit = browser.hit(id)
        return _json({"hit": hit, "clip": browser.tagged(id)})

    @app.get("/api/clips/{id}/bvh")
    def download(id: int, start: int, end: int) -> Response:
        name, data = browser.cut(id, (start, end))
        return Response(
            data,
            media_type="application/octet-stream",
            headers={"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"},
        )

    @app.post("/api/motion/{size}")
    def motion(size: Literal["preview", "whole"], part: Part) -> Response:
        poses, timing = motion_of(part)
        packed = (
            pack_motion(poses[:PREVIEW_FRAMES], 2)
            if size == "preview"
            else pack_motion(poses, 1 + len(poses) // MAX_SENT_FRAMES)
        )
        return _json(packed | {"range": timing.to_source(0, timing.length)})

    @app.post("/api/align")
    def align(ask: Comparison) -> Response:
        return _json({"path": browser.align(motion_of(ask.query)[0], motion_of(ask.hit)[0], ask.mirrored)})

    @app.post("/api/upload")
    async def upload(request: Request, name: str) -> Response:
        key = "u" + secrets.token_hex(8)
        suffix = Path(name).suffix.lower()
        path = uploads / (key + suffix * (is_video(name) or suffix in (*SUFFIXES, *COMPANION_SUFFIXES, *UNREADABLE)))
        try:
            with path.open("wb") as stream:
                async for chunk in request.stream():
                    stream.write(chunk)
            await run_in_threadpool(browser.motion, path)
        except BaseException as error:
            path.unlink(missing_ok=True)
            if isinstance(error, MocapError):
                raise MocapError(str(error).replace(str(path.resolve()), name)) from None
            raise
        uploaded[key] = path
        while len(uploaded) > KEPT_UPLOADS:
            uploaded.pop(next(iter(uploaded))).unlink()
        return _json({"source": key})

    @app.post("/api/tags")
    def edit(ask: TagEdit, request: Request) -> Response:
        removals = [Removal(tidy(each.kind), tidy(each.label), each.frames) for each in ask.remove]
        author = f"the web app at {request.client.host}" if request.client else "the web app"
        with browser.session():
            ranges = {browser.clip_as_shown(each.id, each.digest): each.frames for each in ask.clips}
            changed = browser.edit(ranges, Edit(ask.set, ask.add, removals, must_remove=ask.shown), author)
        return _json({"clips": changed})

    @app.post("/api/teach")
    def teach() -> Response:
        return _json(library.teach())

    @app.get("/figure.{kind}")
    def figure(kind: Literal["js", "css"]) -> Response:
        return Response(asset(f"figure.{kind}"), media_type="text/javascript" if kind == "js" else "text/css")

    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers refuse to run
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app
