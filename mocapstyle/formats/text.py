"""What the text formats share: reading in blocks of lines, and numbers as people and locales write them."""

from collections.abc import Iterator
from typing import BinaryIO

from mocapstyle.errors import FormatError
from mocapstyle.formats import limits

BLOCK_BYTES = 4 * 2**20
MAX_NAME_CHARACTERS = 500
QUOTED_CHARACTERS = 20  # of a faulty word, in a message


def line_blocks(stream: BinaryIO) -> Iterator[bytes]:
    """Runs of whole lines that end in LF, however they end in the file."""
    rest = b""
    block = stream.read(BLOCK_BYTES)
    while block:
        following = stream.read(BLOCK_BYTES) if len(block) >= BLOCK_BYTES else b""
        if block.endswith(b"\r") and following.startswith(b"\n"):
            block = block[:-1]
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        block = rest + block
        if not following:
            yield block if block.endswith(b"\n") else block + b"\n"
            return
        end = block.rfind(b"\n") + 1
        rest = block[end:]
        if len(rest) > limits.MAX_LINE_BYTES:
            raise FormatError(f"a line is longer than the limit of {limits.MAX_LINE_BYTES >> 20} MB")
        yield block[:end]
        block = following


def line_words(stream: BinaryIO) -> Iterator[tuple[int, list[str]]]:
    """The number and the words of each line that has any. A comment starts with `#`."""
    number = 0
    for block in line_blocks(stream):
        if b"\0" in block:
            raise FormatError("the file is not plain text but binary or UTF-16")
        for line in block.decode("utf-8-sig", errors="backslashreplace").split("\n")[:-1]:
            number += 1
            if words := line.partition("#")[0].split():
                yield number, words


def printable(name: str) -> str:
    """A name from a file, made fit for one line of a terminal, a table or a BVH file."""
    return "".join(each if each.isprintable() else " " for each in name[:MAX_NAME_CHARACTERS]).strip()


def quoted(word: str) -> str:
    return repr(word[:QUOTED_CHARACTERS])


def parse_number(word: str, what: str) -> float:
    """A decimal comma is allowed. `what` names the number in an error."""
    try:
        value = float(word.rstrip(",;").replace(",", "."))
    except ValueError:
        raise FormatError(f"{what} is {quoted(word)}, not a number") from None
    if not abs(value) <= limits.MAX_MAGNITUDE:
        raise FormatError(f"{what} is {quoted(word)}, beyond the limit of {limits.MAX_MAGNITUDE:g}")
    return value
