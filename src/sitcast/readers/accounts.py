"""Words the account of what was read, for plain files and for the store alike."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from sitcast.core.reading import EMPTY, FileAccount, Reject, SiteAccount
from sitcast.readers.batch import REJECTS_SHOWN, Counts

_CONTAINERS = {"syslog", "journald"}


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
        formats = tuple(sorted(set(counts.formats) - _CONTAINERS or counts.formats))
        totals = counts.records, counts.alert_records, counts.ignored, counts.rejected
        return FileAccount(self.name, formats, *totals, site=self.site)

    def rejecting(self, alerts: int, rejects: Iterable[tuple[int, str]]) -> "FileSummary":
        """With some of its alerts rejected after all."""
        return replace(self, counts=self.counts + Counts(-alerts, rejected=alerts, rejects=tuple(rejects)))


def sum_up(files: Sequence[FileSummary], merged: int, notes: Sequence[str]) -> SiteAccount:
    """The first rejects and all the notes of these files, followed by `notes`."""
    read = [file for file in files if not file.account.skipped]
    rejects = (Reject(file.name, *reject) for file in read for reject in file.counts.rejects)
    own_notes = (f"{file.name}: {note}" for file in read for note in file.counts.notes)
    return SiteAccount(merged, tuple(islice(rejects, 2 * REJECTS_SHOWN)), (*_year_notes(read), *own_notes, *notes))


def sum_up_by_site(
    files: Sequence[FileSummary], merged: Mapping[str, int], notes: Sequence[str]
) -> dict[str, SiteAccount]:
    sites = defaultdict(list)
    for file in files:
        sites[file.site].append(file)
    return {site: sum_up(own, merged.get(site, 0), notes) for site, own in sites.items()}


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
