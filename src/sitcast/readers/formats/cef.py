"""ArcSight's Common Event Format."""

from contextlib import suppress

import polars as pl

from sitcast.readers import fields, stamps
from sitcast.readers.distinct import per_value
from sitcast.readers.records import Context, Parsed, claim, divide, label

_TEXT = pl.col("text")
_CELL = r"(?:[^|\\]|\\.)*"
_HEADER = rf"^(?:{_CELL}\|){{7}}"
_CELLS = (
    rf"^[^|]*\|(?<vendor>{_CELL})\|(?<product>{_CELL})\|{_CELL}\|(?<id>{_CELL})\|(?<name>{_CELL})\|(?<level>{_CELL})\|"
)
_WORDY_DATE = r"[A-Z][a-z]{2} [0-9, ]+:[0-9:.]+ ?(?:[A-Z]{1,5})?(?:[+-][0-9:]{4,5})?(?: |$)"
_DATE = rf"(?:[0-9]{{9,19}}(?:\.[0-9]+)?|{_WORDY_DATE}|[0-9-]{{10}}T[^ ]+)"
_TIME_KEYS = ("rt", "end", "start", "UNIFIutcTime", "FTNTFGTeventtime", "FortinetFortiGateeventtime", "art")
_MOST_ZONES = 600  # about as many as there are
_BLOCKED_NAME = r"(?i)(?:not |(?:file|executable|binary|payload|malware) )?\b(?:blocked|denied|dropped)\b"
_WORDS = r"(?:[^ =]+ )*[^ =]+(?: |$)"  # up to the next key
_EXTENSION = pl.col("extension")


def _value(key: str, pattern: str = "[^ ]+") -> pl.Expr:
    return _EXTENSION.str.extract(f" {key}={pattern}", 0).str.slice(len(key) + 2)


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    frame, _ = divide(lines, _TEXT.str.starts_with("CEF:"))
    frame = frame.with_columns(header=_TEXT.str.extract(_HEADER, 0))
    frame = frame.select(
        "row",
        *per_value(frame["header"], _headers),
        extension=" " + _TEXT.str.slice(pl.col("header").str.len_chars()),
    )
    frame = frame.with_columns(
        source=_value("src"),
        source_port=_value("spt", "[0-9]+"),
        target=_value("dst"),
        target_port=_value("dpt", "[0-9]+"),
        protocol=_value("proto"),
        action=_value("act", _WORDS),
        category=_value("cat", _WORDS).str.strip_chars_end(),
        count=_value("cnt", "[0-9]+").cast(pl.UInt32, strict=False),
    )
    frame = frame.with_columns(fields.canonical_hosts(frame[end], names=False) for end in ("source", "target"))
    frame = _or_else(frame, "source", _value("c6a2"), _value("shost"))
    frame = _or_else(frame, "target", _value("c6a3"), _value("dhost"), _value("dvchost"))
    frame = frame.with_columns(protocol=fields.protocols(frame["protocol"]), done=fields.actions(frame["action"]))
    records = _in_device_zone(stamps.with_clock(frame, pl.lit(_stamps(frame)))).with_columns(
        alert=True,
        # Some devices put flags in "cnt".
        count=pl.when(pl.col("count").is_between(1, fields.MOST_REPEATS)).then("count"),
        action=pl.when(pl.col("action").is_not_null()).then("done").otherwise("named_action"),
        format=label("cef"),
        problem=pl.when(_EXTENSION.is_null()).then(label("the CEF header is cut short")),
    )
    return claim(lines, records)


def _or_else(frame: pl.DataFrame, name: str, *choices: pl.Expr) -> pl.DataFrame:
    """Searches only the rows that still lack a value."""
    for choice in choices:
        lacking = frame[name].is_null()
        if lacking.any():
            found = frame.select("extension").filter(lacking).select(choice).to_series()
            frame = frame.with_columns(frame[name].cast(pl.String).scatter(lacking.arg_true(), found))
    return frame


def _stamps(frame: pl.DataFrame) -> pl.Series:
    apart = pl.format("{} {}", _value("date", "[0-9-]{10}"), _value("time", "[0-9:]{8}"))
    choices = [*(_value(key, _DATE) for key in _TIME_KEYS), apart]
    return _or_else(frame.with_columns(stamp=pl.lit(None, pl.String)), "stamp", *choices)["stamp"].str.strip_chars_end()


def _in_device_zone(frame: pl.DataFrame) -> pl.DataFrame:
    """ "dtz" names the zone of a time that is written without one."""
    if not frame["local"].count():
        return frame
    frame = frame.with_columns(zone=pl.when(~pl.col("yearless")).then(_value("dtz")))
    for zone in frame["zone"].drop_nulls().unique(maintain_order=True).head(_MOST_ZONES):
        local = pl.when(pl.col("zone") == zone).then("local")
        with suppress(pl.exceptions.PolarsError):  # no zone's name
            placed = local.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
            frame = frame.with_columns(pl.col("time").fill_null(placed.dt.convert_time_zone("UTC")))
    return frame


def _headers(distinct: pl.DataFrame) -> pl.DataFrame:
    cells = distinct.select(pl.col("value").str.extract_groups(_CELLS).struct.unnest())
    cells = cells.select(pl.all().str.replace_all(r"\\([|\\])", "$1").str.strip_chars().replace("", None))
    level = pl.col("level")
    number = fields.severity_from_scale(level, low=0, medium=4, high=7, critical=9)
    return cells.select(
        sensor=pl.concat_str("vendor", "product", separator=" ", ignore_nulls=True).cast(pl.Categorical),
        # A file that was "dropped" was put on the machine.
        named_action=fields.action(pl.col("name").str.extract(_BLOCKED_NAME, 0).str.replace("(?i).+ dropped", "")),
        # Some vendors put a word such as THREAT in the class id, which then tells no rule from another.
        signature=pl.coalesce("name", "id").cast(pl.Categorical),
        rule=pl.when(pl.col("id").str.contains("[0-9]")).then(pl.format("{}:{}", "product", "id")).cast(pl.Categorical),
        severity=pl.coalesce(number, fields.severity_from_word(level)),
    )
