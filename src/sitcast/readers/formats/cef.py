"""ArcSight's Common Event Format, bare or after a syslog header."""

import polars as pl

from sitcast.readers import fields, stamps
from sitcast.readers.distinct import per_value
from sitcast.readers.formats import CEF_START, SYSLOG_STAMP
from sitcast.readers.records import Context, Parsed, claim, label

_TEXT = pl.col("text")
_CELL = r"(?:[^|\\]|\\.)*"
_HEADER = rf"^(?:{_CELL}\|){{6}}"
_CELLS = rf"^(?<vendor>{_CELL})\|(?<product>{_CELL})\|{_CELL}\|(?<id>{_CELL})\|(?<name>{_CELL})\|(?<level>{_CELL})\|"
_WORDY_DATE = r"[A-Z][a-z]{2} [0-9, ]+:[0-9:.]+ ?(?:UTC|GMT)?(?:[+-][0-9:]{4,5})?"
_DATE = rf"(?:[0-9]{{9,19}}(?:\.[0-9]+)?|{_WORDY_DATE}|[0-9-]{{10}}T[^ ]+)"
_TIME_KEYS = ("rt", "end", "start", "UNIFIutcTime", "FTNTFGTeventtime", "FortinetFortiGateeventtime", "art")
_EXTENSION = pl.col("extension")


def _value(key: str, pattern: str = "[^ ]+") -> pl.Expr:
    return _EXTENSION.str.extract(f" {key}={pattern}", 0).str.slice(len(key) + 2)


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    frame = lines.with_columns(start=_TEXT.str.extract(CEF_START, 0)).drop_nulls("start")
    frame = frame.with_columns(_TEXT.str.slice(pl.col("start").str.len_chars()))
    frame = frame.with_columns(header=_TEXT.str.extract(_HEADER, 0))
    frame = frame.select(
        "row",
        "start",
        *per_value(frame["header"], _headers),
        extension=" " + _TEXT.str.slice(pl.col("header").str.len_chars()),
    )
    frame = frame.with_columns(
        source=_value("src"),
        source_port=_value("spt", "[0-9]+"),
        target=_value("dst"),
        target_port=_value("dpt", "[0-9]+"),
        protocol=_value("proto"),
        action=_value("act"),
        category=_value("cat", r"(?:[^ =]+ )*[^ =]+(?: |$)").str.strip_chars_end(),
        count=_value("cnt", "[0-9]+").cast(pl.UInt32, strict=False),
    )
    frame = frame.with_columns(fields.canonical_hosts(frame[end], names=False) for end in ("source", "target"))
    frame = _or_else(frame, "source", _value("c6a2"), _value("shost"))
    frame = _or_else(frame, "target", _value("c6a3"), _value("dhost"), _value("dvchost"))
    frame = frame.with_columns(protocol=fields.protocols(frame["protocol"]), action=fields.actions(frame["action"]))
    records = stamps.with_clock(frame, pl.lit(_stamps(frame))).with_columns(
        alert=True,
        # Some devices put flags in "cnt".
        count=pl.when(pl.col("count").is_between(1, fields.MOST_REPEATS)).then("count"),
        action=pl.when(pl.col("action") == "blocked").then("action").otherwise("named_action"),
        format=label("cef"),
        problem=pl.when(_EXTENSION.is_null()).then(label("the CEF header is cut short")),
    )
    return claim(lines, records)


def _or_else(frame: pl.DataFrame, name: str, *choices: pl.Expr) -> pl.DataFrame:
    """Searches only the rows that still lack a value."""
    for choice in choices:
        lacking = frame[name].is_null()
        if lacking.any():
            found = frame.select("start", "extension").filter(lacking).select(choice).to_series()
            frame = frame.with_columns(frame[name].cast(pl.String).scatter(lacking.arg_true(), found))
    return frame


def _stamps(frame: pl.DataFrame) -> pl.Series:
    apart = pl.format("{} {}", _value("date", "[0-9-]{10}"), _value("time", "[0-9:]{8}"))
    header = pl.col("start").str.extract(f"^{SYSLOG_STAMP}(?: UTC| GMT)?", 0)
    choices = [*(_value(key, _DATE) for key in _TIME_KEYS), apart, header]
    frame = _or_else(frame.with_columns(stamp=pl.lit(None, pl.String)), "stamp", *choices)
    stamp = pl.col("stamp").str.replace(" ?(?:UTC|GMT)?([+-][0-9:]{4,5})$", "$1").str.replace(" ?(?:UTC|GMT)$", "Z")
    # The first zone in a stamp is the one that is read, so the device's applies only where there is none.
    in_utc = _EXTENSION.str.contains(" dtz=(?:UTC|GMT)(?: |$)") & pl.col("stamp").str.contains(":", literal=True)
    return frame.select(pl.when(in_utc).then(stamp.str.strip_chars_end() + "Z").otherwise(stamp)).to_series()


def _headers(distinct: pl.DataFrame) -> pl.DataFrame:
    cells = distinct.select(pl.col("value").str.extract_groups(_CELLS).struct.unnest())
    cells = cells.select(pl.all().str.replace_all(r"\\([|\\])", "$1").str.strip_chars().replace("", None))
    level = pl.col("level")
    number = fields.severity_from_scale(level, low=0, medium=4, high=7, critical=9)
    return cells.select(
        sensor=pl.concat_str("vendor", "product", separator=" ", ignore_nulls=True).cast(pl.Categorical),
        named_action=fields.action(pl.col("name").str.extract(r"(?i)(?:not )?\b(?:blocked|denied|dropped)\b", 0)),
        # Some vendors put a word such as THREAT in the class id, which then tells no rule from another.
        signature=pl.coalesce("name", "id").cast(pl.Categorical),
        rule=pl.when(pl.col("id").str.contains("[0-9]")).then(pl.format("{}:{}", "product", "id")).cast(pl.Categorical),
        severity=pl.coalesce(number, fields.severity_from_word(level)),
    )
