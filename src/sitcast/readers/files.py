"""Finds the files that a source names, and opens them whatever their compression."""

import glob
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import IO, Any, TypeVar

from sitcast.core.errors import NO_SUCH_FILE, SitcastError

Item = TypeVar("Item")

STANDARD_INPUT = "-"
HEAD_SIZE = 1 << 16
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_COMPRESSIONS = {
    rb"\x1f\x8b": "isal.igzip",
    rb"BZh[1-9](?:1AY|\x17rE)": "bz2",
    rb"\xfd7zXZ\0": "lzma",
    rb"\x28\xb5\x2f\xfd": _ZSTD,
}
ARCHIVES = (".gz", ".bz2", ".xz", ".zst")
ARCHIVE_ENDING = f"(?:{'|'.join(map(re.escape, ARCHIVES))})"
_ROTATED = re.compile(rf"(?P<base>.*?)(?:\.(?P<number>[0-9]{{1,4}}))?{ARCHIVE_ENDING}?")


def find(pattern: str) -> list[str]:
    """The files of a path, a folder and its subfolders, or a glob pattern. A rotated set comes newest first."""
    if pattern == STANDARD_INPUT:
        return [pattern]
    path = Path(pattern).expanduser()
    matches = [path] if os.path.lexists(path) else [Path(match) for match in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    if not matches:
        raise SitcastError(NO_SUCH_FILE, pattern)
    found = [file for match in matches for file in (_walk(match) if match.is_dir() else [match])]
    if not found:
        raise SitcastError("the folder holds no files", pattern)
    return sorted(map(str, found), key=lambda file: (*rotation(file), file))


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        # Not sockets and pipes: reading one would wait for ever.
        yield from (Path(parent, name) for name in names if not name.startswith(".") and Path(parent, name).is_file())


def rotation(path: str) -> tuple[str, int]:
    """The name of the file's rotated set, and its number there: the higher, the older."""
    match = _ROTATED.fullmatch(path)
    return (match["base"], int(match["number"] or -1)) if match else (path, -1)


def newest_first(items: Iterable[Item], path: Callable[[Item], str]) -> list[Item]:
    """Within each rotated set. The sets keep their order."""
    placed = [(rotation(path(item)), item) for item in items]
    sets = {base: place for place, base in enumerate(dict.fromkeys(base for (base, _), _ in placed))}
    return [item for _, item in sorted(placed, key=lambda pair: (sets[pair[0][0]], pair[0][1]))]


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
