"""The systemd journal as JSON, from `journalctl -o json`, Vector or Fluent Bit.

https://systemd.io/JOURNAL_EXPORT_FORMATS/
"""

import polars as pl

from sitcast.readers import envelopes, stamps
from sitcast.readers.json_fields import JsonFields, first_item
from sitcast.readers.records import Context, divide, label

_SOURCE = {"tag": "SYSLOG_IDENTIFIER", "command": "_COMM", "pid": "_PID", "tag_pid": "SYSLOG_PID"}
_OWN = _SOURCE | {"stamp": "__REALTIME_TIMESTAMP", "machine": "_HOSTNAME", "message": "MESSAGE"}
# Vector renames the message and the host, and Fluent Bit the time.
_RENAMED = {"host": "host", "stripped_host": "HOSTNAME", "text_of_vector": "message"}
_RENAMED |= {"date": "date", "at": "timestamp", "indexed": "@timestamp"}
_FIELDS, _SHIPPED_FIELDS = JsonFields(_OWN), JsonFields(_OWN | _RENAMED)
_BYTES = r"^\[(?:[0-9]{1,3}, ?)*[0-9]{1,3}\]$"
_LEFT_OUT = "the journal left out this long message; export it with journalctl -o json --all"


def unwrap(lines: pl.DataFrame, context: Context) -> pl.DataFrame:
    entries, _ = divide(_FIELDS.read(lines), pl.all_horizontal(pl.col("stamp", "message").is_not_null()))
    if entries.height < lines.height:
        shipped = _shipped(lines.filter(~pl.col("row").is_in(entries["row"].implode())))
        entries = pl.concat([entries, shipped], how="diagonal").sort("row")
    return envelopes.messages(
        entries.with_columns(stamps.from_text(entries["stamp"])),
        "journald",
        program=first_item(pl.coalesce("tag", "command")),
        session=pl.coalesce("tag_pid", "pid"),
        message=_as_text(entries["message"]).str.strip_chars().fill_null(""),
    )


def _shipped(lines: pl.DataFrame) -> pl.DataFrame:
    lines = lines.with_columns(left_out=pl.col("text").str.contains(r'"MESSAGE"\s*:\s*null'))
    entries = _SHIPPED_FIELDS.read(lines).filter(pl.any_horizontal(pl.col("stamp", "machine", *_SOURCE).is_not_null()))
    return entries.select(
        "row",
        *_SOURCE,
        stamp=pl.coalesce("stamp", "date", "at", "indexed"),
        machine=pl.coalesce("machine", "stripped_host", "host"),
        message=pl.coalesce("message", "text_of_vector"),
        problem=pl.when("left_out").then(label(_LEFT_OUT)),
    )


def _as_text(messages: pl.Series) -> pl.Series:
    """A message with an unprintable byte is written as a list of numbers. A user name can make it so."""
    places = messages.str.contains(_BYTES).arg_true()
    texts = [
        bytes(int(code) & 255 for code in text[1:-1].split(",")).decode(errors="replace") for text in messages[places]
    ]
    return messages.clone().scatter(places, texts) if texts else messages
