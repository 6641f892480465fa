"""The output of `journalctl -o json`: https://systemd.io/JOURNAL_EXPORT_FORMATS/"""

import polars as pl

from sitcast.readers import stamps
from sitcast.readers.formats import programs
from sitcast.readers.json_fields import JsonFields, first_item
from sitcast.readers.records import Context, Parsed, claim, label

_FIELDS = JsonFields(
    {
        "stamp": "__REALTIME_TIMESTAMP",
        "machine": "_HOSTNAME",
        "tag": "SYSLOG_IDENTIFIER",
        "command": "_COMM",
        "pid": "_PID",
        "tag_pid": "SYSLOG_PID",
        "message": "MESSAGE",
    }
)
_BYTES = r"^\[(?:[0-9]{1,3}, ?)*[0-9]{1,3}\]$"


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    entries = _FIELDS.read(lines).drop_nulls("stamp")
    messages = entries.select(
        "row",
        time=stamps.from_epoch(entries["stamp"]),
        local=pl.lit(None, pl.Datetime("us")),
        yearless=False,
        machine=pl.col("machine").fill_null("localhost"),
        program=first_item(pl.coalesce("tag", "command")),
        session=pl.coalesce("tag_pid", "pid"),
        output=label("journald"),
        message=_as_text(entries["message"]).str.strip_chars().fill_null(""),
    )
    return claim(lines, *programs.records(messages, "journald"))


def _as_text(messages: pl.Series) -> pl.Series:
    """A message with an unprintable byte is written as a list of numbers. A user name can make it so."""
    places = messages.str.contains(_BYTES).arg_true()
    texts = [
        bytes(int(code) & 255 for code in text[1:-1].split(",")).decode(errors="replace") for text in messages[places]
    ]
    return messages.clone().scatter(places, texts) if texts else messages
