"""The JSON document of a glTF file, and where its buffers lie. Nothing here needs NumPy."""

import json
import os
import struct
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple
from urllib.parse import unquote

from mocapstyle.errors import FormatError
from mocapstyle.formats.text import quoted

MAX_DOCUMENT_BYTES = 2**30  # with any buffers that it embeds
MAX_DOCUMENT_ITEMS = 10_000_000  # JSON takes far more room in memory than in a file
DATA_SCHEME = "data:"
_MAGIC = b"glTF"
_HEADER = struct.Struct("<4sII")  # magic, version, length
_CHUNK = struct.Struct("<I4s")  # length, type


class Container(NamedTuple):
    text: bytes  # the JSON document
    binary: range | None  # the place in a GLB file of its binary chunk


def read_container(path: Path) -> Container:
    """The content says whether it is binary, not the suffix."""
    size = path.stat().st_size
    with path.open("rb") as stream:
        start = stream.read(_HEADER.size + _CHUNK.size)
        if not start.startswith(_MAGIC):
            _check_size(size)
            return Container(start + stream.read(), None)
        if len(start) < _HEADER.size + _CHUNK.size:
            raise FormatError("the file is cut off in its header")
        check_version(str(_HEADER.unpack_from(start)[1]))
        length, kind = _CHUNK.unpack_from(start, _HEADER.size)
        if kind != b"JSON" or len(start) + length > size:
            raise FormatError("the file is cut off or damaged: it has no whole JSON chunk")
        _check_size(length)
        text = stream.read(length).rstrip(b"\0")
        following = stream.read(_CHUNK.size)
        if len(following) < _CHUNK.size:
            return Container(text, None)
        length, kind = _CHUNK.unpack(following)
        return Container(text, range(stream.tell(), min(stream.tell() + length, size)) if kind == b"BIN\0" else None)


def _check_size(size: int) -> None:
    if size > MAX_DOCUMENT_BYTES:
        raise FormatError(f"its JSON is larger than the limit of {MAX_DOCUMENT_BYTES >> 30} GB")


def check_version(version: str) -> None:
    if version.partition(".")[0] != "2":
        raise FormatError(f"it is glTF version {quoted(version)}, and only version 2 can be read")


def parse_document(text: bytes) -> dict[str, Any]:
    if not text or text.isspace():
        raise FormatError("the file is empty")
    if text.count(b",") > MAX_DOCUMENT_ITEMS:
        raise FormatError(f"its JSON holds more than the limit of {MAX_DOCUMENT_ITEMS:,} items")
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"not a glTF file, or one that is cut off or damaged: {error}") from None
    if not isinstance(document, dict) or "asset" not in document:
        raise FormatError("not a glTF file: its JSON has no `asset`")
    return document


def uri_to_path(uri: str, asset: Path) -> Path:
    """The file that a buffer names. It must lie in or below the asset's own folder, even after following links."""
    name = unquote(uri)
    relative = PureWindowsPath(name)  # which takes either kind of slash
    if ":" not in name and "\0" not in name and not relative.anchor and ".." not in relative.parts:
        path = asset.parent.joinpath(*relative.parts)
        if Path(os.path.realpath(path)).is_relative_to(asset.parent.resolve()):  # `resolve` raises on a loop of links
            return path
    raise FormatError(f"its buffer {uri[:80]!r} lies outside the file's own folder, where nothing is read")


def buffer_files(path: Path) -> list[Path]:
    """The files that hold its buffers, whether or not they exist. A file that cannot be read has none."""
    try:
        text = read_container(path).text
        buffers = parse_document(text).get("buffers", []) if b'"uri"' in text else []
        uris = [buffer["uri"] for buffer in buffers if "uri" in buffer]
        return list(dict.fromkeys(uri_to_path(uri, path) for uri in uris if not uri.startswith(DATA_SCHEME)))
    except (FormatError, OSError, TypeError, AttributeError, ValueError):
        return []
