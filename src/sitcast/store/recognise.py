"""Tells which origin a file is, and whether it has anything new."""

from collections.abc import Set
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from sitcast.readers.files import HEAD_SIZE
from sitcast.store import origins
from sitcast.store.catalog import Catalog
from sitcast.store.cutting import Replaced
from sitcast.store.fingerprint import Head, Relation, Tape, beginnings, holds, open_tape
from sitcast.store.listing import Entry
from sitcast.store.origins import Origin

QUIET = 2.0  # seconds without a write, after which a followed file is taken as it is


class Verdict(Enum):
    NEWS = "there is something to read, in a known origin or in a new one"
    KNOWN = "all of it is stored"
    PARTIAL = "a copy of an origin's beginning, or an archive that is still being written"


@dataclass(frozen=True)
class Recognised:
    head: Head
    compressed: bool
    stamp: str  # saves unpacking or parsing a file again to find that it is unchanged
    origin: Origin | None = None
    verdict: Verdict = Verdict.NEWS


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
        head, compressed = Head.of(tape.opened.head), not tape.opened.stream.seekable()
        found = Recognised(head, compressed, f"stamp {stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {head.checksum}")
        if compressed and follow and entry.age < QUIET and Path(entry.path).with_suffix("").exists():
            return replace(found, verdict=Verdict.PARTIAL)
        if not head.length:
            return found
        if stamped := origins.find(catalog, site, found.stamp):
            return replace(found, origin=stamped[0], verdict=Verdict.KNOWN)
        starts = beginnings(tape.opened.head)
        candidates = origins.find(catalog, site, f"begins {starts[-1]}", *(f"is known by {start}" for start in starts))
        related = _related(tape, candidates)
        for origin, relation in related:
            if relation is Relation.SAME:
                unread = _is_unread(origin, entry, tape)
                return replace(found, origin=origin, verdict=Verdict.NEWS if unread else Verdict.KNOWN)
            is_part = relation is Relation.PART and (origin.ending or origin.offset)
            if is_part or (relation is Relation.ALIKE and _is_unfinished_copy(origin, entry, tape, follow)):
                return replace(found, origin=origin, verdict=Verdict.PARTIAL)
    grown = (origin for origin, relation in related if relation is Relation.LONGER)
    return replace(found, origin=next((each for each in grown if not _only_starts_alike(each, entry, listed)), None))


def _related(tape: Tape, candidates: list[Origin]) -> list[tuple[Origin, Relation]]:
    """The longest first."""
    known = sorted(
        ((origin.fingerprint, origin) for origin in candidates if origin.fingerprint),
        key=lambda pair: pair[0].length + pair[0].slack,
    )
    return [(origin, tape.relation(fingerprint)) for fingerprint, origin in known][::-1]


def _is_unread(origin: Origin, entry: Entry, tape: Tape) -> bool:
    """Whether a file with the origin's content may still add to its account."""
    if tape.opened.damage and not origin.damage:
        return False
    # A table whose stamp has changed may have been edited between its checksummed parts.
    return origin.ending is None or bool(origin.damage) or (origin.whole and not has_left(origin, entry))


def _is_unfinished_copy(origin: Origin, entry: Entry, tape: Tape, follow: bool) -> bool:
    """For a shorter file that ends where the fingerprint cannot tell. The `tape` stands at its end."""
    if not has_left(origin, entry):
        return False
    is_unfinished = tape.opened.damage or (follow and entry.age < QUIET)
    if (is_unfinished and len(tape.opened.head) == HEAD_SIZE) or holds(origin.path, tape.fingerprint()):
        return True
    if Path(entry.path).stat().st_size != entry.stat.st_size:
        raise Replaced
    return False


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
