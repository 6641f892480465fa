"""Tells from a file's name which log it belongs to, and its place among that log's rotated files."""

import os
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")

ARCHIVES = (".gz", ".bz2", ".xz", ".zst")
# logrotate puts a number or a date at the end of the name or, with `extension`, before its last part.
_NAME = re.compile(
    r"(?P<stem>.+?)(?P<mark>(?:[-._][0-9]|(?<=[A-Za-z])[0-9]{6})[-0-9_.:T]*?)?(?P<extension>\.[A-Za-z]+)??"
    rf"(?P<old>\.old)?(?:{'|'.join(map(re.escape, ARCHIVES))})?",
    re.DOTALL,
)


class Rotation(NamedTuple):
    log: str  # the path without what rotation adds: auth.log for auth.log.2.gz and for auth.log-20260301
    number: int | None  # as in auth.log.2, where the higher is the older
    date: str  # any other mark, such as -20260301

    @property
    def is_rotated(self) -> bool:
        return self.number is not None or bool(self.date)

    @property
    def order(self) -> tuple[bool, int, str]:
        """Sorts one log's files from the oldest to the newest."""
        return not self.is_rotated, -(self.number or 0), self.date


@lru_cache(maxsize=1 << 16)
def rotation(path: str) -> Rotation:
    folder, name = os.path.split(path)
    parts = _NAME.fullmatch(name)
    if parts is None:
        return Rotation(path, None, "")
    log, mark = os.path.join(folder, parts["stem"] + (parts["extension"] or "")), parts["mark"] or parts["old"] or ""  # noqa: PTH118
    return Rotation(log, int(mark[1:]), "") if re.fullmatch(r"\.[0-9]{1,4}", mark) else Rotation(log, None, mark)


def oldest_first(items: Iterable[Item], rotation_of: Callable[[Item], Rotation]) -> list[Item]:
    """Each log's files together and in order. The logs keep the order in which they first appear."""
    logs: dict[str, list[Item]] = {}
    for item in items:
        logs.setdefault(rotation_of(item).log, []).append(item)
    return [item for own in logs.values() for item in sorted(own, key=lambda item: rotation_of(item).order)]
