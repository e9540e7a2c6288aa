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
from mocapstyle.export.ranges import range_name
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.timing import Timing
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


class Edit(BaseModel):
    ids: list[int] = Field(min_length=1)
    set: dict[str, str] = {}
    add: list[str] = []
    unset: list[str] = []
    frames: tuple[int, int] | None = None


def _json(value: Any, status: int = 200) -> Response:
    return Response(json.dumps(value, default=vars), status, media_type="application/json")


def create_app(library: Library, uploads: Path, token: str | None = None) -> FastAPI:
    app, browser = FastAPI(openapi_url=None), library.browser
    app.add_middleware(Guard, token=token)
    uploaded: dict[str, Path] = {}

    def source_of(part: Part) -> int | Path:
        if isinstance(part.source, str) and part.source not in uploaded:
            raise MocapError("that file is no longer held; drop it again")
        return uploaded[part.source] if isinstance(part.source, str) else part.source

    def motion_of(part: Part) -> tuple[Motion, Timing]:
        return browser.motion(source_of(part), (part.start, part.end))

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
        example: dict[str, Any] = {}
        if ask.like:
            source, frames = source_of(ask.like), (ask.like.start, ask.like.end)
            clip = browser.clip(source) if isinstance(source, int) else None
            example = {"like": clip.path if clip else source, "character": clip.character if clip else 0}
            example |= {
                "frames": None if frames == (None, None) else frames,
                "by": ask.by,
                "mirror": ask.mirror,
                "body": ask.body,
            }
        return _json({"hits": library.search(ask.terms, k=ask.skip + ask.k, fold=ask.fold, **example)[ask.skip :]})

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
        data, name = browser.cut(id, (start, end)), quote(range_name(browser.clip(id).path, "", start, end))
        return Response(
            data,
            media_type="application/octet-stream",
            headers={"Content-Disposition": f"attachment; filename*=UTF-8''{name}"},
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
        path = uploads / (key + (Path(name).suffix if is_video(name) else ".bvh"))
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
    def edit(ask: Edit) -> Response:
        clips = [browser.clip(id) for id in ask.ids]
        for character in {clip.character for clip in clips}:
            paths = [clip.path for clip in clips if clip.character == character]
            library.tag(paths, set=ask.set, add=ask.add, unset=ask.unset, frames=ask.frames, character=character)
        return _json({"clips": len(clips)})

    @app.post("/api/teach")
    def teach() -> Response:
        return _json(library.teach())

    @app.get("/figure.{kind}")
    def figure(kind: Literal["js", "css"]) -> Response:
        return Response(asset(f"figure.{kind}"), media_type="text/javascript" if kind == "js" else "text/css")

    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers refuse to run
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app
