"""The origins' accounts, as reading the same files would give them."""

from typing import Any, NamedTuple

from sitcast.core.reading import FileAccount, Reject, SiteAccount
from sitcast.readers.accounts import Remarks, sum_up, sum_up_by_site
from sitcast.readers.files import newest_first


class _Remarks(NamedTuple):
    rejects: list[Reject]
    notes: list[str]
    year: int | None
    wild: list[str]


class Accounts:
    def __init__(self) -> None:
        self.by_origin: dict[int, FileAccount] = {}  # each rotated set newest first
        self._remarks: dict[int, _Remarks] = {}  # of those that have any
        self.total = SiteAccount()
        self.by_site: dict[str, SiteAccount] = {}
        self.wild_days: list[tuple[int, str]] = []

    def update(self, summaries: dict[int, dict[str, Any] | None]) -> None:
        disordered = remarked = False
        for origin, summary in summaries.items():
            if summary is None:
                self.by_origin.pop(origin, None)
                remarked |= self._remarks.pop(origin, None) is not None
                continue
            account = FileAccount(**summary["account"] | {"formats": tuple(summary["account"]["formats"])})
            rejects = [Reject(account.file, line, reason) for line, reason in summary["rejects"]]
            remarks = _Remarks(rejects, summary["notes"], summary["year"], summary["wild"])
            disordered |= origin not in self.by_origin or self.by_origin[origin].file != account.file
            self.by_origin[origin] = account
            if any(remarks) or origin in self._remarks:
                disordered |= origin not in self._remarks
                remarked |= self._remarks.get(origin) != remarks
                self._remarks[origin] = remarks
        if disordered:
            by_age = sorted(self.by_origin.items())
            self.by_origin = dict(newest_first(by_age, lambda pair: pair[1].file))
            self._remarks = {origin: self._remarks[origin] for origin in self.by_origin if origin in self._remarks}
        if disordered or remarked:
            self._sum_up()

    def _sum_up(self) -> None:
        remarks = self._remarks.items()
        named = [
            Remarks(self.by_origin[origin].file, self.by_origin[origin].site, each.rejects, each.notes, each.year)
            for origin, each in remarks
        ]
        self.total, self.by_site = sum_up(named), sum_up_by_site(named)
        self.wild_days = [(origin, day) for origin, each in remarks for day in each.wild]

    @property
    def files(self) -> tuple[FileAccount, ...]:
        return tuple(self.by_origin.values())
