"""Takes in what is new in one file."""

import os
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from sitcast.core.reading import FileAccount, Source
from sitcast.follow import rotations
from sitcast.follow.listing import Entry
from sitcast.follow.local_reader import LocalReader
from sitcast.follow.recognise import QUIET, Recognised, Verdict, content_keys, is_in_place, name_key, recognise
from sitcast.readers import blocks, files, streams, years
from sitcast.readers.batch import Batch, Checkpoint, Job
from sitcast.readers.fingerprint import Head, holds, open_hashing
from sitcast.readers.first_year import FirstYears
from sitcast.readers.pipeline import Batches, Replaced, Unreadable
from sitcast.store.alerts import source_files, staging
from sitcast.store.alerts.catalog import Catalog
from sitcast.store.alerts.commit import Commit
from sitcast.store.alerts.results import Ingested
from sitcast.store.alerts.source_files import SourceFile

_CLOSERS = b"]}, \t\r\n"  # give way when a JSON document grows


@dataclass
class Outcome:
    """What became of a file."""

    more: bool = False  # the limit was reached
    wait: bool = False  # it is being written: look again when it is quiet
    costly: bool = False  # any change means reading all of it again
    skipped: str | None = None
    # An archive cannot be entered in the middle, so its batches are kept coming, with its file as last saved.
    paused: tuple[SourceFile, Recognised, Batches] | None = None


@dataclass
class Intake:
    result: Ingested
    listed: Set[str]  # the places of all the files that the sources name
    follow: bool
    reader: LocalReader
    years: FirstYears
    begun: set[tuple[str, str]] = field(default_factory=set)  # the files whose turn has come

    def foresee(self, catalog: Catalog, entry: Entry) -> Job | None:
        """What `take` will probably ask of the reader."""
        if entry.key not in self.begun and entry.stat.st_size <= self.reader.largest_expected:
            with suppress(OSError, Replaced):
                return self._job(catalog, entry, recognise(catalog, entry, self.listed, self.follow))
        return None

    def take(self, commit: Commit, entry: Entry, limit: int, earlier: Outcome) -> Outcome:
        self.begun.add(entry.key)
        catalog, site = commit.catalog, entry.source.site
        if earlier.paused:
            file, found, batches = earlier.paused
            if catalog.value("SELECT version FROM files WHERE id = ?", file.id) == file.version:
                return self._take_lines(commit, entry, file, found, batches, limit)
            batches.close()
        found = recognise(catalog, entry, self.listed, self.follow)
        job = self._job(catalog, entry, found)
        rotations.note_followed(catalog, entry, Head.of(found.head))
        skipped = next(iter(source_files.find(catalog, site, name_key(entry))), None)
        if found.file:
            self._compare_settings(entry, found.file)
            if skipped:
                commit.unlist(skipped)
        if job is None:
            return self._note_known(commit, entry, found)
        file = found.file or skipped or source_files.new(catalog, site, entry.name)
        try:
            if job.checkpoint.offset or streams.holds_log_lines(found.head):
                batches = self.reader.read(job, None if found.compressed else limit)
                return self._take_lines(commit, entry, file, found, batches, limit)
            return self._take_whole(commit, entry, file, found, job)
        except Unreadable as problem:
            return self._note_skipped(commit, entry, file, problem.reason)

    def _job(self, catalog: Catalog, entry: Entry, found: Recognised) -> Job | None:
        """None if the file has nothing to read."""
        file = found.file
        is_unasked = entry.sibling_of and not file and not rotations.came_by_rotation(catalog, entry)
        if is_unasked or found.verdict is not Verdict.NEW_CONTENT:
            return None
        job = Job(
            entry.path, entry.source, stamp=files.stamp_of(entry.stat), head=Head.of(found.head), log=entry.rotation.log
        )
        if file and _is_resumable(file):
            state = file.checkpoint.state
            if file.provisional is not None and not entry.source.year and "year" in state.clock:
                today = datetime.fromtimestamp(max(entry.stat.st_mtime, 0), UTC).date()
                state = replace(state, clock=years.growing(state.clock, today))
            return replace(job, checkpoint=replace(file.checkpoint, state=state))
        state = self.years.start(entry.path, entry.source, found.head)
        before = "log = ? AND site = ? AND id != ? ORDER BY last_time DESC LIMIT 1"
        for previous in source_files.where(
            catalog, before, os.fsencode(job.log), entry.source.site, file.id if file else 0
        ):
            state = blocks.after_rotation(state, previous.checkpoint.state)
        first_line = file.last_line if file and file.is_whole and found.has_grown else 0
        return replace(job, checkpoint=Checkpoint(state), first_line=first_line)

    def _note_known(self, commit: Commit, entry: Entry, found: Recognised) -> Outcome:
        file = found.file
        if found.verdict is Verdict.PARTIAL:
            return Outcome(wait=self.follow and entry.age < QUIET)
        if not file:
            return Outcome()
        has_moved = file.path != entry.place and not entry.is_nameless and not is_in_place(file, self.listed)
        if has_moved or file.loss:
            _locate(file, entry)
            commit.save(file)
        if found.compressed or file.is_whole:
            source_files.add_lookup_keys(commit.catalog, file, [found.stamp_key])
        return Outcome(skipped=file.summary.account.skipped)

    def _note_skipped(self, commit: Commit, entry: Entry, file: SourceFile, reason: str) -> Outcome:
        # A lone file of no use is an error to report, not a part of the store.
        is_lone = len(self.listed) == 1 and entry.stat.st_size
        if not (file.checkpoint.fingerprint or is_lone or entry.is_nameless or file.skipped == reason):
            commit.save(replace(file, skipped=reason, path=entry.place), [name_key(entry)])
        return Outcome(costly=bool(entry.stat.st_size), skipped=reason)

    def _take_whole(self, commit: Commit, entry: Entry, file: SourceFile, found: Recognised, job: Job) -> Outcome:
        with open_hashing(entry.path) as reader:
            reader.skip_to()
            fingerprint = reader.fingerprint(_CLOSERS)
        batches = staging.stage(self.reader.read(job), commit.segments.store)
        if not (fingerprint.length and holds(entry.path, fingerprint)):
            staging.discard(batches)
            raise Replaced
        before = file.summary.account
        commit.withdraw(file, job.first_line)
        for batch in batches:
            commit.add(file, batch)
        file.is_whole, file.checkpoint = True, Checkpoint(fingerprint=fingerprint)
        file.last_line = max(job.first_line, *map(staging.last_line, batches))
        self._save(commit, entry, file, found, before, entry.stat.st_size)
        return Outcome(costly=True, skipped=file.summary.account.skipped)

    def _take_lines(
        self, commit: Commit, entry: Entry, file: SourceFile, found: Recognised, batches: Batches, limit: int
    ) -> Outcome:
        before, outcome, taken = file.summary.account, Outcome(more=True), False
        is_resumed = _is_resumable(file)
        start = file.checkpoint.offset if is_resumed else 0
        try:
            for batch in batches:
                outcome.more = not batch.provisional
                if batch.provisional and self.follow and entry.age < QUIET and _is_unfinished(batch):
                    outcome.wait = True
                    break
                if not taken:
                    commit.withdraw(file, file.checkpoint.state.line if is_resumed else 0)
                    file.is_whole, taken = False, True
                commit.add(file, batch)
                is_endless = found.compressed or self.reader.reads_past_limit
                if outcome.more and is_endless and file.checkpoint.offset - start >= limit:
                    outcome.paused = file, found, batches
                    break
        except Replaced:
            pass
        finally:
            if not outcome.paused:
                batches.close()
        if taken:
            self._save(commit, entry, file, found, before, file.checkpoint.offset - start)
        return replace(outcome, skipped=file.summary.account.skipped if file.provisional else None)

    def _save(
        self, commit: Commit, entry: Entry, file: SourceFile, found: Recognised, before: FileAccount, size: int
    ) -> None:
        _locate(file, entry)
        file.skipped, file.settings = None, file.settings or _settings(entry.source)
        is_stamped = file.provisional is not None and (found.compressed or file.is_whole)
        commit.save(file, [*content_keys(file), *[found.stamp_key] * is_stamped])
        self.result.count(before, file.summary.account, size)

    def _compare_settings(self, entry: Entry, file: SourceFile) -> None:
        """Stored alerts keep the settings that they were read with, which a user who corrects one must be told."""
        used, now = dict(file.settings), _settings(entry.source)
        if not (file.is_whole or "zone" in file.checkpoint.state.clock):
            used.pop("--tz", None)
        if "year" not in file.checkpoint.state.clock:
            used.pop("--year", None)
        if changed := [f"{name} {value or 'unset'}" for name, value in used.items() if now[name] != value]:
            self.result.notes[entry.name] = (
                f"it was first stored with {' and '.join(changed)}. The new setting holds only for lines that are new; "
                "to change the stored alerts, ingest into a new store."
            )


def _settings(source: Source) -> dict[str, str]:
    return {
        "--tz": source.zone,
        "--year": str(source.year or ""),
        "--date-format": source.date_format or "",
        "--column": ", ".join(map("=".join, sorted(source.columns.items()))),
        "sensor": source.sensor or "",
        "clock_offset": f"{source.clock_offset.total_seconds():g}s",
    }


def _locate(file: SourceFile, entry: Entry) -> None:
    file.loss = None
    if not (entry.is_nameless and file.path):
        file.name, file.path, file.is_at_path = entry.name, entry.place, True
        file.log = file.log or entry.rotation.log


def _is_resumable(file: SourceFile) -> bool:
    """Until a format has shown, the file may yet turn out to be a table."""
    offset = file.checkpoint.offset
    return not file.is_whole and offset > 0 and (bool(file.counts.formats) or offset >= files.HEAD_SIZE)


def _is_unfinished(last: Batch) -> bool:
    fingerprint = last.checkpoint.fingerprint
    return bool(last.counts.rejected or (fingerprint and fingerprint.length > last.checkpoint.offset))
