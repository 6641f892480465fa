"""Decides which files to look at and in what order, and commits them in rounds."""

import os
import select
import sys
import tempfile
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Self

from sitcast.core.errors import cannot_open
from sitcast.core.reading import Source
from sitcast.follow import rotations
from sitcast.follow.intake import Intake, Outcome
from sitcast.follow.listing import Entry, list_files
from sitcast.follow.local_reader import LocalReader
from sitcast.follow.open_files import OpenFiles
from sitcast.follow.recognise import QUIET
from sitcast.readers import files
from sitcast.readers.first_year import FirstYears
from sitcast.readers.pipeline import Replaced
from sitcast.readers.rotation import ARCHIVES, oldest_first
from sitcast.store.alerts import Ingested, Store
from sitcast.store.alerts.catalog import Catalog
from sitcast.store.alerts.commit import Commit

ROUND = 128 << 20  # bytes of log in one commit, at most
_ROUND_SECONDS = 2.0  # for which other writers may have to wait
_CLOCK_TICK = 0.05  # seconds within which two writes may get the same modification time
_COSTLY_SHARE = 0.1  # of the time, for a file that is read from its start whenever it changes
_MOST_PAUSED = 2
_MOST_STALLS = 5


@dataclass
class _Seen:
    signature: object = None
    outcome: Outcome = field(default_factory=Outcome)
    not_before: float = 0  # on the monotonic clock
    again: float | None = None  # when to look even if it has not changed
    turn: float = 0  # when it last used up the limit
    stalls: int = 0  # tries in a row that a rotation cut short


class Follower:
    """Remembers how each file looked, so that a call with nothing new costs one `stat` a file."""

    def __init__(self, store: Store) -> None:
        self._store, self._catalog = store, Catalog(store.folder)
        self._seen: dict[tuple[str, str], _Seen] = defaultdict(_Seen)
        self._open_files = OpenFiles()
        self._is_behind = False

    def ingest(
        self,
        sources: Sequence[Source],
        limit_bytes: int | None = None,
        *,
        follow: bool = False,
        reader: LocalReader | None = None,
    ) -> Ingested:
        """Adds what is new. With `follow`, a last line without its newline waits until the file has been quiet."""
        result = Ingested()
        entries = self._list(sources, result)
        if self._trace_rotations(entries, follow, result):
            entries = self._list(sources, result)
        if due := [entry for entry in entries if self._is_due(entry, follow)]:
            years = FirstYears([entry.path for entry in entries if not entry.is_pipe])
            intake = Intake(result, {entry.place for entry in entries}, follow, reader or LocalReader(), years)
            try:
                self._take_all(intake, [entry for entry in due if not entry.is_pipe], limit_bytes)
            except BaseException:
                self._forget(set(self._seen))
                raise
            for entry in due:
                if entry.is_pipe:
                    self._take_pipe(replace(intake, reader=LocalReader()), entry)
        for entry in entries:
            if not (entry.sibling_of or entry.name in result.problems):
                if reason := self._seen[entry.key].outcome.skipped:
                    result.skipped[files.shown(entry.name)] = reason
                result.usable += not reason
        self._is_behind = result.more
        if not result.more:
            self._open_files.release_finished()
        return result

    def _list(self, sources: Sequence[Source], result: Ingested) -> list[Entry]:
        with self._catalog.transaction():
            learnt = rotations.learnt_names(self._catalog)
        entries = list_files(sources, self._store.folder, learnt, result.problems)
        entries += self._open_files.departed(entries)
        self._forget(self._seen.keys() - {entry.key for entry in entries})
        return entries

    def _trace_rotations(self, entries: list[Entry], follow: bool, result: Ingested) -> bool:
        """Whether any log has been rotated, so that there may be more files to list."""
        due = [entry for entry in entries if not entry.is_pipe and self._is_due(entry, follow)]
        with self._catalog.transaction():
            replaced = [entry for entry in due if rotations.replaced_file(self._catalog, entry)]
            unseen = [(entry, path) for entry in due if (path := rotations.unseen_rotation(self._catalog, entry))]
        if replaced or unseen:
            with self._store.commit() as commit:
                for entry in replaced:
                    if loss := rotations.trace(commit, entry, entries):
                        result.notes[entry.name] = loss
                for entry, path in unseen:
                    rotations.learn(commit.catalog, entry, path)
        return bool(replaced or unseen)

    def _is_due(self, entry: Entry, follow: bool) -> bool:
        seen, now = self._seen[entry.key], time.monotonic()
        if entry.is_pipe or (seen.again is not None and (now >= seen.again or not follow)):
            return True
        return seen.signature != _signature(entry) and (now >= seen.not_before or not follow)

    def _take_all(self, intake: Intake, entries: list[Entry], limit: int | None) -> None:
        queue = deque(self._in_turn(entries))
        result, stop = intake.result, intake.result.bytes + (sys.maxsize if limit is None else max(limit, 1))
        intake.reader.expect(filter(None, (intake.foresee(self._store.writing, entry) for entry in list(queue))))
        while queue and result.bytes < stop:
            intake.reader.is_ready(patient=True)
            end, deadline = min(stop, result.bytes + ROUND), time.monotonic() + _ROUND_SECONDS
            with self._store.commit(result) as commit:
                while queue and result.bytes < end and time.monotonic() < deadline:
                    if (entry := self._take(intake, commit, queue.popleft(), end - result.bytes)) is not None:
                        queue.appendleft(entry)
                        break
                    if not intake.reader.is_ready():
                        break
                commit.publishes = not queue or result.bytes >= stop
        result.more = bool(queue)

    def _in_turn(self, entries: list[Entry]) -> list[Entry]:
        """Each log's files go oldest first, so that login sessions run on. But a backlog holds up no current file,
        and archives are unpacked one after another."""
        is_unpacking = any(self._seen[entry.key].outcome.paused for entry in entries)

        def turn(entry: Entry) -> tuple[bool, float, bool]:
            seen = self._seen[entry.key]
            waits = is_unpacking and entry.path.endswith(ARCHIVES) and not seen.outcome.paused
            return waits, seen.turn, self._is_behind and entry.rotation.is_rotated

        return sorted(oldest_first(entries, lambda entry: entry.rotation), key=turn)

    def _take(self, intake: Intake, commit: Commit, entry: Entry, limit: int) -> Entry | None:
        """Gives the entry back if there is more to do."""
        seen, started, before = self._seen[entry.key], time.monotonic(), intake.result.bytes
        try:
            entry = replace(entry, stat=Path(entry.path).stat())
            if seen.signature != _signature(entry):
                _drop_reader(seen)
            is_racy = abs(time.time() - entry.stat.st_ctime) < _CLOCK_TICK
            if intake.follow:
                self._open_files.hold(entry)
            outcome = intake.take(commit, entry, limit, seen.outcome)
        except Replaced:
            outcome = Outcome(more=True)
        except OSError as error:
            if error.filename != entry.path:
                raise
            self._give_up(intake, entry, cannot_open(error))
            return None
        now, stalls = time.monotonic(), seen.stalls + 1 if outcome.more and intake.result.bytes == before else 0
        if stalls > _MOST_STALLS:
            self._give_up(intake, entry, "it changes whenever it is read")
            return None
        rest = now + outcome.costly * (now - started) / _COSTLY_SHARE
        again = rest if outcome.more or is_racy else now + QUIET / 4 if outcome.wait else None
        self._seen[entry.key] = _Seen(_signature(entry), outcome, rest, again, now if outcome.more else 0, stalls)
        if outcome.paused:
            paused = [other for other in self._seen.values() if other.outcome.paused]
            for other in sorted(paused, key=lambda other: other.turn)[:-_MOST_PAUSED]:
                _drop_reader(other)
        return entry if outcome.more else None

    def _give_up(self, intake: Intake, entry: Entry, reason: str) -> None:
        intake.result.problems[entry.name] = reason
        self._forget({entry.key})

    def _take_pipe(self, intake: Intake, entry: Entry) -> None:
        """It is copied to a temporary file, which is read whenever the pipe pauses, and at its end."""
        name = files.shown(entry.path)
        with ExitStack() as stack:
            try:
                pipe = sys.stdin.buffer if name != entry.path else stack.enter_context(Path(entry.path).open("rb"))
            except OSError as error:
                intake.result.problems[name] = cannot_open(error)
                return
            copy = stack.enter_context(tempfile.NamedTemporaryFile(prefix="sitcast-"))

            def take(follow: bool) -> None:
                copy.flush()
                spooled = Entry(copy.name, entry.source, os.fstat(copy.fileno()), name)
                self._take_all(replace(intake, follow=follow, years=FirstYears([])), [spooled], None)
                self._seen[entry.key] = _Seen(outcome=self._seen.pop(spooled.key, _Seen()).outcome)

            taken = time.monotonic()
            while data := pipe.read1(1 << 20):  # type: ignore[union-attr]
                copy.write(data)
                if not _has_more(pipe, max(taken + QUIET - time.monotonic(), 0.1)):
                    take(follow=True)
                    taken = time.monotonic()
            take(follow=False)

    def _forget(self, keys: set[tuple[str, str]]) -> None:
        for key in keys:
            _drop_reader(self._seen.pop(key, _Seen()))

    def close(self) -> None:
        self._forget(set(self._seen))
        self._open_files.close()
        self._catalog.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _signature(entry: Entry) -> object:
    stat = entry.stat
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, entry.source


def _drop_reader(seen: _Seen) -> None:
    if seen.outcome.paused:
        seen.outcome.paused[2].close()
        seen.outcome.paused = None


def _has_more(pipe: IO[bytes], patience: float) -> bool:
    try:
        return bool(select.select([pipe], [], [], patience)[0])
    except (OSError, ValueError):  # it is no file of the system's
        return True
