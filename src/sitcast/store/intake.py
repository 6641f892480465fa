"""Takes in what is new in one file."""

from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sitcast.core.reading import FileAccount
from sitcast.readers import files, small_files
from sitcast.store import listing, origins, portions, tables
from sitcast.store.catalog import Catalog
from sitcast.store.commit import Commit
from sitcast.store.cutting import Job, Replaced
from sitcast.store.listing import Entry
from sitcast.store.origins import Origin
from sitcast.store.portions import Portion
from sitcast.store.reader import Portions, Reader
from sitcast.store.recognise import (
    QUIET,
    Recognised,
    Verdict,
    blank_clue,
    content_clues,
    has_left,
    is_still_in_place,
    recognise,
)
from sitcast.store.results import Ingested


@dataclass
class Outcome:
    """What became of a file."""

    more: bool = False  # the limit was reached
    wait: bool = False  # it is being written: look again when it is quiet
    costly: bool = False  # any change means reading all of it again
    skipped: str | None = None
    end: int | None = None  # its last minute, in seconds
    # An archive cannot be entered in the middle, so its reader is kept: with its origin as last saved.
    paused: tuple[Origin, Recognised, Portions] | None = None


@dataclass
class Intake:
    result: Ingested
    listed: Set[str]
    follow: bool
    reader: Reader

    def foresee(self, catalog: Catalog, entry: Entry, not_after: int | None) -> Job | None:
        """What `take` will probably ask of the reader."""
        if entry.stat.st_size <= self.reader.largest_foreseen:
            with suppress(OSError, Replaced):
                return self._plan(catalog, entry, not_after)[1]
        return None

    def _plan(self, catalog: Catalog, entry: Entry, not_after: int | None) -> tuple[Recognised, Job | None]:
        """What the file is, and how to read it if it has news."""
        found = recognise(catalog, entry, self.listed, self.follow)
        origin = found.origin
        unasked = entry.sibling_of and not origin and not listing.came_by_rotation(catalog, entry)
        if unasked or found.verdict is not Verdict.NEWS:
            return found, None
        latest = None if not_after is None else datetime.fromtimestamp(not_after, UTC)
        job = Job(entry.path, entry.source, found.head, not_after=latest)
        if origin and _is_resumable(origin):
            return found, replace(job, offset=origin.offset, carry=origin.carry)
        with files.open_file(entry.path) as opened:
            if not portions.is_line_log(opened):
                return found, replace(job, whole=True)
        return found, replace(job, small=found.stamp) if entry.stat.st_size <= small_files.LARGEST_FILE else job

    def take(self, commit: Commit, entry: Entry, not_after: int | None, limit: int, earlier: Outcome) -> Outcome:
        self.reader.begun.add(entry.key)
        if earlier.paused:
            origin, found, rest = earlier.paused
            if commit.catalog.value("SELECT version FROM origins WHERE id = ?", origin.id) == origin.version:
                return self._take_lines(commit, entry, origin, found, rest, limit)
            rest.close()
        found, job = self._plan(commit.catalog, entry, not_after)
        listing.note_followed(commit.catalog, entry, found.head)
        blank = next(iter(origins.find(commit.catalog, entry.source.site, blank_clue(entry))), None)
        if blank and found.origin:
            blank.forget(commit)
        if job is None:
            return self._note_known(commit, entry, found)
        origin = found.origin or blank or origins.new_origin(commit.catalog, entry.source.site, entry.name)
        if job.whole:
            return self._take_whole(commit, entry, origin, found, self.reader.whole(job))
        rest = self.reader.portions(job, None if found.compressed else limit)
        return self._take_lines(commit, entry, origin, found, rest, limit)

    def _note_known(self, commit: Commit, entry: Entry, found: Recognised) -> Outcome:
        origin = found.origin
        if found.verdict is Verdict.PARTIAL:
            return Outcome(wait=self.follow and entry.age < QUIET)
        if not origin:
            return Outcome()
        if has_left(origin, entry) and not entry.is_nameless and not is_still_in_place(origin, self.listed):
            _rename(origin, entry)
            origin.save(commit)
        if found.compressed or origin.whole:
            origin.add_clue(commit, found.stamp)
        return _outcome(origin)

    def _take_whole(
        self, commit: Commit, entry: Entry, origin: Origin, found: Recognised, whole: tables.Whole
    ) -> Outcome:
        before = origin.account()
        if whole.skipped:
            # A lone file of no use is an error to report, not a part of the store.
            alone = len(self.listed) == 1 and found.head.length
            if not (origin.fingerprint or alone or entry.is_nameless or origin.skipped == whole.skipped):
                replace(origin, skipped=whole.skipped, path=entry.place).save(commit, [blank_clue(entry)])
            return Outcome(costly=bool(found.head.length), skipped=whole.skipped)
        _rename(origin, entry)
        whole = replace(whole, notes=tuple(note.replace(entry.path, origin.name, 1) for note in whole.notes))
        origin = tables.absorb_whole(commit, origin, whole)
        self._save(commit, origin, found, before, entry.stat.st_size)
        return replace(_outcome(origin), costly=True)

    def _take_lines(
        self, commit: Commit, entry: Entry, origin: Origin, found: Recognised, rest: Portions, limit: int
    ) -> Outcome:
        before, outcome, taken = origin.account(), Outcome(more=True), False
        if origin.fingerprint and not _is_resumable(origin):
            origin = origin.restarted(commit)
        origin.skipped, start = None, origin.offset
        _rename(origin, entry)
        try:
            for portion in rest:
                if portion.ending:
                    outcome.more = False
                    if self.follow and entry.age < QUIET and _is_unfinished(portion):
                        outcome.wait = True
                        break
                origin.absorb(commit, portion)
                taken = True
                if origin.offset - start >= max(limit, 1) and self.reader.pauses(found.compressed) and outcome.more:
                    outcome.paused = origin, found, rest
                    break
        except Replaced:
            pass
        finally:
            if not outcome.paused:
                rest.close()
        if taken:
            self._save(commit, origin, found, before, origin.offset - start)
        known = _outcome(origin)
        return replace(outcome, end=known.end, skipped=known.skipped if origin.ending else None)

    def _save(self, commit: Commit, origin: Origin, found: Recognised, before: FileAccount, size: int) -> None:
        stamped = origin.ending is not None and (found.compressed or origin.whole)
        origin.save(commit, [*content_clues(origin), *[found.stamp] * stamped])
        self.result.count(before, origin.account(), size)


def _rename(origin: Origin, entry: Entry) -> None:
    if not (entry.is_nameless and origin.path):
        origin.notes = [note.replace(origin.name, entry.name, 1) for note in origin.notes]
        origin.name, origin.path = entry.name, entry.place


def _is_resumable(origin: Origin) -> bool:
    """Until a format has shown, the file may yet turn out to be a table."""
    return not origin.whole and (bool(origin.total.formats) or origin.offset >= files.HEAD_SIZE)


def _is_unfinished(ending: Portion) -> bool:
    return bool(
        ending.damage or ending.tally.rejected or (ending.fingerprint and ending.fingerprint.length > ending.offset)
    )


def _outcome(origin: Origin) -> Outcome:
    return Outcome(skipped=origin.account().skipped, end=max(*origin.total.span, origin.last_minute, 0) or None)
