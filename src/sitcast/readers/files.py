"""Finds the files that a source names, and opens them whatever their compression."""

import glob
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import IO, Any, cast

from sitcast.core.errors import NO_SUCH_FILE, SitcastError

STANDARD_INPUT = "-"
HEAD_SIZE = 1 << 16
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_COMPRESSIONS = {
    rb"\x1f\x8b": "isal.igzip",
    rb"BZh[1-9](?:1AY|\x17rE)": "bz2",
    rb"\xfd7zXZ\0": "lzma",
    rb"\x28\xb5\x2f\xfd": _ZSTD,
}


def find(pattern: str) -> list[str]:
    """The files of a path, a folder and its subfolders, or a glob pattern."""
    if pattern == STANDARD_INPUT:
        return [pattern]
    path = Path(pattern).expanduser()
    matches = [path] if os.path.lexists(path) else [Path(match) for match in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    if not matches:
        raise SitcastError(NO_SUCH_FILE, pattern)
    found = [file for match in matches for file in (_walk(match, {match.resolve()}) if match.is_dir() else [match])]
    if not found:
        raise SitcastError("the folder holds no files", pattern)
    return sorted(map(str, found))


def _walk(folder: Path, entered: set[Path]) -> Iterator[Path]:
    """What cannot be looked into is listed too, so that opening it names the reason."""
    try:
        children = [child for child in folder.iterdir() if not child.name.startswith(".")]
    except OSError:
        yield folder
        return
    for child in sorted(children, key=lambda child: (os.path.islink(child), child.name)):  # noqa: PTH114
        try:
            mode = child.stat().st_mode
        except FileNotFoundError:  # a broken link, or a file that rotation has just taken
            mode = 0
            yield from [child] if child.is_symlink() else []
        except OSError:
            mode = 0
            yield child
        if S_ISREG(mode):  # reading a socket or a pipe would wait for ever
            yield child
        # A link may lead back to a folder that was read, or to one above it.
        elif S_ISDIR(mode) and (real := child.resolve()) not in entered and real not in folder.resolve().parents:
            entered.add(real)
            yield from _walk(child, entered)


def shown(path: str) -> str:
    return "standard input" if path == STANDARD_INPUT else path


def stamp_of(stat: os.stat_result) -> tuple[int, int, int]:
    """Changes whenever the file does."""
    return stat.st_ino, stat.st_size, stat.st_mtime_ns


class Contents(io.RawIOBase):
    """A stream of these pieces of bytes, none of them empty."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._piece = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._piece or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(piece))
        buffer[:size], self._piece = piece[:size], piece[size:]
        return size


def joined(pieces: Iterable[bytes]) -> IO[bytes]:
    return io.BufferedReader(Contents(filter(None, pieces)), HEAD_SIZE)


class Opened:
    """A file's decompressed `stream`, at its start, with a copy of its first bytes in `head`."""

    def __init__(self, stream: IO[bytes], damage: list[str]) -> None:
        self.damage = damage  # gains the reason if the stream ends early
        self.head = stream.read(HEAD_SIZE)
        if stream.seekable():
            stream.seek(-len(self.head), io.SEEK_CUR)
        self.stream = (
            stream if stream.seekable() else joined(chain([self.head], iter(partial(stream.read, 1 << 20), b"")))
        )

    def has_more(self) -> bool:
        return bool(cast(io.BufferedReader, self.stream).peek(1))


def _until_damage(archive: io.BufferedIOBase, damage: list[str]) -> Iterator[bytes]:
    """In small pieces, because a read that fails returns nothing of what it had unpacked."""
    try:
        yield from iter(partial(archive.read1, HEAD_SIZE), b"")
    except Exception as error:  # each decompressor has classes of its own
        damage.append(f"the compressed file is cut short or damaged ({error})")


@contextmanager
def open_file(path: str) -> Iterator[Opened]:
    with ExitStack() as stack:
        opened = Opened(sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(Path(path).open("rb")), [])
        if module := next((name for magic, name in _COMPRESSIONS.items() if re.match(magic, opened.head)), None):
            archive = stack.enter_context(import_module(module).open(opened.stream, "rb"))
            opened = Opened(joined(_until_damage(archive, opened.damage)), opened.damage)
        yield opened
