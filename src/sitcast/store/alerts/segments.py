"""Segments: Parquet tables that never change. Large ones are files; small ones lie in the catalog."""

import io
import json
import time
import uuid
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import polars as pl
from isal.isal_zlib import crc32

from sitcast.core.errors import SitcastError
from sitcast.core.grid import from_micros, micros
from sitcast.readers.batch import MINUTE_SCHEMA, ROW_SCHEMA
from sitcast.store import disk

if TYPE_CHECKING:
    from sitcast.store.alerts.catalog import Catalog

FOLDER = "segments"
SMALL = 8**4  # rows
_ROWS_A_GROUP = 1 << 16

Kind = Literal["alerts", "activity"]
# The source file, and the store's version in which readers first saw the row. Null stands for the segment's own.
_PROVENANCE = {"file": pl.UInt32(), "version": pl.Int64()}
# A column that is added here reads as null in older segments, and so needs no migration.
SCHEMAS: dict[Kind, pl.Schema] = {
    # Duplicates stay, since the rule for merging counts them when a further output arrives.
    "alerts": pl.Schema({**ROW_SCHEMA, "duplicate": pl.Boolean(), **_PROVENANCE}),
    "activity": pl.Schema({**MINUTE_SCHEMA, "provisional": pl.Boolean(), **_PROVENANCE}),
}
_NO_ROWS = {kind: schema.to_frame() for kind, schema in SCHEMAS.items()}


@dataclass(frozen=True)
class Segment:
    path: Path
    kind: Kind
    rows: int
    first: datetime
    last: datetime
    size: int  # bytes
    checksum: int
    version: int | None  # the newest of its rows; None until they have been merged and published
    files: list[int]
    names_files: bool  # False for a worker's segment, whose one file is only in `files`
    outputs: list[str] = field(default_factory=list)
    alerts: int = 0  # without duplicates, and with repeats expanded
    duplicates: dict[str, int] = field(default_factory=dict)  # by site
    has_findings: bool = False
    data: bytes | None = field(default=None, repr=False)  # of a small one

    def scan(self) -> pl.LazyFrame:
        return self._with_provenance(_scan_files([self])) if self.data is None else self.frame.lazy()

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The rows of a small one."""
        self.verify()
        rows = pl.scan_parquet(self.data or b"", schema=SCHEMAS[self.kind], missing_columns="insert")
        return self._with_provenance(rows).collect()

    def _with_provenance(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        version = pl.lit(self.version, pl.Int64)
        return rows.with_columns(pl.col("file").fill_null(self.files[0]), pl.col("version").fill_null(version))

    def verify(self, *, content: bool = True) -> None:
        if self.data is not None:
            is_sound = crc32(self.data) == self.checksum
        elif self.path.exists():
            stat = self.path.stat()
            is_sound = stat.st_size == self.size and (
                not content or _checksum(self.path, stat.st_mtime_ns) == self.checksum
            )
        else:
            raise unusable(self.path, "missing")
        if not is_sound:
            raise unusable(self.path, "damaged")

    def delete_file(self) -> None:
        self.path.unlink(missing_ok=True)


def unusable(path: Path, how: str) -> SitcastError:
    return SitcastError(f"this part of the store is {how}; restore it from a backup. Nothing was deleted", path)


@lru_cache(maxsize=1 << 14)
def _checksum(path: Path, _changed: int) -> int:
    checksum = 0
    with path.open("rb") as file:
        for piece in iter(partial(file.read, 1 << 20), b""):
            checksum = crc32(piece, checksum)
    return checksum


def write(store: Path, kind: Kind, rows: pl.DataFrame) -> Segment:
    """It counts for nothing until the catalog lists it."""
    schema = SCHEMAS[kind]
    blank = {
        name: pl.lit(False if name == "duplicate" else None, schema[name]) for name in schema.keys() - rows.columns
    }
    rows = rows.with_columns(**blank).select(schema.names())
    rows = rows if rows["time"].is_sorted() else rows.sort("time")
    buffer = io.BytesIO()
    rows.write_parquet(buffer, compression_level=1, row_group_size=_ROWS_A_GROUP)
    data, path = buffer.getvalue(), store / FOLDER / f"{kind}-{uuid.uuid4().hex}.parquet"
    if rows.height >= SMALL:
        disk.write_durably(path, data)
    return Segment(
        path,
        kind,
        rows.height,
        first=rows["time"][0],
        last=rows["time"][-1],
        size=len(data),
        checksum=crc32(data),
        version=rows.select(pl.col("version").max()).item(),
        files=rows["file"].unique().drop_nulls().to_list(),
        names_files=not rows["file"].has_nulls(),
        data=data if rows.height < SMALL else None,
        **_alert_totals(rows) if kind == "alerts" else {},
    )


def _alert_totals(rows: pl.DataFrame) -> dict[str, Any]:
    totals = rows.group_by("duplicate", "output", "site").agg(pl.col("count").cast(pl.Int64).sum())
    duplicates = Counter[str]()
    for site, count in totals.filter("duplicate").select("site", "count").rows():
        duplicates[site] += count
    return {
        "outputs": sorted(totals["output"].unique()),
        "alerts": int(totals["count"].sum()) - duplicates.total(),
        "duplicates": dict(duplicates),
        "has_findings": bool(rows["finding"].count()),
    }


def scan_all(kind: Kind, segments: Sequence[Segment], *, versions: bool = True) -> pl.LazyFrame:
    """Without the rows' `versions`, most files can share one scan, which is quicker."""
    small = [segment.frame for segment in segments if segment.data is not None]
    large = [segment for segment in segments if segment.data is None]
    together = [segment for segment in large if segment.names_files and not versions]
    apart = [segment.scan() for segment in large if versions or not segment.names_files]
    parts = [pl.concat([_NO_ROWS[kind], *small]).lazy(), *apart]
    return pl.concat([*parts, _scan_files(together)] if together else parts)


def _scan_files(segments: Sequence[Segment]) -> pl.LazyFrame:
    for segment in segments:
        segment.verify()
    paths, schema = [segment.path for segment in segments], SCHEMAS[segments[0].kind]
    return pl.scan_parquet(paths, schema=schema, missing_columns="insert", glob=False, hive_partitioning=False)


def totals(segments: Iterable[Segment]) -> tuple[int, Counter[str]]:
    """How many alerts they hold, and how many duplicates for each site."""
    alerts, duplicates = 0, Counter[str]()
    for segment in segments:
        alerts += segment.alerts
        duplicates.update(segment.duplicates)
    return alerts, duplicates


def is_known(catalog: "Catalog", path: Path) -> bool:
    """Whether the file is listed, or was so lately that readers may still need it."""
    query = "SELECT 1 FROM segments WHERE name = ?1 UNION SELECT 1 FROM retired WHERE name = ?1"
    return bool(catalog.value(query, path.name))


INSERT = """INSERT OR REPLACE INTO segments VALUES (:name, :kind, :rows, :first, :last, :size, :checksum, :version,
    :files, :names_files, :outputs, :alerts, :duplicates, :has_findings, :data)"""


def stored(segment: Segment) -> dict[str, object]:
    """The values for INSERT."""
    return {
        "name": segment.path.name,
        "kind": segment.kind,
        "rows": segment.rows,
        "first": micros(segment.first),
        "last": micros(segment.last),
        "size": segment.size,
        "checksum": segment.checksum,
        "version": segment.version,
        "files": json.dumps(segment.files),
        "names_files": segment.names_files,
        "outputs": json.dumps(segment.outputs),
        "alerts": segment.alerts,
        "duplicates": json.dumps(segment.duplicates),
        "has_findings": segment.has_findings,
        "data": segment.data,
    }


class SegmentList:
    """The segments that a catalog lists."""

    def __init__(self, catalog: "Catalog") -> None:
        self._catalog = catalog
        self.store = catalog.folder.absolute()
        self._known: dict[str, Segment] = {}

    def refresh(self) -> None:
        known = {(name, segment.version): segment for name, segment in self._known.items()}
        listed = self._catalog.run("SELECT name, version FROM segments ORDER BY rowid")
        self._known = {name: known.get((name, version)) or self._load(name) for name, version in listed}

    def _load(self, name: str) -> Segment:
        (row,) = self._catalog.run("SELECT * FROM segments WHERE name = ?", name)
        segment = Segment(
            self.store / FOLDER / name,
            row["kind"],
            row["rows"],
            from_micros(row["first"]),
            from_micros(row["last"]),
            row["size"],
            row["checksum"],
            row["version"],
            json.loads(row["files"]),
            bool(row["names_files"]),
            json.loads(row["outputs"]),
            row["alerts"],
            json.loads(row["duplicates"]),
            bool(row["has_findings"]),
            row["data"],
        )
        segment.verify(content=False)
        return segment

    def all(self) -> list[Segment]:
        return list(self._known.values())

    def published(self, kind: Kind) -> list[Segment]:
        return [segment for segment in self._known.values() if segment.kind == kind and segment.version is not None]

    def pending(self) -> list[Segment]:
        return [segment for segment in self._known.values() if segment.version is None]

    def __contains__(self, segment: Segment) -> bool:
        return segment.path.name in self._known

    def add(self, segment: Segment) -> None:
        self._catalog.run_named(INSERT, stored(segment))
        self._known[segment.path.name] = segment

    def publish(self, segment: Segment, version: int) -> None:
        self._catalog.run("UPDATE segments SET version = ? WHERE name = ?", version, segment.path.name)
        self._known[segment.path.name] = replace(segment, version=version)

    def retire(self, segment: Segment) -> None:
        """Its file stays a while, for those who are reading it."""
        self._catalog.run("DELETE FROM segments WHERE name = ?", segment.path.name)
        if segment.data is None:
            self._catalog.run("INSERT INTO retired VALUES (?, ?)", segment.path.name, time.time())
        del self._known[segment.path.name]
