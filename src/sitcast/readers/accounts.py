"""Words the account of what was read, for plain files and for the store alike."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import PurePath

from sitcast.core.reading import BINARY, EMPTY, LIKE_EVENTS, UNKNOWN_TEXT, FileAccount, Reject, SiteAccount, Unread
from sitcast.readers import unread
from sitcast.readers.batch import REJECTS_SHOWN, Counts

_PROGRAMS_SHOWN, _SKIPPED_SHOWN = 5, 3
# How such a reason starts, and the same of several files.
_USUALLY_SKIPPED = {
    "it cannot be opened": "that cannot be opened",
    **dict.fromkeys([UNKNOWN_TEXT, "it is no known log format", "the line is", "the JSON"], "in no known format"),
    **dict.fromkeys([BINARY, "it is an archive"], "binary"),
    "it is a binary journal": "of the journal, to be exported with journalctl -o json --all",
    EMPTY: "empty",
}
_ENVELOPES = {"syslog", "journald", "container", "shipper", "search"}


@dataclass(frozen=True)
class FileSummary:
    """All that was read of one file, or of one stream of posted batches."""

    name: str
    site: str
    path: str = ""  # absolute; a stream has none
    counts: Counts = field(default_factory=Counts)
    skipped: str | None = None  # why it was not read
    starts: Sequence[str] = ()  # its fingerprint's, which tell a copy

    @cached_property
    def account(self) -> FileAccount:
        counts = self.counts
        if self.skipped or (self.path and not counts.formats):
            reason = self.skipped or (counts.rejects[0][1] if counts.rejects else EMPTY)
            return FileAccount(self.name, skipped=reason, site=self.site)
        # A system log is named only if no program's messages were found in it.
        formats = tuple(sorted(set(counts.formats) - _ENVELOPES or counts.formats))
        totals = counts.records, counts.alert_records, counts.ignored, counts.rejected
        return FileAccount(
            self.name, formats, *totals, site=self.site, unread={each.program: each.lines for each in self.unread}
        )

    @property
    def unread(self) -> list[Unread]:
        return unread.many(self.counts.unread, self.counts.records, self.counts.alert_records)

    def rejecting(self, alerts: int, rejects: Iterable[tuple[int, str]]) -> "FileSummary":
        """With some of its alerts rejected after all."""
        return replace(self, counts=self.counts + Counts(-alerts, rejected=alerts, rejects=tuple(rejects)))


def sum_up(files: Sequence[FileSummary], merged: int, notes: Sequence[str]) -> SiteAccount:
    """The first rejects and all the notes of these files, followed by `notes`."""
    read = [file for file in files if not file.account.skipped]
    rejects = (Reject(file.name, *reject) for file in read for reject in file.counts.rejects)
    own_notes = (f"{file.name}: {note}" for file in read for note in file.counts.notes)
    all_notes = (*_unread_notes(read), *_year_notes(read), *own_notes, *notes)
    return SiteAccount(merged, tuple(islice(rejects, 2 * REJECTS_SHOWN)), all_notes)


def sum_up_by_site(
    files: Sequence[FileSummary], merged: Mapping[str, int], notes: Sequence[str]
) -> dict[str, SiteAccount]:
    sites = defaultdict(list)
    for file in files:
        sites[file.site].append(file)
    return {site: sum_up(own, merged.get(site, 0), notes) for site, own in sites.items()}


def skipped_notes(reasons: Mapping[str, str]) -> list[str]:
    """For each file, from why it was skipped. Where there are many, the usual contents of /var/log share one note."""
    usual: dict[str, list[str]] = {kind: [] for kind in _USUALLY_SKIPPED.values()}
    notes = []
    for file, reason in reasons.items():
        kind = next((kind for start, kind in _USUALLY_SKIPPED.items() if reason.startswith(start)), None)
        if kind and len(reasons) > _SKIPPED_SHOWN and LIKE_EVENTS not in reason:
            usual[kind].append(PurePath(file).name)
        else:
            notes.append(f"Skipped {file}: {reason}")
    kinds = [
        f"{len(names):,} {kind} ({', '.join(names[:_SKIPPED_SHOWN])}{', ...' * (len(names) > _SKIPPED_SHOWN)})"
        for kind, names in usual.items()
        if names
    ]
    return notes + [f"Skipped files: {'; '.join(kinds)}. `sitcast inspect FILE` says more of each."] * bool(kinds)


def _unread_notes(files: Sequence[FileSummary]) -> Iterator[str]:
    for program, lines, example in unread.added(each for file in files for each in file.unread)[:_PROGRAMS_SHOWN]:
        first, *others = (file.name for file in files if any(each.program == program for each in file.unread))
        yield (
            f"{first}{f' and {len(others)} more' if others else ''}: {lines:,} lines from {program} look like security "
            f"events, but their format is not known, so they count for nothing. The first is {example!r}"
        )


def _year_notes(files: Iterable[FileSummary]) -> list[str]:
    names = defaultdict(list)
    for file in files:
        if file.counts.year is not None:
            names[file.counts.year].append(file.name)
    return [
        f"{first}{f' and {len(others)} more' if others else ''}: the times have no year, so the first line is taken "
        f"to be from {year}; --year sets another."
        for year, (first, *others) in names.items()
    ]
