"""fail2ban's own log, and its messages in a system log."""

import polars as pl

from sitcast.core.alerts import ACTION, SEVERITY
from sitcast.readers import fields, stamps
from sitcast.readers.formats import FAIL2BAN_START
from sitcast.readers.records import Context, Parsed, Read, claim, divide, label

_MESSAGE = pl.col("message")
_EVENT = r"\[[^\[\] ]+\] (?:Found|Ban) [0-9a-fA-F:.]+(?: - [0-9-]{10} [0-9:]{8})?$"


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    text = pl.col("text")
    own, _ = divide(lines, text.str.contains(FAIL2BAN_START))
    pieces = own.select("row", message=text, hour=text.str.head(13), rest=text.str.slice(14, 9), zone=None)
    messages = stamps.from_pieces(pieces)
    parts, others = read(messages.with_columns(sensor=label("fail2ban"), format=label("fail2ban")))
    return claim(lines, *parts, others)


def read(messages: pl.DataFrame) -> Read:
    messages = messages.with_columns(event=_MESSAGE.str.extract(_EVENT, 0))
    # The recidive jail reads fail2ban's own log: what it "finds" are the bans above.
    events, others = divide(messages, ~pl.col("event").str.starts_with("[recidive] Found"))
    words = pl.col("event").str.split_exact(" ", 2).struct.rename_fields(["jail", "verb", "source"])
    events = events.with_columns(words.struct.unnest()).with_columns(ban=pl.col("verb") == "Ban")
    ban = pl.col("ban")
    records = events.with_columns(fields.per_distinct(events["jail"], _jails)).with_columns(
        alert=True,
        format=label("fail2ban"),
        host="sensor",
        signature=pl.when(ban).then("banned").otherwise("found"),
        category=pl.when(ban).then(label("Ban")).otherwise(label(fields.FAILED_LOGIN)),
        severity=pl.when(ban).then(pl.lit("medium", SEVERITY)).otherwise(pl.lit("low", SEVERITY)),
        action=pl.when(ban).then(pl.lit("blocked", ACTION)),
    )
    return [records], others


def _jails(distinct: pl.DataFrame) -> pl.DataFrame:
    jail = pl.col("value").str.strip_chars("[]")
    return distinct.select(
        service=pl.when(jail.str.contains("ssh")).then(pl.lit("ssh")).when(jail != "recidive").then(jail),
        found="fail2ban: failure in " + jail,
        banned="fail2ban: ban in " + jail,
    ).cast(pl.Categorical)
