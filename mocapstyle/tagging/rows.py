"""Labels on their way into an index, from a table, an export or a pattern."""

import unicodedata
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

from mocapstyle.store.clips import Content
from mocapstyle.store.labels import KEYWORD

_NONE: Mapping = MappingProxyType({})


class Prediction(NamedTuple):
    label: str
    confidence: str  # as written


class Row(NamedTuple):
    file: str  # as written
    labels: dict[str, str]  # by kind
    start: int | None = None
    end: int | None = None
    character: int = 0
    where: str = ""  # for messages
    keywords: tuple[str, ...] = ()
    take: str | None = None
    # The rest only an export has.
    digest: str = ""  # of the file's content, which finds it wherever it has moved
    is_gone: bool = False  # the file was gone, so whatever has its name is another
    is_edited: Mapping[str, bool] = _NONE  # by kind, whether the cell has been changed since; absent if unknown
    predictions: Mapping[str, Prediction] = _NONE  # of an export that does not show whether they were corrected

    @property
    def content(self) -> Content:
        return Content(self.digest, self.take or "", self.character)

    def pairs(self) -> Iterator[tuple[str, str]]:
        """The kind and label of each of its labels and keywords."""
        yield from self.labels.items()
        yield from ((KEYWORD, word) for word in self.keywords)

    @property
    def has_labels(self) -> bool:
        return bool(self.labels or self.keywords)


def tidy(text: str) -> str:
    """With single spaces, and accents composed as a keyboard types them."""
    return unicodedata.normalize("NFC", " ".join(text.split()))
