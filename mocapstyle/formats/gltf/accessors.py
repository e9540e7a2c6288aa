"""Arrays from a glTF file's buffers. Only the bytes that are asked for are read."""

import base64
import io
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from mocapstyle.errors import FormatError
from mocapstyle.formats import limits
from mocapstyle.formats.gltf.container import DATA_SCHEME, uri_to_path

COMPONENT_TYPES = {
    code: np.dtype(name)
    for code, name in {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}.items()
}
WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}
MAX_STRIDE = 252  # bytes, by the specification
COMPRESSIONS = ("EXT_meshopt_compression", "KHR_meshopt_compression")


def item(items: list[Any], index: Any) -> Any:
    """Python would take a negative index too."""
    if type(index) is not int or not 0 <= index < len(items):
        raise FormatError(f"the file is damaged: it refers to item {str(index)[:20]} of a list of {len(items)}")
    return items[index]


def _size(description: dict[str, Any], key: str) -> int:
    """A count or an offset; 0 if there is none."""
    value = description.get(key, 0)
    if type(value) is not int or value < 0:
        raise FormatError(f"the file is damaged: a {key} is {str(value)[:20]}")
    return value


class Accessors:
    """The files that it opens are closed by `files`."""

    def __init__(self, path: Path, document: dict[str, Any], binary: range | None, files: ExitStack) -> None:
        self._path = path
        self._document = document
        self._binary = binary
        self._files = files
        self._buffers: dict[int, tuple[BinaryIO, range]] = {}

    def describe(self, index: int) -> dict[str, Any]:
        return item(self._document["accessors"], index)

    def count(self, index: int) -> int:
        return _size(self.describe(index), "count")

    def read(self, index: int, width: int, rows: range | None = None) -> np.ndarray:
        """(rows, width): all of an accessor, or consecutive rows of it. Normalised integers become floats."""
        accessor = self.describe(index)
        if WIDTHS.get(accessor["type"]) != width:
            raise FormatError(f"the file is damaged: accessor {index} should have {width} values in each element")
        rows = range(_size(accessor, "count")) if rows is None else rows
        limits.check_values(width * (rows.stop - rows.start))
        dtype = COMPONENT_TYPES[accessor["componentType"]]
        if "bufferView" in accessor:
            values = self._elements(accessor, dtype, width, rows)
        elif "sparse" in accessor:
            values = np.zeros((len(rows), width), dtype)
        else:
            raise FormatError(f"accessor {index} has no data, or has it in a compressed form that cannot be read")
        if "sparse" in accessor:
            values = self._with_sparse(values, accessor["sparse"], rows, _size(accessor, "count"))
        if accessor.get("normalized") and dtype.kind != "f":
            return np.maximum(values / np.float32(np.iinfo(dtype).max), -1)
        return values

    def _with_sparse(self, values: np.ndarray, sparse: dict[str, Any], rows: range, count: int) -> np.ndarray:
        changes = range(min(_size(sparse, "count"), count))
        index_type = COMPONENT_TYPES[sparse["indices"]["componentType"]]
        indices = self._elements(sparse["indices"], index_type, 1, changes)[:, 0].astype(np.int64)
        if ((indices < 0) | (indices >= count)).any():
            raise FormatError("the file is damaged: a sparse accessor changes an element that it does not have")
        inside = (indices >= rows.start) & (indices < rows.stop)
        changed = values.copy()
        new = self._elements(sparse["values"], values.dtype, values.shape[1], changes)
        changed[indices[inside] - rows.start] = new[inside]
        return changed

    def _elements(self, source: dict[str, Any], dtype: np.dtype, width: int, rows: range) -> np.ndarray:
        """(rows, width), from the `bufferView` and `byteOffset` of `source`."""
        view = item(self._document["bufferViews"], source["bufferView"])
        if "extensions" in view and any(name in view["extensions"] for name in COMPRESSIONS):
            raise FormatError("its animation is compressed with meshopt, which cannot be read")
        if not rows:
            return np.zeros((0, width), dtype)
        element = width * dtype.itemsize
        stride = _size(view, "byteStride") or element
        first = _size(source, "byteOffset") + rows.start * stride
        length = (len(rows) - 1) * stride + element
        if not element <= stride <= MAX_STRIDE or first + length > _size(view, "byteLength"):
            raise FormatError("the file is damaged: an accessor does not fit its buffer view")
        limits.check_values(length // dtype.itemsize)
        data = self._bytes(view["buffer"], _size(view, "byteOffset") + first, length)
        values = np.ndarray((len(rows), width), dtype, data, strides=(stride, dtype.itemsize))
        return values if stride == element else values.copy()

    def _bytes(self, buffer: int, offset: int, length: int) -> bytes:
        if buffer not in self._buffers:
            self._buffers[buffer] = self._open(item(self._document["buffers"], buffer).get("uri"))
        stream, extent = self._buffers[buffer]
        if offset + length <= len(extent):
            stream.seek(extent.start + offset)
            if len(data := stream.read(length)) == length:
                return data
        raise FormatError("the file or its buffer is cut off: it holds less data than it declares")

    def _open(self, uri: str | None) -> tuple[BinaryIO, range]:
        """A stream, and the part of it that is the buffer."""
        if uri is None:
            if self._binary is None:
                raise FormatError("the file is cut off or damaged: it has no binary chunk")
            return self._files.enter_context(self._path.open("rb")), self._binary
        if uri.startswith(DATA_SCHEME):
            data = base64.b64decode(uri.partition(",")[2])
            return io.BytesIO(data), range(len(data))
        path = uri_to_path(uri, self._path)
        if not path.is_file():
            raise FormatError(f"its buffer {path.name} is missing; keep it beside the file")
        return self._files.enter_context(path.open("rb")), range(path.stat().st_size)
