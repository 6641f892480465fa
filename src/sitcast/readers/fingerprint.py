"""Knows a file by its decompressed content, since names and inodes change with every rotation."""

import base64
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple
from zlib import crc32

from sitcast.readers.files import HEAD_SIZE, Opened, open_file

WINDOW = 1 << 17
_MOST_SLACK = 4096
_FAR = 1 << 62


class Head(NamedTuple):
    """Tells whether a file still begins as it did."""

    length: int
    checksum: int

    @classmethod
    def of(cls, data: bytes) -> "Head":
        return cls(len(data), crc32(data))

    def begins(self, data: bytes) -> bool:
        """An empty file must still be empty."""
        return crc32(data[: self.length or None]) == self.checksum


@dataclass(frozen=True)
class Fingerprint:
    """Checksums of a content's first `length` bytes."""

    length: int
    head: int  # of the first HEAD_SIZE of them
    edge: int  # of the last WINDOW of them
    lines: str  # of that window up to each of its line ends, packed; these tell a shorter copy
    starts: list[str]  # as `beginnings` gives them
    slack: int = 0  # closing brackets after them, which give way when a document grows


class Relation(Enum):
    OTHER = "other content"
    SAME = "the same content"
    LONGER = "the content, and more"
    PART = "the beginning of the content"
    ALIKE = "shorter, and the same as far as can be told"


class HashingReader:
    """Reads an open file forwards, and keeps the bytes that a fingerprint at its position needs."""

    def __init__(self, opened: Opened) -> None:
        self.opened = opened
        self.position = self.line_end = 0
        self.stop: int | None = None  # the end of a line, past which nothing is read
        self._head, self._window = opened.head, b""

    def read(self, size: int) -> bytes:
        return self._passed(
            self.opened.stream.read(size if self.stop is None else min(size, self.stop - self.position))
        )

    def readline(self, size: int) -> bytes:
        return self._passed(self.opened.stream.readline(size))

    def _passed(self, data: bytes) -> bytes:
        if cut := data.rfind(b"\n") + 1:
            self.line_end = self.position + cut
        if self.position <= len(self._head) < HEAD_SIZE:  # the file may have grown since it was opened
            self._head += data[len(self._head) - self.position : HEAD_SIZE - self.position]
        self.position += len(data)
        self._window = (self._window + data[-WINDOW - _MOST_SLACK :])[-WINDOW - _MOST_SLACK :]
        return data

    def skip_to(self, position: int = _FAR) -> None:
        """Stops at the end of the file, if that comes first."""
        stream = self.opened.stream
        if stream.seekable() and len(self._head) == HEAD_SIZE:
            start = min(position, stream.seek(0, 2)) - WINDOW - _MOST_SLACK
            self.position = stream.seek(max(start, self.position))
        while self.position < position and self.read(min(position - self.position, 1 << 20)):
            pass

    def catch_up(self) -> None:
        """Moves to where a seekable stream stands, after it was read directly."""
        position = self.opened.stream.tell()
        self.opened.stream.seek(self.position)
        self.skip_to(position)

    def fingerprint(self, closers: bytes = b"") -> Fingerprint:
        """Of all that was read so far, without any of the bytes in `closers` at its end."""
        slack = min(len(self._window) - len(self._window.rstrip(closers)), _MOST_SLACK, max(self.position - 1, 0))
        length = self.position - slack
        edge, checksum, sums = self._before(length, WINDOW), 0, []
        for line in edge.split(b"\n"):
            sums += [checksum := crc32(line, checksum)] if line else []
            checksum = crc32(b"\n", checksum)
        lines = base64.b64encode(struct.pack(f"<{len(sums)}I", *sums)).decode()
        head = self._head[:length]
        return Fingerprint(length, crc32(head), crc32(edge), lines, beginnings(head), slack)

    def _before(self, end: int, size: int) -> bytes:
        return self._window[: len(self._window) - (self.position - end)][-size:]

    def relation(self, known: Fingerprint) -> Relation:
        """How the file compares with a known content. The reader only moves forwards, so ask shortest first."""
        head = self._head
        same_head = crc32(head[: known.length]) == known.head
        if not same_head and len(head) >= min(known.length, HEAD_SIZE):
            return Relation.OTHER
        self.skip_to(known.length + known.slack + 1)
        if self.position >= known.length:
            if crc32(self._before(known.length, WINDOW)) != known.edge:
                return Relation.OTHER
            return Relation.LONGER if self.position > known.length + known.slack else Relation.SAME
        start, sums = max(known.length - WINDOW, 0), set(struct.iter_unpack("<I", base64.b64decode(known.lines)))

        def agrees_to(end: int) -> bool:
            return (crc32(self._before(end, end - start).rstrip(b"\n")),) in sums

        if self.line_end > start and not agrees_to(self.line_end):
            return Relation.OTHER
        # A copy may end within a line. In a small file, that line may be all that differs.
        if self.line_end > start and (same_head or agrees_to(self.position)):
            return Relation.PART
        return Relation.ALIKE


@contextmanager
def open_hashing(path: str) -> Iterator[HashingReader]:
    with open_file(path) as opened:
        yield HashingReader(opened)


def holds(path: str, known: Fingerprint) -> bool:
    """Whether the file begins with the whole of the known content."""
    try:
        with open_hashing(path) as reader:
            return reader.relation(known) in (Relation.SAME, Relation.LONGER)
    except OSError:
        return False


def beginnings(head: bytes) -> list[str]:
    """Checksums of the first 1, 2, 4, 8 and so on bytes. A file that grows only adds to its list."""
    return [f"{size}:{crc32(head[:size]):x}" for size in (1 << power for power in range(len(head).bit_length()))]
