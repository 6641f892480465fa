"""Keeps followed files open, so that one which is moved away or deleted can still be read to its end."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from sitcast.follow.listing import Entry

_MOST_HELD = 200
_HOLD = 60  # seconds for which a file that has left may still be written to


class OpenFiles:
    def __init__(self) -> None:
        self._open: dict[tuple[int, int, str], tuple[int, Entry]] = {}
        self._listed: dict[tuple[int, int, str], float] = {}

    def hold(self, entry: Entry) -> None:
        if entry.inode in self._open:
            self._open[entry.inode] = self._open.pop(entry.inode)
        elif sys.platform == "linux" and not (entry.sibling_of or entry.is_nameless):
            with suppress(OSError):
                self._open[entry.inode] = os.open(entry.path, os.O_RDONLY), entry
                self._listed[entry.inode] = time.monotonic()
        if len(self._open) > _MOST_HELD:
            self._release(next(iter(self._open)))

    def departed(self, entries: Sequence[Entry]) -> Iterator[Entry]:
        """The open files that are not among the `entries` any more."""
        listed = {entry.inode for entry in entries}
        for inode, (descriptor, entry) in list(self._open.items()):
            if inode in listed:
                self._listed[inode] = time.monotonic()
            else:
                yield replace(entry, path=f"/proc/self/fd/{descriptor}", stat=os.fstat(descriptor), siblings=None)

    def release_finished(self) -> None:
        """Call it when all that is known has been read."""
        for inode, (descriptor, _) in list(self._open.items()):
            if time.monotonic() - self._listed[inode] > _HOLD and time.time() - os.fstat(descriptor).st_mtime > _HOLD:
                self._release(inode)

    def _release(self, inode: tuple[int, int, str]) -> None:
        os.close(self._open.pop(inode)[0])
        del self._listed[inode]

    def close(self) -> None:
        for inode in list(self._open):
            self._release(inode)
