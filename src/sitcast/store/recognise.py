"""Tells which origin a file is, and whether it has anything new."""

import os
from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

from sitcast.readers.files import HEAD_SIZE
from sitcast.store import origins
from sitcast.store.catalog import Catalog
from sitcast.store.fingerprint import Relation, Tape, beginnings, holds, open_tape
from sitcast.store.listing import Entry
from sitcast.store.origins import Origin
from sitcast.store.portions import Replaced

QUIET = 2.0  # seconds without a write, after which a followed file is taken as it is


@dataclass(frozen=True)
class Recognised:
    head: bytes
    compressed: bool
    stamp: str  # saves unpacking or parsing a file again to find that it is unchanged
    origin: Origin | None = None
    news: bool = True
    partial: bool = False  # a copy of the beginning of the origin, or one still being written


def content_clues(origin: Origin) -> list[str]:
    starts = origin.fingerprint.starts if origin.fingerprint else []
    return [*(f"begins {start}" for start in starts), *(f"is known by {start}" for start in starts[-1:])]


def blank_clue(entry: Entry) -> str:
    """Files that gave nothing are known by their names."""
    return f"blank {entry.place}"


def recognise(catalog: Catalog, entry: Entry, listed: Set[str], follow: bool) -> Recognised:
    """`listed` holds the places of the files that are read with it."""
    site, stat = entry.source.site, entry.stat
    with open_tape(entry.path) as tape:
        head, compressed = tape.opened.head, not tape.opened.stream.seekable()
        facts = head, compressed, f"stamp {stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {crc32(head)}"
        if compressed and _is_being_packed(entry, follow):
            return Recognised(*facts, news=False, partial=True)
        if not head:
            return Recognised(*facts)
        for origin in origins.find(catalog, site, facts[2]):
            return Recognised(*facts, origin, news=False)
        starts = beginnings(head)
        candidates = origins.find(catalog, site, f"begins {starts[-1]}", *(f"is known by {start}" for start in starts))
        related = _related(tape, candidates)
        cut_short = bool(tape.opened.damage)
        content = tape.fingerprint() if any(relation is Relation.ALIKE for _, relation in related) else None
    for origin, relation in related:
        if relation is Relation.SAME:
            unread = origin.ending is None or bool(origin.damage) or (origin.whole and not has_left(origin, entry))
            return Recognised(*facts, origin, news=unread and not (cut_short and not origin.damage))
        if relation is Relation.PART and origin.fingerprint and (origin.ending or origin.offset):
            return Recognised(*facts, origin, news=False, partial=True)
        if relation is Relation.ALIKE and content and has_left(origin, entry):
            unfinished = len(head) == HEAD_SIZE and (cut_short or (follow and entry.age < QUIET))
            if unfinished or holds(origin.path, content):
                return Recognised(*facts, origin, news=False, partial=True)
            if Path(entry.path).stat().st_size != stat.st_size:
                raise Replaced
    for origin, relation in related:
        if relation is Relation.LONGER and not _only_starts_alike(origin, entry, listed):
            return Recognised(*facts, origin)
    return Recognised(*facts)


def _related(tape: Tape, candidates: list[Origin]) -> list[tuple[Origin, Relation]]:
    """The longest first."""
    known = sorted(
        ((origin.fingerprint, origin) for origin in candidates if origin.fingerprint),
        key=lambda pair: pair[0].length + pair[0].slack,
    )
    return [(origin, tape.relation(fingerprint)) for fingerprint, origin in known][::-1]


def _is_being_packed(entry: Entry, follow: bool) -> bool:
    return follow and entry.age < QUIET and os.path.exists(os.path.splitext(entry.path)[0])  # noqa: PTH110, PTH122


def has_left(origin: Origin, entry: Entry) -> bool:
    return origin.path != entry.place


def is_still_in_place(origin: Origin, listed: Set[str]) -> bool:
    return origin.path in listed and origin.fingerprint is not None and holds(origin.path, origin.fingerprint)


def _only_starts_alike(origin: Origin, entry: Entry, listed: Set[str]) -> bool:
    """The origin's own file is still there, is no unfinished copy, and does not go on as this one does."""
    cut_short = origin.damage or (not origin.whole and origin.fingerprint and origin.fingerprint.length > origin.offset)
    if cut_short or not (has_left(origin, entry) and is_still_in_place(origin, listed)):
        return False
    with open_tape(entry.path) as tape:
        tape.wind_to()
        # Asked twice, since the file may have been truncated in between.
        return not holds(origin.path, tape.fingerprint()) and is_still_in_place(origin, listed)
