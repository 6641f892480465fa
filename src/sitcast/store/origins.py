"""An origin is one file's content under all its names, or one stream: how far it was read, and its account."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from hashlib import blake2b
from typing import Any

import polars as pl

from sitcast.core.reading import EMPTY, FileAccount
from sitcast.readers import accounts, timeline
from sitcast.readers.blocks import REJECTS_SHOWN, Carry
from sitcast.readers.small_files import LONGEST_SPAN
from sitcast.store.catalog import Catalog
from sitcast.store.commit import Commit
from sitcast.store.fingerprint import Fingerprint
from sitcast.store.portions import Portion, Tally
from sitcast.store.segments import DOUBTED, Segment


@dataclass
class Origin:
    id: int
    site: str
    name: str
    path: str = ""  # absolute, and where it was last read
    fingerprint: Fingerprint | None = None
    whole: bool = False  # a table or a document, which is read again from its start
    offset: int = 0
    carry: Carry = field(default_factory=Carry)
    tally: Tally = field(default_factory=Tally)  # up to the offset
    ending: Tally | None = None  # of what follows, once the end was reached
    doubted: int | None = None  # the version from which alerts past the offset were stored
    doubted_minutes: list[list[Any]] = field(default_factory=list)  # the activity past the offset
    damage: list[tuple[int, str]] = field(default_factory=list)
    wild: list[str] = field(default_factory=list)  # days
    wild_rejects: list[tuple[int, str]] = field(default_factory=list)
    year: int | None = None
    last_minute: int = 0  # of the whole file when its year was inferred, in seconds
    notes: list[str] = field(default_factory=list)
    skipped: str | None = None
    version: int = 0

    @property
    def total(self) -> Tally:
        return self.tally + (self.ending or Tally())

    def account(self) -> FileAccount:
        total = self.total
        if self.skipped or (self.path and not total.formats):
            reason = self.skipped or (total.rejects or [(0, EMPTY)])[0][1]
            return FileAccount(self.name, skipped=reason, site=self.site)
        wild = sum(total.days.get(day, 0) for day in self.wild)
        counts = total.alert_records - wild, total.ignored, total.rejected + wild + len(self.damage)
        return FileAccount(self.name, accounts.shown_formats(total.formats), sum(counts), *counts, site=self.site)

    def summary(self) -> dict[str, Any]:
        """All that readers need."""
        account, rejects = self.account(), [*self.total.rejects, *self.damage]
        rejects += self.wild_rejects[: max(REJECTS_SHOWN - len(rejects), 0)]
        notes = [*self.notes, *(accounts.damage_note(self.name, reason) for _, reason in self.damage)]
        if account.skipped:
            rejects, notes = [], []
        return {"account": vars(account), "rejects": rejects, "notes": notes, "year": self.year, "wild": self.wild}

    def absorb(self, commit: Commit, portion: Portion) -> None:
        first_doubted = self.carry.line if self.offset else 0
        if portion.ending:
            self.ending = portion.tally
        else:
            self.tally, self.ending, self.carry = self.tally + portion.tally, None, portion.carry
        self.offset, self.fingerprint, self.year = portion.offset, portion.fingerprint, self.year or portion.year
        self.last_minute = portion.last_minute or self.last_minute
        self.damage = [(portion.carry.line, reason) for reason in portion.damage]
        wild, were_wild = self._wild_days(), {date.fromisoformat(day) for day in self.wild}
        if wild != were_wild:
            commit.change_wild(self.id, wild ^ were_wild, wild)
        alerts = portion.alerts
        if self.doubted is None:
            commit.add(self.id, alerts, wild)
        else:
            old = commit.stored(self.id, pl.col("line") >= first_doubted, self.doubted)
            new = commit.scan_staged(self.id, alerts) if isinstance(alerts, Segment) else alerts.lazy()
            commit.exchange(self.id, old, new, wild)
        since = commit.version if self.doubted is None else self.doubted
        self.doubted = since if portion.ending and portion.tally.alert_records else None
        self._absorb_activity(commit, portion)
        self.wild = sorted(map(date.isoformat, wild))
        if wild != were_wild or (len(self.wild_rejects) < REJECTS_SHOWN and portion.tally.days.keys() & self.wild):
            rows = commit.stored(self.id, pl.col("fate") == "wild").select("line", "time").collect()
            firsts = rows.sort("line").head(REJECTS_SHOWN).rows()
            self.wild_rejects = [(line, accounts.wild_reason(time)) for line, time in firsts]

    def _absorb_activity(self, commit: Commit, portion: Portion) -> None:
        """A line that was cut may have named another time or sensor than the whole one does."""
        if self.doubted_minutes or (portion.ending and portion.activity.height):
            rows = portion.activity.select("site", "sensor", pl.col("time").dt.epoch("s"), "alerts")
            minutes = [list(row) for row in rows.rows()]
            for site, sensor, second, alerts in (row for row in self.doubted_minutes if row not in minutes):
                values = {"site": site, "sensor": sensor, "time": datetime.fromtimestamp(second, UTC), "alerts": alerts}
                commit.drop_activity(self.id + DOUBTED, *(pl.col(name) == value for name, value in values.items()))
            self.doubted_minutes = minutes if portion.ending else []
        commit.add_activity(self.id + DOUBTED * portion.ending, portion.activity)

    def _wild_days(self) -> set[date]:
        total = self.total
        if not total.days or total.span[1] - total.span[0] < LONGEST_SPAN.total_seconds():
            return set()
        counts = pl.DataFrame({"day": map(date.fromisoformat, total.days), "len": total.days.values()})
        return set(timeline.wild_days(counts, datetime.fromtimestamp(total.span[0], UTC)))

    def save(self, commit: Commit, clues: Sequence[str] | None = None) -> None:
        """`clues` replace those by which `find` gives it."""
        self.version, commit.changed = commit.version, True
        row = self.id, self.version, json.dumps(self.summary()), json.dumps(self, default=vars)
        commit.catalog.run("INSERT OR REPLACE INTO origins VALUES (?, ?, ?, ?)", *row)
        if clues is not None:
            commit.catalog.run("DELETE FROM clues WHERE origin = ?", self.id)
            for clue in clues:
                self.add_clue(commit, clue)
            if clues and self.skipped:
                commit.catalog.run("INSERT INTO clues VALUES ('skipped', ?)", self.id)

    def add_clue(self, commit: Commit, clue: str) -> None:
        commit.catalog.run("INSERT OR IGNORE INTO clues VALUES (?, ?)", digest(self.site, clue).hex(), self.id)

    def forget(self, commit: Commit) -> None:
        """For one that never gave an alert."""
        self.save(commit, ())
        commit.catalog.run("UPDATE origins SET account = NULL WHERE id = ?", self.id)

    def restarted(self, commit: Commit) -> "Origin":
        """To be read from the start, in exchange for what it gave so far."""
        commit.drop_activity(self.id)
        return replace(Origin(self.id, self.site, self.name, self.path), doubted=0, wild=self.wild)


def digest(*parts: str) -> bytes:
    return blake2b(json.dumps(parts).encode(), digest_size=12).digest()


def new_origin(catalog: Catalog, site: str, name: str) -> Origin:
    return Origin((catalog.value("SELECT max(id) FROM origins") or 0) + 1, site, name)


def find(catalog: Catalog, site: str, *clues: str) -> list[Origin]:
    wanted = json.dumps([digest(site, clue).hex() for clue in clues])
    known = "SELECT origin FROM clues WHERE clue IN (SELECT value FROM json_each(?))"
    return [_parsed(state) for (state,) in catalog.run(f"SELECT state FROM origins WHERE id IN ({known})", wanted)]


def skipped(catalog: Catalog) -> list[Origin]:
    query = "SELECT state FROM origins WHERE id IN (SELECT origin FROM clues WHERE clue = 'skipped')"
    return [_parsed(state) for (state,) in catalog.run(query)]


def _parsed(state: str) -> Origin:
    values = json.loads(state)
    parts = {"fingerprint": Fingerprint, "carry": Carry, "tally": Tally, "ending": Tally}
    return Origin(**values | {name: kind(**values[name]) for name, kind in parts.items() if values[name]})
