"""Decides which files to look at and in what order, and commits them in rounds."""

import os
import select
import sys
import tempfile
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from sitcast.core.errors import cannot_open
from sitcast.core.reading import Source
from sitcast.readers import files
from sitcast.readers.files import newest_first
from sitcast.store.commit import Commit
from sitcast.store.cutting import Job, Replaced
from sitcast.store.held import Held
from sitcast.store.intake import Intake, Outcome
from sitcast.store.listing import Entry, list_files
from sitcast.store.reader import Reader
from sitcast.store.recognise import QUIET
from sitcast.store.results import Ingested
from sitcast.store.writer import Writer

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

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._seen: dict[tuple[str, str], _Seen] = defaultdict(_Seen)
        self._held = Held()
        self._ends: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)

    def ingest(self, sources: Sequence[Source], limit: int | None, follow: bool, reader: Reader) -> Ingested:
        result = Ingested()
        entries = list_files(sources, self._writer.folder, result.problems)
        entries += self._held.departed(entries)
        self._forget(self._seen.keys() - {entry.key for entry in entries})
        due = newest_first((entry for entry in entries if self._is_due(entry, follow)), lambda entry: entry.path)
        if due:
            intake = Intake(result, {entry.place for entry in entries}, follow, reader)
            try:
                self._take_all(intake, [entry for entry in due if not entry.is_pipe], limit)
            except BaseException:
                self._forget(set(self._seen))
                raise
            for entry in due:
                if entry.is_pipe:
                    self._take_pipe(replace(intake, reader=Reader()), entry)
        for entry in entries:
            if not (entry.sibling_of or entry.name in result.problems):
                if reason := self._seen[entry.key].outcome.skipped:
                    result.skipped[entry.shown] = reason
                result.usable += not reason
        if not result.more:
            self._held.release_finished()
        return result

    def _is_due(self, entry: Entry, follow: bool) -> bool:
        seen, now = self._seen[entry.key], time.monotonic()
        if entry.is_pipe or (seen.again is not None and (now >= seen.again or not follow)):
            return True
        return seen.signature != _signature(entry) and (now >= seen.not_before or not follow)

    def _take_all(self, intake: Intake, entries: list[Entry], limit: int | None) -> None:
        queue = deque(self._in_turn(entries))
        result, stop = intake.result, intake.result.bytes + (sys.maxsize if limit is None else max(limit, 1))
        intake.reader.expect(self._jobs(intake, list(queue)))
        while queue and result.bytes < stop:
            intake.reader.is_ready(patient=True)
            end, deadline = min(stop, result.bytes + ROUND), time.monotonic() + _ROUND_SECONDS
            with self._writer.commit(result) as commit:
                while queue and result.bytes < end and time.monotonic() < deadline:
                    if (entry := self._take(intake, commit, queue.popleft(), end - result.bytes)) is not None:
                        queue.appendleft(entry)
                        break
                    if not intake.reader.is_ready():
                        break
        result.more = bool(queue)

    def _in_turn(self, entries: list[Entry]) -> list[Entry]:
        """A file with a backlog goes last, so that it holds up no other. Archives are unpacked one after another."""
        busy = any(self._seen[entry.key].outcome.paused for entry in entries)

        def turn(entry: Entry) -> tuple[bool, float]:
            seen = self._seen[entry.key]
            return busy and entry.path.endswith(files.ARCHIVES) and not seen.outcome.paused, seen.turn

        return sorted(entries, key=turn)

    def _jobs(self, intake: Intake, entries: list[Entry]) -> Iterator[Job | None]:
        ahead = (entry for entry in entries if entry.key not in intake.reader.begun)
        return (intake.foresee(self._writer.catalog, entry, self._not_after(entry)) for entry in ahead)

    def _take(self, intake: Intake, commit: Commit, entry: Entry, limit: int) -> Entry | None:
        """Gives the entry back if there is more to do."""
        seen, started, before = self._seen[entry.key], time.monotonic(), intake.result.bytes
        try:
            entry = replace(entry, stat=Path(entry.path).stat())
            if seen.signature != _signature(entry):
                _drop_reader(seen)
            racy = abs(time.time() - entry.stat.st_ctime) < _CLOCK_TICK
            if intake.follow:
                self._held.hold(entry)
            outcome = intake.take(commit, entry, self._not_after(entry), limit, seen.outcome)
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
        again = rest if outcome.more or racy else now + QUIET / 4 if outcome.wait else None
        self._seen[entry.key] = _Seen(_signature(entry), outcome, rest, again, now if outcome.more else 0, stalls)
        if outcome.end is not None:
            base, number = files.rotation(entry.path)
            self._ends[entry.source.site, base][number] = outcome.end
        if outcome.paused:
            paused = [other for other in self._seen.values() if other.outcome.paused]
            for other in sorted(paused, key=lambda other: other.turn)[:-_MOST_PAUSED]:
                _drop_reader(other)
        return entry if outcome.more else None

    def _give_up(self, intake: Intake, entry: Entry, reason: str) -> None:
        intake.result.problems[entry.name] = reason
        self._forget({entry.key})

    def _not_after(self, entry: Entry) -> int | None:
        base, number = files.rotation(entry.path)
        ends = self._ends.get((entry.source.site, base), {})
        return ends.get(max((newer for newer in ends if newer < number), default=-2))

    def _take_pipe(self, intake: Intake, entry: Entry) -> None:
        """It is copied to a temporary file, which is read whenever the pipe pauses, and at its end."""
        name = entry.shown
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
                self._take_all(replace(intake, follow=follow), [spooled], None)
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
        self._held.close()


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
