"""Any CSV, JSON Lines or Parquet table of events, read by its column names."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO

import polars as pl

from sitcast.core.errors import SitcastError
from sitcast.core.reading import Source
from sitcast.readers import fields
from sitcast.readers.batch import REJECTS_SHOWN, ROW_SCHEMA, Batch, Counts, minutes_of
from sitcast.readers.blocks import EARLIEST, LATEST
from sitcast.readers.tables.dates import DateStyle, in_stated_zones, instants
from sitcast.readers.tables.event_columns import ColumnMap, known_names, map_columns
from sitcast.readers.tables.event_names import USUAL
from sitcast.readers.tables.event_values import MAX_COUNT, read_values
from sitcast.readers.tables.exported_logs import LogColumns, log_columns
from sitcast.readers.tables.load import is_total
from sitcast.readers.tables.names import listed, named
from sitcast.readers.tables.opening import open_table
from sitcast.readers.tables.table import LINE, PROBLEM, NotATable, Table
from sitcast.readers.tables.words import NOT_UTF8, shown


class NotAnEventTable(SitcastError):
    """The file is something else. The message says why, without the file's name."""


def read_event_table(path: str, stream: IO[bytes], source: Source) -> Iterator[Batch]:
    """`stream` is decompressed and at its start, and need not be seekable; `path` only names it in messages.

    Raises NotAnEventTable before the first batch, and SitcastError for a table that needs a flag to be read rightly.
    """
    table = None
    try:
        table = open_table(stream, known_names(source.columns))
        mapping, sample = map_columns(table, source.columns, path)
    except NotATable as error:
        if not (table and (logs := _exported_logs(table, source))):
            raise NotAnEventTable(str(error)) from None
        # With no column of times, the lines must have their own.
        yield from table.map(partial(logs.read, times=None, source=source, format="table"), table.first(logs.names))
        return
    logs = _exported_logs(table, source)
    if not (mapping.describes_alerts or logs or mapping.format != "table"):
        raise NotAnEventTable(_no_alert_columns(table))
    reader = _Reader(path, source, mapping, _date_style(sample, mapping, path, source))
    ignored = f"{_no_alert_columns(table)}, so its rows are ignored."
    assumed = [note.removeprefix(f"{path}: ") for note in mapping.notes] if mapping.describes_alerts else [ignored]
    if logs:
        first = table.first(list(dict.fromkeys([*mapping.time.names, *logs.names])))
        yield from table.map(partial(reader.log_lines, logs), first)
    else:
        yield Batch(counts=Counts(formats=(mapping.format,), notes=tuple(assumed)))
        yield from table.map(reader.rows, sample.select(*mapping.columns, LINE, PROBLEM))


def _no_alert_columns(table: Table) -> str:
    return f"no column names a signature or an address (--column signature=NAME does), among {listed(table.names)}"


def _exported_logs(table: Table, source: Source) -> LogColumns | None:
    """An export whose columns leave the signature in the original lines is read from those."""
    columns = log_columns(table.names)
    if not columns or source.columns or named(table.names, USUAL["signature"]):
        return None
    has_addresses = bool(named(table.names, USUAL["source"] + USUAL["target"]))
    return columns if columns.hold_logs(table.first(columns.names), has_addresses=has_addresses) else None


def _has_lost_letters(alerts: pl.DataFrame) -> bool:
    texts = (
        cells.unique().cast(pl.String) for cells in alerts.select("signature", "category", "host", "target", "site")
    )
    return any(text.str.contains("\ufffd", literal=True).any() for text in texts)


def _completed(alerts: pl.DataFrame) -> pl.DataFrame:
    columns = (pl.col(name) if name in alerts.columns else pl.lit(None).alias(name) for name in ROW_SCHEMA)
    return fields.with_defaults(alerts.select(columns).cast(ROW_SCHEMA))


def _date_style(sample: pl.DataFrame, mapping: ColumnMap, path: str, source: Source) -> DateStyle:
    when = mapping.time.written(sample)
    style = DateStyle.of(when, sample[LINE], path, pattern=source.date_format, zone=source.zone, year=source.year)
    written = when.is_not_null().arg_true().head(1000)
    if len(written) and not style.read(when.gather(written))["clock"].count():
        problem = f"{shown(when[written[0]])} is not a time; give its pattern with --date-format"
        if not mapping.describes_alerts:
            raise NotAnEventTable(problem)
        raise SitcastError(f"{problem}, or another column with --column time=NAME", path, sample[LINE][written[0]])
    return style


@dataclass(frozen=True)
class _Reader:
    path: str
    source: Source
    mapping: ColumnMap
    style: DateStyle

    def rows(self, rows: pl.DataFrame) -> Batch:
        source, when = self.source, self.mapping.time.written(rows)
        mapping = self.mapping.with_new_columns(rows, source.columns, self.path)
        values = read_values(rows, mapping).with_columns(rows[LINE], rows[PROBLEM], time=self._times(when, rows))
        time = pl.col("time") + source.clock_offset if source.clock_offset else pl.col("time")

        def own_or(name: str, usual: str, *, own: bool) -> pl.Expr:
            label = pl.lit(usual, pl.Categorical)
            return pl.col(name).fill_null(label) if own and name in values.columns else label

        values = values.with_columns(
            time=pl.when(time.is_between(EARLIEST, LATEST)).then(time),
            site=own_or("site", source.site, own=source.site == Source.site),
            sensor=own_or("sensor", source.sensor or self.mapping.format, own=not source.sensor),
            format=pl.lit(self.mapping.format, pl.Categorical),
        )
        invalid = values["time"].is_null() | values["miscounted"] | values[PROBLEM].is_not_null()
        rejected = self._problems(values.filter(invalid), when.filter(invalid), rows.filter(invalid))
        valid = values.filter(~invalid) if invalid.any() else values
        valid = valid.with_columns(line=LINE, alert=~pl.col("ignored") & mapping.describes_alerts)
        alerts = _completed(valid.filter("alert").with_columns(output="format"))
        counts = Counts(
            len(alerts),
            ignored=len(rows) - len(alerts) - len(rejected),
            rejected=len(rejected),
            rejects=tuple(rejected.head(REJECTS_SHOWN).rows()),
            notes=(f"{NOT_UTF8}. Its accented letters are shown as \ufffd.",) * _has_lost_letters(alerts),
        )
        return Batch(alerts, minutes_of(valid), counts)

    def log_lines(self, columns: LogColumns, rows: pl.DataFrame) -> Batch:
        times = self._times(self.mapping.time.written(rows), rows)
        return columns.read(rows, times, self.source, self.mapping.format)

    def _times(self, when: pl.Series, rows: pl.DataFrame) -> pl.Series:
        return instants(in_stated_zones(self.style.read(when), self.mapping.time.zones(rows)), self.source.zone)

    def _problems(self, values: pl.DataFrame, when: pl.Series, rows: pl.DataFrame) -> pl.DataFrame:
        """The line and reason of each invalid row, other than totals, units and repeats of the header."""
        if values.is_empty():
            return values.select(LINE, PROBLEM)
        text = pl.lit(when.cast(pl.String).str.strip_chars().str.head(60).fill_null(""))
        is_remark = text.str.contains(r"(?i)^(?:[(\[]\D*|#.*|units?)$") | (
            text.str.strip_chars("\ufeff") == self.mapping.time.date
        )
        says_nothing = ~pl.any_horizontal(
            pl.col(self.mapping.columns).cast(pl.String).str.contains(r"\w").fill_null(False)
        )
        remark = is_total(rows) | rows.select(says_nothing | is_remark).to_series()
        reason = (
            pl.when(pl.col("time").is_not_null())
            .then(pl.lit(f"the count is not a whole number from 0 to {MAX_COUNT:,}"))
            .when(pl.lit(remark))
            .then(None)
            .when(text == "")
            .then(pl.lit("the row has no time"))
            .otherwise(pl.format("'{}' is not a possible time", text))
        )
        return values.select(LINE, pl.col(PROBLEM).fill_null(reason)).drop_nulls()
