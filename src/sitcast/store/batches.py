"""Batches from shippers and search clusters. Each stream is one origin, so its sessions carry over."""

import io
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, cast

from sitcast.core.errors import SitcastError
from sitcast.core.reading import Source
from sitcast.readers import documents, lines, streams
from sitcast.readers.blocks import Block, Carry
from sitcast.readers.files import Opened
from sitcast.readers.lines import Lines
from sitcast.store import origins, portions
from sitcast.store.commit import Commit
from sitcast.store.portions import Portion
from sitcast.store.results import Ingested


def cursor_fact(stream: str) -> str:
    return f"cursor {stream}"


def append(commit: Commit, result: Ingested, data: bytes, source: Source, key: str | None, cursor: str | None) -> None:
    catalog, clue = commit.catalog, f"stream {source.path}"
    if key is not None:
        digest = origins.digest(source.site, source.path, key)
        if catalog.value("SELECT 1 FROM batches WHERE key = ?", digest):
            result.repeated = True
            return
        catalog.run("INSERT INTO batches VALUES (?, ?)", digest, time.time())
    if cursor is not None and cursor != catalog.fact(cursor_fact(source.path)):
        catalog.set_fact(cursor_fact(source.path), cursor)
    if not data.strip():
        return
    known = origins.find(catalog, source.site, clue)
    origin = known[0] if known else origins.new_origin(catalog, source.site, source.path)
    before = origin.account()
    # Lines are numbered within their batch.
    for portion in _read(data, source, replace(origin.carry, line=1)):
        inferred = portion.carry.clock.get("first_year") if source.year is None else None
        origin.absorb(commit, replace(portion, year=inferred))
    origin.save(commit, None if known else [clue])
    result.count(before, origin.account(), len(data))


def _read(data: bytes, source: Source, carry: Carry) -> list[Portion]:
    is_document = documents.is_document(data)
    pieces: Iterator[bytes | Lines] = (documents.records if is_document else lines.blocks)(io.BytesIO(data))
    read = [portions.portion_of(block) for block in streams.read_blocks(pieces, source, carry)]
    if not any(portion.tally.formats for portion in read):
        content = streams.log_or_table(Opened(io.BytesIO(data), []))
        if isinstance(content, io.IOBase):
            return _read_table(cast(IO[bytes], content), source, carry) or read
    return read


def _read_table(stream: IO[bytes], source: Source, carry: Carry) -> list[Portion]:
    from sitcast.readers.tables.events import read_event_table

    try:
        table = read_event_table(source.path, stream, source)
        return [
            portions.portion_of(
                Block(
                    batch.with_extras(),
                    batch.activity,
                    (table.format,),
                    batch.ignored,
                    batch.rejected,
                    tuple((reject.line, reject.reason) for reject in batch.rejects),
                    carry,
                )
            )
            for batch in table.batches
        ]
    except SitcastError:
        return []
