"""Cuts a stretch of a file into blocks, and notices if the file is replaced meanwhile."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO, cast

from sitcast.core.reading import Source
from sitcast.readers import lines
from sitcast.readers.blocks import Carry
from sitcast.store.fingerprint import Fingerprint, Head, Tape, open_tape


class Replaced(Exception):
    """The file was rotated or copied over while it was being read."""


@dataclass(frozen=True)
class Job:
    path: str
    source: Source
    head: Head  # what the file began with when it was recognised
    offset: int = 0
    carry: Carry = field(default_factory=Carry)
    not_after: datetime | None = None  # the end of the next file in its rotated set
    stop: int | None = None  # the end of a line, if not that of the file
    whole: bool = False  # a table or a document
    small: str | None = None  # for a small log that is read from its start: a stamp that changes with the file

    @property
    def key(self) -> tuple[str, str]:
        return self.source.site, self.path

    def check(self, head: bytes) -> None:
        if not self.head.begins(head):
            raise Replaced

    def check_again(self, stream: IO[bytes]) -> None:
        """A file that is truncated in place may already have grown past the offset again."""
        if stream.seekable():
            self.check(os.pread(stream.fileno(), self.head.length, 0))


@contextmanager
def cutter_for(job: Job, limit: int | None = None) -> Iterator["Cutter"]:
    with open_tape(job.path) as tape:
        job.check(tape.opened.head)
        tape.wind_to(job.offset)
        if tape.position < job.offset:
            raise Replaced
        tape.stop = job.stop
        yield Cutter(job, tape, limit)


class Cutter:
    """Blocks of whole lines. `marks` gains the offset and the fingerprint after each."""

    def __init__(self, job: Job, tape: Tape, limit: int | None) -> None:
        self._job, self._tape, self._limit = job, tape, limit
        self.marks: deque[tuple[int, Fingerprint]] = deque()
        self.offset, self.damage = job.offset, tape.opened.damage
        self.fingerprint: Fingerprint | None = None
        self.rest: bytes | None = None  # after the last newline, once the end is reached

    def __iter__(self) -> Iterator[bytes]:
        tape, stream = self._tape, self._tape.opened.stream
        size = os.fstat(stream.fileno()).st_size if stream.seekable() else float("inf")
        stop = self.offset + (self._limit or float("inf"))
        readable = cast(IO[bytes], tape)
        small = self._limit and self._limit < lines.BLOCK_SIZE
        for block in (
            lines.blocks(readable, self._limit or 0) if small else lines.sized_blocks(readable, tape.opened.head)
        ):
            self._job.check_again(stream)
            cut = block.rfind(b"\n") + 1
            self.fingerprint = tape.fingerprint()
            if cut:
                self.offset = tape.line_end
                self.marks.append((self.offset, self.fingerprint))
                yield block[:cut]
            if cut < len(block) or tape.position >= size:
                self.rest = block[cut:]
                return
            if tape.position >= stop:
                return
        self._job.check_again(stream)
        self.rest, self.fingerprint = b"", self.fingerprint or tape.fingerprint()
