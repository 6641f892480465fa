"""Segments: Parquet tables that never change. Large ones are files; small ones lie in the catalog."""

import io
import json
import time
import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import polars as pl

from sitcast.core.alerts import ACTIVITY_SCHEMA, ALERT_SCHEMA
from sitcast.core.errors import SitcastError
from sitcast.readers.blocks import EXTRA_SCHEMA
from sitcast.store import disk
from sitcast.store.catalog import SEGMENTS, Catalog

Kind = Literal["alerts", "activity"]
# Merged and wild alerts stay, since a later line can bring them back.
FATE = pl.Enum(["kept", "merged", "wild"])
KEPT = pl.col("fate") == "kept"
# Either is null where the segment's summary gives it for all rows.
_PROVENANCE = {"origin": pl.UInt32(), "version": pl.Int64()}
SCHEMAS: dict[Kind, pl.Schema] = {
    "alerts": pl.Schema({**ALERT_SCHEMA, **EXTRA_SCHEMA, "fate": FATE, **_PROVENANCE}),
    "activity": pl.Schema({**ACTIVITY_SCHEMA, "alerts": pl.Boolean(), **_PROVENANCE}),
}
DOUBTED = 1 << 31  # added to the origin, for the activity of a last line that may yet go on
SMALL = 8**4  # rows
_ROWS_A_GROUP = 1 << 16


@dataclass(frozen=True)
class Segment:
    name: str
    kind: Kind
    rows: int
    first: datetime
    last: datetime
    origins: list[int]
    newest: int  # the last version that added a row
    sites: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    sensors: list[list[str]] = field(default_factory=list)  # the site, sensor and format of its kept alerts
    alerts: int = 0  # kept, with repeats expanded
    merged: dict[str, int] = field(default_factory=dict)  # by site
    findings: bool = False
    data: bytes | None = field(default=None, repr=False)

    def overlaps(self, first: datetime, last: datetime) -> bool:
        return self.first <= last and first <= self.last


def write(folder: Path, kind: Kind, rows: pl.DataFrame) -> Segment:
    """It counts for nothing until the catalog lists it."""
    blank = {name: pl.lit(None, dtype) for name, dtype in _PROVENANCE.items() if name not in rows.columns}
    rows = rows.with_columns(**blank).select(SCHEMAS[kind].names())
    rows = rows if rows["time"].is_sorted() else rows.sort("time")
    buffer = io.BytesIO()
    rows.write_parquet(buffer, compression_level=1, row_group_size=_ROWS_A_GROUP)
    times, origins = rows["time"], rows["origin"].unique().drop_nulls().to_list()
    newest = rows.select(pl.col("version").max()).item() or 0
    summary = _summary(rows) if kind == "alerts" else {}
    segment = Segment(f"{kind}-{uuid.uuid4().hex}.parquet", kind, rows.height, times[0], times[-1], origins, newest)
    if rows.height >= SMALL:
        disk.write_durably(folder / SEGMENTS / segment.name, buffer.getvalue())
    return replace(segment, **summary, data=buffer.getvalue() if rows.height < SMALL else None)


def _summary(rows: pl.DataFrame) -> dict[str, Any]:
    kinds = rows.group_by("fate", "output", "site", "sensor", "format").agg(pl.col("count").cast(pl.Int64).sum()).rows()
    return {
        "sites": sorted({kind[2] for kind in kinds}),
        "outputs": sorted({kind[1] for kind in kinds}),
        "sensors": [list(names) for names in {kind[2:5] for kind in kinds if kind[0] == "kept"}],
        "alerts": sum(kind[-1] for kind in kinds if kind[0] == "kept"),
        "merged": dict(sum((Counter({kind[2]: kind[-1]}) for kind in kinds if kind[0] == "merged"), Counter[str]())),
        "findings": rows["finding"].null_count() < rows.height,
    }


class Shelf:
    """The segments that a catalog lists."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.folder = catalog.folder.absolute()
        self._known: dict[str, Segment] = {}
        self._frames: dict[str, pl.DataFrame] = {}

    def refresh(self) -> None:
        names = [name for (name,) in self._catalog.run("SELECT name FROM segments ORDER BY rowid")]
        self._known = {name: self._known.get(name) or self._load(name) for name in names}
        self._frames = {name: frame for name, frame in self._frames.items() if name in self._known}

    def _load(self, name: str) -> Segment:
        ((text, data),) = self._catalog.run("SELECT summary, data FROM segments WHERE name = ?", name)
        if data is None and not self.path(name).exists():
            raise SitcastError("this part of the store is missing; restore it from a backup", self.path(name))
        summary = json.loads(text)
        return Segment(**summary | {end: datetime.fromisoformat(summary[end]) for end in ("first", "last")}, data=data)

    def path(self, name: str) -> Path:
        return self.folder / SEGMENTS / name

    def of(self, kind: Kind) -> list[Segment]:
        return [segment for segment in self._known.values() if segment.kind == kind]

    def __contains__(self, segment: Segment) -> bool:
        return segment.name in self._known

    def add(self, segment: Segment) -> None:
        summary = json.dumps({key: value for key, value in vars(segment).items() if key != "data"}, default=str)
        self._catalog.run("INSERT INTO segments VALUES (?, ?, ?)", segment.name, summary, segment.data)
        self._known[segment.name] = segment

    def retire(self, segment: Segment) -> None:
        """Its file stays a while, for those who are reading it."""
        self._catalog.run("DELETE FROM segments WHERE name = ?", segment.name)
        if segment.data is None:
            self._catalog.run("INSERT INTO retired VALUES (?, ?)", segment.name, time.time())
        del self._known[segment.name]

    def _frame(self, segment: Segment) -> pl.DataFrame:
        if segment.name not in self._frames:
            self._frames[segment.name] = pl.read_parquet(
                segment.data or b"", schema=SCHEMAS[segment.kind], missing_columns="insert"
            ).with_columns(_provenance(segment))
        return self._frames[segment.name]

    def scan(self, segment: Segment) -> pl.LazyFrame:
        return scan_file(self.folder, segment) if segment.data is None else self._frame(segment).lazy()

    def scan_each(self, kind: Kind, segments: Sequence[Segment]) -> pl.LazyFrame:
        return pl.concat([self._small(kind, segments), *(self.scan(each) for each in segments if each.data is None)])

    def scan_alerts(self, segments: Sequence[Segment]) -> pl.LazyFrame:
        """The kept alerts. One scan of many files is quicker than many scans, but leaves out their provenance."""
        large = [segment for segment in segments if segment.data is None]
        parts = [self._small("alerts", segments), *([_scan_files(self.folder, large)] if large else [])]
        return pl.concat(part.filter(KEPT).select(ALERT_SCHEMA.names()) for part in parts)

    def _small(self, kind: Kind, segments: Sequence[Segment]) -> pl.LazyFrame:
        frames = [self._frame(segment) for segment in segments if segment.data is not None]
        return pl.concat([SCHEMAS[kind].to_frame(), *frames]).lazy()


def scan_file(folder: Path, segment: Segment) -> pl.LazyFrame:
    return _scan_files(folder, [segment]).with_columns(_provenance(segment))


def _scan_files(folder: Path, segments: Sequence[Segment]) -> pl.LazyFrame:
    paths = [folder / SEGMENTS / segment.name for segment in segments]
    return pl.scan_parquet(
        paths, schema=SCHEMAS[segments[0].kind], missing_columns="insert", glob=False, hive_partitioning=False
    )


def _provenance(segment: Segment) -> list[pl.Expr]:
    return [pl.col("origin").fill_null(segment.origins[0]), pl.col("version").fill_null(segment.newest)]
