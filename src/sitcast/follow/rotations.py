"""Finds where a log's earlier content went when it was rotated, or notes what may have been lost."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from sitcast.core.grid import from_micros
from sitcast.follow.listing import Entry, RotatedNames, names_in, rotated_name
from sitcast.readers import files
from sitcast.readers.fingerprint import Fingerprint, Head, Relation, open_hashing
from sitcast.readers.rotation import rotation
from sitcast.store.alerts import source_files
from sitcast.store.alerts.catalog import Catalog
from sitcast.store.alerts.commit import Commit
from sitcast.store.alerts.source_files import SourceFile

_MOST_FOLDERS = 500  # that are searched, beside the log's own
_HAS_IT = (Relation.SAME, Relation.LONGER, Relation.PART)


def learnt_names(catalog: Catalog) -> RotatedNames:
    rows = catalog.run("SELECT site, path, rotated_names FROM followed WHERE rotated_names != '[]'")
    return {(site, os.fsdecode(path)): json.loads(names) for site, path, names in rows}


def note_followed(catalog: Catalog, entry: Entry, head: Head) -> None:
    """Remembers what stood under a named file's path and beside it at first sight."""
    if entry.siblings is not None:
        since = max(stat.st_mtime_ns for stat in (entry.stat, *entry.siblings))
        values = entry.source.site, os.fsencode(entry.place), since, *head
        catalog.run("INSERT OR IGNORE INTO followed VALUES (?, ?, ?, ?, ?, '[]')", *values)


def came_by_rotation(catalog: Catalog, entry: Entry) -> bool:
    """Whether a rotated file was written since its log was first read, and that log has been rotated since."""
    log = Path(entry.sibling_of or "").absolute()
    query = "SELECT since_ns, head_length, head_checksum FROM followed WHERE site = ? AND path = ?"
    for since, length, checksum in catalog.run(query, entry.source.site, os.fsencode(log)):
        if entry.stat.st_mtime_ns > since:
            with suppress(OSError), files.open_file(str(log)) as opened:
                return not length or not Head(length, checksum).begins(opened.head)
            return True
    return False


def replaced_file(catalog: Catalog, entry: Entry) -> SourceFile | None:
    """The log that stood under this entry's path at the last reading, if other content stands there now."""
    if entry.sibling_of or entry.is_nameless or entry.rotation.is_rotated:
        return None
    place = os.fsencode(entry.place)
    for file in source_files.where(catalog, "is_at_path AND path = ? AND site = ?", place, entry.source.site):
        known = file.checkpoint.fingerprint
        if known and not file.is_whole and file.counts.formats and _relation(entry.path, known) not in _HAS_IT:
            return file
    return None


def trace(commit: Commit, entry: Entry, listed: Sequence[Entry]) -> str | None:
    """Looks for the file that `entry` has replaced, so that the next listing has it. Returns what may be lost."""
    file = replaced_file(commit.catalog, entry)
    if not (file and (known := file.checkpoint.fingerprint)):
        return None
    others = (other.path for other in listed if other.rotation.log == entry.rotation.log and other.key != entry.key)
    if not any(_relation(path, known) in _HAS_IT for path in others):
        if found := next((path for path in _candidates(entry.place) if _relation(path, known) in _HAS_IT), None):
            learn(commit.catalog, entry, found)
        else:
            file.loss = _loss(file, entry)
    commit.save(replace(file, is_at_path=False))
    return file.loss


def unseen_rotation(catalog: Catalog, entry: Entry) -> str | None:
    """A rotated file that the listing lacks, of a named log that was empty at the last reading.

    There is no content to search for, so only names can tell. They are trusted in the log's own folder, and in a
    subfolder that has no current log of that name.
    """
    place = entry.source.site, os.fsencode(entry.place)
    has_content = "SELECT 1 FROM files WHERE is_at_path AND site = ? AND path = ? AND fingerprint IS NOT NULL"
    if entry.siblings is None or catalog.value(has_content, *place):
        return None
    folder, name = os.path.split(entry.place)
    for since, learnt in catalog.run(
        "SELECT since_ns, rotated_names FROM followed WHERE site = ? AND path = ?", *place
    ):
        for path in _candidates(entry.place, beside=False):
            parent, other = os.path.split(path)
            is_unlisted = not other.startswith(name) if parent == folder else name not in names_in(parent)
            if is_unlisted and rotation(other).log == name and rotated_name(name, path) not in json.loads(learnt):
                with suppress(OSError):
                    if Path(path).stat().st_mtime_ns > since:
                        return path
    return None


def _relation(path: str, known: Fingerprint) -> Relation:
    try:
        with open_hashing(path) as reader:
            return reader.relation(known) if reader.opened.head else Relation.OTHER
    except OSError:
        return Relation.OTHER


def _candidates(log: str, beside: bool = True) -> Iterator[str]:
    """Files named like the log: in its folder, in that folder's subfolders, and in the folders `beside` that one."""
    own = Path(log).parent
    parents = (own, own.parent) if beside else (own,)
    near = (parent / name for parent in parents for name in names_in(str(parent)))
    for folder in [own, *islice((each for each in near if each != own and os.path.isdir(each)), _MOST_FOLDERS)]:  # noqa: PTH112
        paths = (str(folder / name) for name in names_in(str(folder)) if name.startswith(Path(log).stem))
        yield from (path for path in paths if path != log and os.path.isfile(path))  # noqa: PTH113


def learn(catalog: Catalog, entry: Entry, found: str) -> None:
    """From now on, files that are named as this one is are listed with the log."""
    place = entry.source.site, os.fsencode(entry.place)
    with suppress(OSError):
        since = Path(found).stat().st_mtime_ns - 1
        catalog.run("INSERT OR IGNORE INTO followed VALUES (?, ?, ?, 0, 0, '[]')", *place, since)
        learnt = json.loads(catalog.value("SELECT rotated_names FROM followed WHERE site = ? AND path = ?", *place))
        names = json.dumps(sorted({*learnt, rotated_name(entry.place, found)}))
        catalog.run("UPDATE followed SET rotated_names = ? WHERE site = ? AND path = ?", names, *place)


def _loss(file: SourceFile, entry: Entry) -> str:
    start = f"{from_micros(file.last_time):%Y-%m-%d %H:%M}" if file.last_time else "the last reading"
    end = datetime.fromtimestamp(entry.stat.st_ctime, UTC)
    return (
        f"it was rotated or replaced, and its earlier content was not found. Records from {start} up to "
        f"{end:%Y-%m-%d %H:%M} UTC may be missing; name the folder of its rotated files too."
    )
