"""Tells by its content which stored file a file is, and whether it has anything new."""

from collections.abc import Set
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path

from sitcast.follow.listing import Entry
from sitcast.readers.files import HEAD_SIZE
from sitcast.readers.fingerprint import HashingReader, Head, Relation, beginnings, holds, open_hashing
from sitcast.readers.pipeline import Replaced
from sitcast.store.alerts import source_files
from sitcast.store.alerts.catalog import Catalog
from sitcast.store.alerts.source_files import SourceFile

QUIET = 2.0  # seconds without a write, after which a followed file is taken as it is


class Verdict(Enum):
    NEW_CONTENT = "there is something to read, in a stored file or in a new one"
    KNOWN = "all of it is stored"
    PARTIAL = "a copy of a stored file's beginning, or an archive that is still being written"


@dataclass(frozen=True)
class Recognised:
    head: bytes = field(repr=False)
    compressed: bool
    stamp_key: str  # saves unpacking or parsing a file again to find that it is unchanged
    file: SourceFile | None = None
    verdict: Verdict = Verdict.NEW_CONTENT
    has_grown: bool = False


def content_keys(file: SourceFile) -> list[str]:
    """Lookup keys under which both a longer and a shorter version of the file find it."""
    starts = file.checkpoint.fingerprint.starts if file.checkpoint.fingerprint else []
    return [*(f"begins {start}" for start in starts), *(f"is known by {start}" for start in starts[-1:])]


def name_key(entry: Entry) -> str:
    """The lookup key of a file that gave nothing."""
    return f"blank {entry.place}"


def recognise(catalog: Catalog, entry: Entry, listed: Set[str], follow: bool) -> Recognised:
    """`listed` holds the places of the files that are read with it."""
    site, stat = entry.source.site, entry.stat
    with open_hashing(entry.path) as reader:
        head, compressed = reader.opened.head, not reader.opened.stream.seekable()
        stamp_key = f"stamp {stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {Head.of(head).checksum}"
        found = Recognised(head, compressed, stamp_key)
        if compressed and follow and entry.age < QUIET and Path(entry.path).with_suffix("").exists():
            return replace(found, verdict=Verdict.PARTIAL)
        if not head:
            return found
        if stamped := source_files.find(catalog, site, stamp_key):
            return replace(found, file=stamped[0], verdict=Verdict.KNOWN)
        starts = beginnings(head)
        keys = f"begins {starts[-1]}", *(f"is known by {start}" for start in starts)
        related = _related(reader, source_files.find(catalog, site, *keys))
        for file, relation in related:
            if relation is Relation.SAME:
                verdict = Verdict.NEW_CONTENT if _is_unread(file, entry, reader) else Verdict.KNOWN
                return replace(found, file=file, verdict=verdict)
            is_part = relation is Relation.PART and (file.provisional or file.checkpoint.offset)
            if is_part or (relation is Relation.ALIKE and _is_unfinished_copy(file, entry, reader, follow)):
                return replace(found, file=file, verdict=Verdict.PARTIAL)
    grown = (file for file, relation in related if relation is Relation.LONGER)
    same = next((file for file in grown if not _only_starts_alike(file, entry, listed)), None)
    return replace(found, file=same, has_grown=same is not None)


def _related(reader: HashingReader, candidates: list[SourceFile]) -> list[tuple[SourceFile, Relation]]:
    """The longest first."""
    known = sorted(
        ((file.checkpoint.fingerprint, file) for file in candidates if file.checkpoint.fingerprint),
        key=lambda pair: pair[0].length + pair[0].slack,
    )
    return [(file, reader.relation(fingerprint)) for fingerprint, file in known][::-1]


def _is_unread(file: SourceFile, entry: Entry, reader: HashingReader) -> bool:
    """Whether a file that has the stored content may still add to its account."""
    if file.provisional is None:
        return True
    if reader.opened.damage and not file.is_cut_short:
        return False
    # A table whose stamp has changed may have been edited between its checksummed parts.
    return file.is_cut_short or (file.is_whole and file.path == entry.place)


def _is_unfinished_copy(file: SourceFile, entry: Entry, reader: HashingReader, follow: bool) -> bool:
    """For a shorter file that ends where the fingerprint cannot tell. The `reader` stands at its end."""
    if file.path == entry.place:
        return False
    is_unfinished = reader.opened.damage or (follow and entry.age < QUIET)
    if (is_unfinished and len(reader.opened.head) == HEAD_SIZE) or holds(file.path, reader.fingerprint()):
        return True
    if Path(entry.path).stat().st_size != entry.stat.st_size:
        raise Replaced
    return False


def is_in_place(file: SourceFile, listed: Set[str]) -> bool:
    fingerprint = file.checkpoint.fingerprint
    return file.path in listed and fingerprint is not None and holds(file.path, fingerprint)


def _only_starts_alike(file: SourceFile, entry: Entry, listed: Set[str]) -> bool:
    """The stored file is still in its place, is no unfinished copy, and does not go on as this one does."""
    checkpoint = file.checkpoint
    ends_within_line = (
        not file.is_whole and checkpoint.fingerprint and checkpoint.fingerprint.length > checkpoint.offset
    )
    if file.is_cut_short or ends_within_line or file.path == entry.place or not is_in_place(file, listed):
        return False
    with open_hashing(entry.path) as reader:
        reader.skip_to()
        # Asked twice, since the file may have been truncated in between.
        return not holds(file.path, reader.fingerprint()) and is_in_place(file, listed)
