"""Finds a site's intrusions. They depend on its records alone, so replay, the service and a restart agree."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

import polars as pl

from sitcast.classify import kinds
from sitcast.core.grid import MICROSECOND, MINUTE, micros
from sitcast.intrusion.evidence import Evidence, depends_on_peer, weigh_evidence
from sitcast.intrusion.rarity import KNOWN_AFTER, usual_peers, with_rarity, without_roles
from sitcast.intrusion.signs import REPEAT_SCHEMA, SIGN_SCHEMA, SLOT, Sign, is_kind, repeats_since, signs_of
from sitcast.intrusion.story import Intrusion
from sitcast.risk.addresses import among
from sitcast.risk.assessment import Assessment
from sitcast.risk.machines import Machines

_MINUTE = MINUTE // MICROSECOND
_HOST, _OUTCOME, _TIME = pl.col("host"), pl.col("outcome"), pl.col("time")
_PRIVILEGE = is_kind(kinds.SU, kinds.SUDO, kinds.ACCOUNT_CHANGE)
# A host with none of these cannot have enough evidence.
_TELLING = (
    (_OUTCOME == "success")
    | is_kind(kinds.PASSWORD_LOGIN)
    | (pl.col("failures") > 0)
    | (~pl.col("usual") & ((_OUTCOME == "weak sign") | _PRIVILEGE))
    | (is_kind(kinds.TOOL, kinds.DOWNLOAD, kinds.PAYLOAD) & is_kind(kinds.EXPLOIT).any().over("host"))
)
_ATTACK = is_kind(kinds.EXPLOIT, kinds.REMOTE_EXECUTION, kinds.GUESSED_LOGIN) & (pl.col("direction") == "internal")


class IntrusionFinder:
    """Keeps the signs between calls, so that a call reads only the records that have changed."""

    def __init__(self) -> None:
        self._signs = SIGN_SCHEMA.to_frame()
        self._minutes, self._minutes_from = REPEAT_SCHEMA.to_frame(), 0  # the repeats of the last two slots
        self._found: dict[str, Intrusion] = {}
        self._last_calls: dict[str, int] = {}  # of each host whose case rests on how usual its peers are
        self._machines: Machines | None = None

    def find(self, site: Assessment, changed_from: int | None = 0) -> list[Intrusion]:
        """One for each victim, oldest first.

        `changed_from` is the time of the earliest record that differs since the last call, if any does.
        """
        machines, before = site.site.machines, self._machines
        if before is None or not machines.aliases.equals(before.aliases):
            changed_from = 0
        if changed_from is not None:
            self._read_from(site, changed_from)
        self._machines = machines
        return sorted(self._found.values(), key=lambda each: (each.opened, each.host))

    def _signs_from(self, site: Assessment, start: int, changed_from: int) -> pl.DataFrame:
        """In a flood a slot holds millions of alerts, so only its changed minutes are read again."""
        since = changed_from // _MINUTE * _MINUTE if start >= self._minutes_from else start
        self._minutes_from = max((micros(site.now) // SLOT - 1) * SLOT, min(start, self._minutes_from))
        repeats = pl.concat([self._minutes.filter(since > _TIME), repeats_since(site, since, self._minutes_from)])
        self._minutes = repeats.filter(self._minutes_from <= _TIME)
        return signs_of(site, repeats.filter(start <= _TIME))

    def _read_from(self, site: Assessment, changed_from: int) -> None:
        start = changed_from // SLOT * SLOT
        cut = bisect_left(self._signs["time"], start)
        old, new = self._signs.slice(cut), self._signs_from(site, start, changed_from)
        # Any alert that arrives late can make a peer usual, whether it is a sign or not.
        outdated = [host for host, time in self._last_calls.items() if start <= time - KNOWN_AFTER // MICROSECOND]
        if old.equals(new) and not outdated:
            return
        self._signs = pl.concat([self._signs.head(cut), new], rechunk=self._signs.n_chunks() > 100)
        changed = pl.concat([old, new])
        victims = pl.Series(list(self._found), dtype=pl.Categorical)
        hosts = pl.concat(
            [
                changed.filter((_OUTCOME != "attempt") | among(_HOST, victims))["host"],
                changed.filter(among(pl.col("peer"), victims))["peer"],
                pl.Series(outdated, dtype=pl.Categorical),
            ]
        ).unique()
        if hosts.len():
            for host in victims.filter(victims.is_in(hosts.implode())):
                del self._found[host]
            self._found |= self._judge(site, hosts)

    def _judge(self, site: Assessment, hosts: pl.Series) -> dict[str, Intrusion]:
        own = with_rarity(without_roles(self._signs.filter(among(_HOST, hosts)), self._signs), self._signs)
        own = own.filter(among(_HOST, own.filter(_TELLING)["host"])).sort(_HOST.to_physical(), maintain_order=True)
        found = self._weighed(site, map(Sign._make, own.iter_rows()))
        attacks = defaultdict(list)
        by_victims = among(pl.col("peer"), pl.Series(list(found), dtype=pl.String))
        for row in self._signs.filter(_ATTACK, by_victims).iter_rows(named=True):
            attacks[row["peer"]].append(Sign(**row))
        return {
            host: Intrusion.of(host, evidence, attacks[host], self._exploits_before(evidence.opened))
            for host, evidence in found.items()
        }

    def _weighed(self, site: Assessment, signs: Iterable[Sign]) -> dict[str, Evidence]:
        """Finding the usual peers takes a pass over all alerts, so it is done only where it can change the answer."""
        found: dict[str, Evidence | None] = {}
        unsure: dict[str, list[Sign]] = {}
        for host, group in groupby(signs, lambda sign: sign.host):
            own = list(group)
            found[host] = evidence = weigh_evidence(own, {})
            if evidence and not evidence.by_success:
                unsure[host] = own
        if calls := [sign for own in unsure.values() for sign in own if depends_on_peer(sign)]:
            self._last_calls |= {sign.host: sign.time for sign in calls}
            if usual := usual_peers(site, pl.Series([sign.peer for sign in calls], dtype=pl.String).unique()):
                found |= {host: weigh_evidence(own, usual) for host, own in unsure.items()}
        return {host: evidence for host, evidence in found.items() if evidence}

    def _exploits_before(self, time: int) -> list[Sign]:
        start, end = (bisect_left(self._signs["time"], edge) for edge in (time - _MINUTE, time))
        signs = (Sign(*row) for row in self._signs[start:end].iter_rows())
        return [sign for sign in signs if sign.kind == kinds.EXPLOIT.name]
