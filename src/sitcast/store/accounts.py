"""The origins' accounts, as reading the same files would give them."""

from itertools import islice
from typing import Any, NamedTuple

from sitcast.core.reading import FileAccount, Reject
from sitcast.readers.blocks import REJECTS_SHOWN
from sitcast.store.reader_rules import newest_first, year_notes


class _Remarks(NamedTuple):
    rejects: list[Reject]
    notes: list[str]
    year: int | None
    wild: list[str]


class Accounts:
    def __init__(self) -> None:
        self._files: dict[int, FileAccount] = {}  # by origin, each rotated set newest first
        self._remarks: dict[int, _Remarks] = {}  # of the few that have any

    def update(self, summaries: dict[int, dict[str, Any] | None]) -> None:
        disordered = False
        for origin, summary in summaries.items():
            if summary is None:
                self._files.pop(origin, None)
                self._remarks.pop(origin, None)
                continue
            account = FileAccount(**summary["account"] | {"formats": tuple(summary["account"]["formats"])})
            rejects = [Reject(account.file, line, reason) for line, reason in summary["rejects"]]
            remarks = _Remarks(rejects, summary["notes"], summary["year"], summary["wild"])
            disordered |= origin not in self._files or self._files[origin].file != account.file
            self._files[origin] = account
            if any(remarks) or origin in self._remarks:
                disordered |= origin not in self._remarks
                self._remarks[origin] = remarks
        if disordered:
            by_age = sorted(self._files.items())
            self._files = dict(newest_first(by_age, lambda pair: pair[1].file))
            self._remarks = {origin: self._remarks[origin] for origin in self._files if origin in self._remarks}

    def files(self) -> tuple[FileAccount, ...]:
        return tuple(self._files.values())

    def rejects(self) -> tuple[Reject, ...]:
        return tuple(
            islice((each for remarks in self._remarks.values() for each in remarks.rejects), 2 * REJECTS_SHOWN)
        )

    def notes(self) -> tuple[str, ...]:
        years = [(self._files[origin].file, remarks.year) for origin, remarks in self._remarks.items()]
        return *year_notes(years), *(note for remarks in self._remarks.values() for note in remarks.notes)

    def wild_days(self) -> list[tuple[int, str]]:
        return [(origin, day) for origin, remarks in self._remarks.items() for day in remarks.wild]
