"""What the store knows of each file under all its names, or of each stream: how far it was read, and its account."""

import json
import os
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

from sitcast.core.reading import Unread
from sitcast.readers.accounts import FileSummary
from sitcast.readers.batch import Checkpoint, Counts, ParserState
from sitcast.readers.fingerprint import Fingerprint

if TYPE_CHECKING:
    from sitcast.store.alerts.catalog import Catalog


@dataclass
class SourceFile:
    id: int
    site: str
    name: str  # as the user gave it
    path: str = ""  # absolute, and where it was last seen; a stream has none
    log: str = ""  # the same for all the rotated files of one log
    is_at_path: bool = True  # False once other content has been seen there
    is_whole: bool = False  # a table or a JSON document, which can only be read from its start
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    counts: Counts = field(default_factory=Counts)  # up to the checkpoint
    provisional: Counts | None = None  # of what follows the checkpoint; None if the end has not been reached
    last_line: int = 0  # of a whole file's last stored row
    last_time: int | None = None  # of its last record, in microseconds since 1970
    settings: dict[str, str] = field(default_factory=dict)  # the options that its times and fields depend on
    skipped: str | None = None  # why its content is of no use
    loss: str | None = None  # what may be missing, because it was rotated out of reach
    listed: bool = True  # False once a skipped file is gone
    version: int = 0  # of the store, when it was last saved

    @property
    def summary(self) -> FileSummary:
        fingerprint = self.checkpoint.fingerprint
        starts = fingerprint.starts if fingerprint and not self.is_whole else ()
        counts = _total(self.counts, self.provisional, self.loss)
        return FileSummary(self.name, self.site, self.path, counts, self.skipped, starts)

    @property
    def is_cut_short(self) -> bool:
        return self.provisional is not None and self.provisional.is_cut_short


def _total(counts: Counts, provisional: Counts | None, loss: str | None) -> Counts:
    total = counts + provisional if provisional else counts
    return replace(total, notes=(*total.notes, loss)) if loss else total


@lru_cache(maxsize=1 << 14)  # a file's keys are looked up twice and then stored
def digest(*parts: str) -> bytes:
    return blake2b(json.dumps(parts).encode(), digest_size=12).digest()


def new(catalog: "Catalog", site: str, name: str) -> SourceFile:
    return SourceFile((catalog.value("SELECT max(id) FROM files") or 0) + 1, site, name)


def find(catalog: "Catalog", site: str, *keys: str) -> list[SourceFile]:
    """The site's files that have any of these lookup keys."""
    wanted = json.dumps([digest(site, key).hex() for key in keys])
    return where(catalog, "id IN (SELECT file FROM lookup_keys WHERE key IN (SELECT value FROM json_each(?)))", wanted)


def where(catalog: "Catalog", condition: str, *values: object) -> list[SourceFile]:
    return [_loaded(row) for row in catalog.run(f"SELECT * FROM files WHERE {condition}", *values)]


def summaries_since(catalog: "Catalog", version: int) -> dict[int, FileSummary | None]:
    """None for a file that is no longer listed. The parser's state, which can be large, is not loaded."""
    columns = "id, listed, site, name, path, skipped, loss, counts, provisional, starts"
    return {
        row["id"]: _loaded_summary(row) if row["listed"] else None
        for row in catalog.run(f"SELECT {columns} FROM files WHERE version > ?", version)
    }


def add_lookup_keys(catalog: "Catalog", file: SourceFile, keys: Sequence[str]) -> None:
    digests = json.dumps([digest(file.site, key).hex() for key in keys])
    catalog.run("INSERT OR IGNORE INTO lookup_keys SELECT value, ? FROM json_each(?)", file.id, digests)


INSERT = """INSERT OR REPLACE INTO files VALUES (:id, :version, :listed, :site, :name, :path, :log, :is_at_path,
    :is_whole, :last_line, :last_time, :skipped, :loss, :settings, :counts, :provisional, :starts, :offset,
    :fingerprint, :parser_state)"""


def stored(file: SourceFile) -> dict[str, object]:
    """The values for INSERT."""
    state, fingerprint = file.checkpoint.state, file.checkpoint.fingerprint
    parser_state = {"line": state.line, "context": state.context, "clock": state.clock, "sessions": state.sessions}
    return {
        "id": file.id,
        "version": file.version,
        "listed": file.listed,
        "site": file.site,
        "name": os.fsencode(file.name),
        "path": os.fsencode(file.path),
        "log": os.fsencode(file.log),
        "is_at_path": file.is_at_path,
        "is_whole": file.is_whole,
        "last_line": file.last_line,
        "last_time": file.last_time,
        "skipped": file.skipped and json.dumps(file.skipped),
        "loss": file.loss,
        "settings": json.dumps(file.settings),
        "counts": _stored_counts(file.counts),
        "provisional": file.provisional and _stored_counts(file.provisional),
        "starts": json.dumps(fingerprint.starts if fingerprint else []),
        "offset": file.checkpoint.offset,
        "fingerprint": fingerprint and json.dumps({name: getattr(fingerprint, name) for name in _FINGERPRINT}),
        "parser_state": json.dumps(parser_state),
    }


_FINGERPRINT = ("length", "head", "edge", "lines", "slack")
_COUNTS = ("alert_records", "ignored", "rejected", "formats", "rejects", "notes", "year", "is_cut_short", "unread")


def _stored_counts(counts: Counts) -> str:
    return json.dumps({name: getattr(counts, name) for name in _COUNTS})


def _loaded_counts(text: str) -> Counts:
    values: dict[str, Any] = json.loads(text)
    values["formats"], values["notes"] = tuple(values["formats"]), tuple(values["notes"])
    values["rejects"] = tuple(map(tuple, values["rejects"]))
    values["unread"] = tuple(Unread(*each) for each in values.get("unread", ()))
    return Counts(**values)


def _loaded_summary(row: sqlite3.Row) -> FileSummary:
    provisional = row["provisional"] and _loaded_counts(row["provisional"])
    return FileSummary(
        os.fsdecode(row["name"]),
        row["site"],
        os.fsdecode(row["path"]),
        _total(_loaded_counts(row["counts"]), provisional, row["loss"]),
        row["skipped"] and json.loads(row["skipped"]),
        json.loads(row["starts"]),
    )


def _loaded(row: sqlite3.Row) -> SourceFile:
    fingerprint = row["fingerprint"] and Fingerprint(**json.loads(row["fingerprint"]), starts=json.loads(row["starts"]))
    return SourceFile(
        id=row["id"],
        site=row["site"],
        name=os.fsdecode(row["name"]),
        path=os.fsdecode(row["path"]),
        log=os.fsdecode(row["log"]),
        is_at_path=bool(row["is_at_path"]),
        is_whole=bool(row["is_whole"]),
        checkpoint=Checkpoint(ParserState(**json.loads(row["parser_state"])), row["offset"], fingerprint),
        counts=_loaded_counts(row["counts"]),
        provisional=row["provisional"] and _loaded_counts(row["provisional"]),
        last_line=row["last_line"],
        last_time=row["last_time"],
        settings=json.loads(row["settings"]),
        skipped=row["skipped"] and json.loads(row["skipped"]),
        loss=row["loss"],
        listed=bool(row["listed"]),
        version=row["version"],
    )
