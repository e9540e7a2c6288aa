"""Tags as CSV, JSON and sidecar files, and users' own tags read back from any of them."""

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mocapstyle.errors import MocapError
from mocapstyle.results import TaggedClip
from mocapstyle.store.labels import KEYWORD, RESERVED
from mocapstyle.tagging.table import DIGEST, KEYWORDS, SOURCE, Row, read_table, read_text, to_cell

SIDECAR = ".mocapstyle.json"  # added to the clip's whole name


def clips_to_json(clips: Sequence[TaggedClip]) -> str:
    return json.dumps({"clips": clips}, default=vars) + "\n"


def _joined(words: Sequence[str]) -> str:
    stream = io.StringIO()
    csv.writer(stream, lineterminator="").writerow(words)
    return stream.getvalue()


def clips_to_csv(clips: Sequence[TaggedClip]) -> str:
    """A row for each clip, then one for each of its labelled ranges."""
    rows: list[dict[str, object]] = []
    for clip in clips:
        # The x keeps a spreadsheet from taking a digest for a number.
        place = {"file": clip.path, "character": clip.character, DIGEST: "x" + clip.digest}
        row = place | {KEYWORDS: _joined(clip.keywords), "#valence": clip.valence, "#arousal": clip.arousal}
        for kind, tag in clip.tags.items():
            if tag.label:
                row |= {kind: tag.label, kind + SOURCE: tag.source, f"{kind} #confidence": tag.confidence}
        rows.append(row | {f"#{name}": value for name, value in clip.facts.items()})
        for span in clip.ranges:
            label = (
                {KEYWORDS: _joined([span.label or ""])}
                if span.kind == KEYWORD
                else {span.kind: span.label, span.kind + SOURCE: "user"}
            )
            rows.append(place | {"start": span.start, "end": span.end} | label)
    others = {name for row in rows for name in row}.union([KEYWORDS, DIGEST]).difference(RESERVED)
    columns = [*RESERVED, *sorted(others, key=lambda name: (name.startswith("#"), name == DIGEST, name))]
    stream = io.StringIO()
    table: tuple[Sequence[object], ...] = (columns, *([row.get(name) for name in columns] for row in rows))
    csv.writer(stream, lineterminator="\n").writerows(
        [to_cell(cell) if isinstance(cell, str) else cell for cell in line] for line in table
    )
    return stream.getvalue()


def is_export(path: Path) -> bool:
    with path.open("rb") as stream:
        first = stream.readline(2**16)
    return not first or first.startswith(b'{"clips": [') or first.rstrip().endswith(DIGEST.encode())


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value


def _json_rows(path: Path) -> list[Row]:
    rows = []
    try:
        for clip in json.loads(read_text(path))["clips"]:
            file = str(path.resolve()).removesuffix(SIDECAR) if path.name.endswith(SIDECAR) else _text(clip["path"])
            row = Row(
                file,
                {},
                character=max(int(clip.get("character", 0)), 0),
                where=str(path),
                digest=_text(clip.get("digest", "")),
            )
            own = {kind: _text(tag["label"]) for kind, tag in clip["tags"].items() if tag["source"] == "user"}
            rows.append(row._replace(labels=own, keywords=tuple(map(_text, clip.get("keywords", ())))))
            for span in clip.get("ranges", ()):
                part, label = row._replace(start=int(span["start"]), end=int(span["end"])), _text(span["label"])
                rows.append(
                    part._replace(labels={_text(span["kind"]): label})
                    if span["kind"]
                    else part._replace(keywords=(label,))
                )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        raise MocapError(f"{path} is not JSON as `mocapstyle export --json` writes it") from None
    return [row for row in rows if row.labels or row.keywords]


def read_exported(source: Path) -> list[Row]:
    """The user's labels in a CSV or JSON export, or in all the sidecar files under a folder."""
    if source.is_dir():
        if not (sidecars := sorted(source.rglob("*" + SIDECAR))):
            raise MocapError(f"{source} holds no sidecar files; write them with `mocapstyle export --sidecars`")
        return [row for sidecar in sidecars for row in _json_rows(sidecar)]
    return _json_rows(source) if source.suffix.lower() == ".json" else read_table(source)
