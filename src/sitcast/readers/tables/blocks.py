"""Cuts a stream into blocks of whole lines."""

from collections.abc import Iterator
from typing import IO

from sitcast.readers.tables.table import BLOCK_BYTES, MAX_ROW_BYTES

OVERLONG = b"\x7foverlong"  # stands for a line that is over the limit


def line_blocks(head: bytes, stream: IO[bytes]) -> Iterator[bytes]:
    """Each block ends in a line feed, unless it is the file's last line and that has none."""
    old_mac = head.count(b"\r", 0, 65536) > 2 * head.count(b"\n", 0, 65536)
    block, rest, skipping = head or stream.read(BLOCK_BYTES), b"", False
    while block:
        if old_mac:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if b"\0" in block:  # a crash leaves runs of them
            block = block.replace(b"\0", b"")
        if skipping:
            _, newline, block = block.partition(b"\n")
            skipping = not newline
        if end := block.rfind(b"\n") + 1:
            yield b"".join((rest, memoryview(block)[:end]))
            rest = b""
        rest += block[end:]
        if len(rest) > MAX_ROW_BYTES:
            yield OVERLONG + b"\n"
            rest, skipping = b"", True
        block = stream.read(BLOCK_BYTES)
    if rest:
        yield rest
