"""Batches from shippers and search clusters. Each stream counts as one file, so its sessions carry over."""

import io
import re
import time
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from hashlib import blake2b

import numpy as np
import polars as pl

from sitcast.core.reading import Source
from sitcast.readers import documents, lines, pipeline, years
from sitcast.readers.batch import Batch, Checkpoint, Job
from sitcast.readers.files import Opened
from sitcast.readers.pipeline import Piece
from sitcast.store.alerts import source_files
from sitcast.store.alerts.catalog import Catalog
from sitcast.store.alerts.commit import Commit
from sitcast.store.alerts.results import Ingested

# Lines without a time, such as a table's header, are repeated in every batch and are no records.
_RECORD = re.compile(rb"(?m)^(?!#).*?(?:[0-9]{2}:[0-9]{2}|[0-9]{10}).*")
_MOST_COMPARED = 1000  # earlier batches


def cursor_fact(stream: str) -> str:
    return f"cursor {stream}"


def append(commit: Commit, result: Ingested, data: bytes, source: Source, key: str | None, cursor: str | None) -> None:
    catalog, lookup_key = commit.catalog, f"stream {source.path}"
    if key is not None:
        digest = source_files.digest(source.site, source.path, key)
        if catalog.value("SELECT 1 FROM batches WHERE key = ?", digest):
            result.repeated = True
            return
        catalog.run("INSERT INTO batches VALUES (?, ?)", digest, time.time())
    if cursor is not None and cursor != catalog.fact(cursor_fact(source.path)):
        catalog.set_fact(cursor_fact(source.path), cursor)
    if not data.strip():
        return
    known = source_files.find(catalog, source.site, lookup_key)
    stream = known[0] if known else source_files.new(catalog, source.site, source.path)
    before, state = stream.summary.account, stream.checkpoint.state
    clock = state.clock if source.year else years.growing(state.clock, datetime.now(UTC).date())
    # Lines are numbered within their batch.
    job = Job(source.path, source, Checkpoint(replace(state, line=1, clock=clock | {"sessions_at": 0})))
    batches = _read(data, job)
    if key is not None and (unseen := _without_resent_lines(catalog, stream.id, data, batches)) is not data:
        batches, result.repeated = _read(unseen, job), not unseen.strip()
    for batch in batches:
        # Batches come in any order, so their lines must not be taken as evidence on which times are wrong.
        minutes = batch.minutes.with_columns(last_line=pl.lit(None, pl.UInt32))
        commit.add(stream, replace(batch, minutes=minutes, provisional=False))
    commit.save(stream, None if known else [lookup_key])
    result.count(before, stream.summary.account, len(data))


def _read(data: bytes, job: Job) -> list[Batch]:
    """As more lines of the stream's log or, if no format shows in them, as a table."""
    pieces = documents.records(io.BytesIO(data)) if documents.is_document(data) else lines.blocks(io.BytesIO(data))
    batches = list(pipeline.read_pieces(map(Piece, pieces), job))
    if any(batch.counts.formats for batch in batches) or not data.strip():
        return batches
    try:
        return [
            replace(batch, checkpoint=job.checkpoint)
            for batch in pipeline.read_whole(Opened(io.BytesIO(data), []), job)
        ]
    except pipeline.Unreadable as problem:
        if problem.error:
            counts = replace(batches[0].counts, rejects=((1, problem.reason),))
            batches[0] = replace(batches[0], counts=counts)
        return batches


def _without_resent_lines(catalog: Catalog, stream: int, data: bytes, batches: list[Batch]) -> bytes:
    """Blanks the lines that earlier batches of the same minutes had, and remembers the others.

    A batch that equals an earlier one as a whole came under another key, which is how a sender asks to count it twice.
    """
    times = pl.concat([Batch().minutes, *(batch.minutes for batch in batches)])["time"].to_physical()
    if times.is_empty():
        return data
    checksums = b"".join(_checksum(line[0]) for line in _RECORD.finditer(data))
    query = "SELECT checksums FROM posted_lines WHERE file = ? AND last >= ? AND first <= ? ORDER BY last DESC LIMIT ?"
    earlier = [blob for (blob,) in catalog.run(query, stream, times.min(), times.max(), _MOST_COMPARED)]
    catalog.run(
        "INSERT INTO posted_lines VALUES (?, ?, ?, ?, ?)", stream, times.min(), times.max(), time.time(), checksums
    )
    if not earlier or checksums in earlier:
        return data
    own, seen = (pl.Series(np.frombuffer(blob, "<u8")) for blob in (checksums, b"".join(earlier)))
    spare = Counter(seen.filter(seen.is_in(own.implode())))

    def unless_resent(line: re.Match[bytes]) -> bytes:
        """A line that this batch has more often than all earlier ones together is a real repeat."""
        spare[checksum := int.from_bytes(_checksum(line[0]), "little")] -= 1
        return line[0] if spare[checksum] < 0 else b""

    return _RECORD.sub(unless_resent, data) if spare else data


def _checksum(line: bytes) -> bytes:
    return blake2b(line.strip(), digest_size=8).digest()
