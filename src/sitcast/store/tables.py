"""Tables and documents cannot be resumed: each is read from its start, and the store takes what differs."""

from dataclasses import dataclass, replace

import polars as pl

from sitcast.readers.file_reading import SPOOL_SCHEMA
from sitcast.readers.one_file import read_file
from sitcast.readers.spool import Spool
from sitcast.store.commit import ROWS_AT_ONCE, Commit
from sitcast.store.cutting import Job, Replaced
from sitcast.store.fingerprint import Fingerprint, holds, open_tape
from sitcast.store.origins import Origin
from sitcast.store.portions import Tally, span_of
from sitcast.store.segments import Segment

_CLOSERS = b"]}, \t\r\n"


@dataclass(frozen=True)
class Whole:
    alerts: pl.LazyFrame | list[Segment]
    activity: pl.DataFrame
    tally: Tally
    fingerprint: Fingerprint | None
    notes: tuple[str, ...]
    year: int | None
    skipped: str | None


def read_whole(job: Job) -> Whole:
    with open_tape(job.path) as tape:
        job.check(tape.opened.head)
        tape.wind_to()
        fingerprint = tape.fingerprint(_CLOSERS)
    spool = Spool(SPOOL_SCHEMA)
    reading = read_file(job.path, job.source, 0, spool, job.not_after)
    account, activity = reading.account, reading.activity().unique()
    if not (account.skipped or (fingerprint.length and holds(job.path, fingerprint))):
        raise Replaced
    rejects = [(reject.line, reject.reason) for reject in reading.rejects]
    counts = account.alert_records, account.ignored, account.rejected
    tally = Tally(*counts, list(account.formats), rejects, span=span_of(activity))
    return Whole(spool.scan(), activity, tally, fingerprint, reading.notes, reading.year, account.skipped)


def absorb_whole(commit: Commit, origin: Origin, whole: Whole) -> Origin:
    alerts = whole.alerts
    if origin.fingerprint:
        if isinstance(alerts, list):
            alerts = pl.concat(
                [pl.LazyFrame(schema=SPOOL_SCHEMA), *(commit.scan_staged(0, each) for each in alerts)], how="diagonal"
            )
        commit.exchange(origin.id, commit.stored(origin.id, pl.lit(True)), alerts)
        commit.exchange_activity(origin.id, whole.activity)
    else:
        for batch in alerts if isinstance(alerts, list) else alerts.collect_batches(chunk_size=ROWS_AT_ONCE):
            commit.add(origin.id, batch)
        commit.add_activity(origin.id, whole.activity)
    fresh = Origin(origin.id, origin.site, origin.name, origin.path, whole.fingerprint, whole=True, ending=Tally())
    return replace(fresh, tally=whole.tally, notes=list(whole.notes), year=whole.year)
