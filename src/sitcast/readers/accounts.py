"""How files' accounts are worded and summed up, whether the files are read at once or into a store."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from sitcast.core.reading import FileAccount, Reject, SiteAccount
from sitcast.readers.blocks import REJECTS_SHOWN

_CONTAINERS = {"syslog", "journald"}


class Remarks(NamedTuple):
    """What there is to say of one file beside its counts."""

    file: str
    site: str
    rejects: Sequence[Reject]
    notes: Sequence[str]
    year: int | None  # of the first line, where it was inferred


def sum_up(remarks: Sequence[Remarks]) -> SiteAccount:
    """The first rejects and all the notes of these files."""
    rejects = islice((reject for each in remarks for reject in each.rejects), 2 * REJECTS_SHOWN)
    notes = *_year_notes(remarks), *(note for each in remarks for note in each.notes)
    return SiteAccount(rejects=tuple(rejects), notes=notes)


def sum_up_by_site(remarks: Iterable[Remarks]) -> dict[str, SiteAccount]:
    sites = defaultdict(list)
    for each in remarks:
        sites[each.site].append(each)
    return {site: sum_up(own) for site, own in sites.items()}


def site_accounts(
    files: Iterable[FileAccount],
    summed: Mapping[str, SiteAccount],
    merged: Mapping[str, int],
    notes: Sequence[str] = (),
) -> dict[str, SiteAccount]:
    """One for each site that has a file. `notes` apply to them all."""
    own = {site: summed.get(site, SiteAccount()) for site in {file.site for file in files}}
    return {site: replace(each, merged=merged.get(site, 0), notes=(*each.notes, *notes)) for site, each in own.items()}


def _year_notes(remarks: Iterable[Remarks]) -> list[str]:
    names = defaultdict(list)
    for each in remarks:
        if each.year is not None:
            names[each.year].append(each.file)
    return [
        f"{first}{f' and {len(others)} more' if others else ''}: the times have no year, so the first line is taken "
        f"to be from {year}; --year sets another."
        for year, (first, *others) in names.items()
    ]


def shown_formats(found: Iterable[str]) -> tuple[str, ...]:
    """A system log is named only if no program's messages were found in it."""
    formats = set(found)
    return tuple(sorted(formats - _CONTAINERS or formats))


def damage_note(file: str, reason: str) -> str:
    return f"{file}: {reason}; what came before that was read."


def wild_reason(time: datetime) -> str:
    return f"the time, {time:%Y-%m-%d}, is far from the file's other times"
