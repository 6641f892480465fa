"""fail2ban's own log, that of its usual container, and its messages in a system log.

2026-03-02 10:00:02,000 fail2ban.filter [7]: INFO [sshd] Found 192.0.2.1 - 2026-03-02 10:00:01
2026-03-02 10:00:02,000 7F00AA001B38 NOTIC [sshd] Ban 192.0.2.1
"""

import polars as pl

from sitcast.core.alerts import ACTION, SEVERITY, TIME
from sitcast.readers import fields, stamps
from sitcast.readers.distinct import per_value
from sitcast.readers.formats import by_module
from sitcast.readers.records import Context, Parsed, Read, claim, divide, label

_LOGGER = r"(?:(?:fail2ban\.[a-z]+ *)?\[[0-9]+\]: )?"
MARK = rf"^{_LOGGER}(?:INFO|NOTICE?|WARNING) +\[[^\] ]+\] (?:Found|Ban) [^ ]+(?: - |$)"
_MESSAGE = pl.col("message")
_STAMP = len("2026-03-02 10:00:02,000")
_EVENT_TIME = len(" - 2026-03-02 10:00:01")


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    text = pl.col("text").str
    own, others = divide(lines.with_columns(message=text.slice(_STAMP)), _MESSAGE.str.starts_with(" fail2ban."))
    if others.height:
        own = pl.concat([own, others.filter(by_module("fail2ban").marked())])
    local = text.head(_STAMP).str.to_datetime("%Y-%m-%d %H:%M:%S,%3f", time_unit="us", strict=False, cache=False)
    name = label("fail2ban")
    parts, others = _read(
        own.with_columns(time=pl.lit(None, TIME), local=local, yearless=False, sensor=name, format=name)
    )
    return claim(lines, *parts, others)


def read_messages(messages: pl.DataFrame) -> Read:
    """It reports sshd's failures again, and only alerts of different outputs are merged."""
    output = pl.col("output").cast(pl.String) + "-fail2ban"
    return _read(messages.with_columns(output=output.cast(pl.Categorical)))


def _read(messages: pl.DataFrame) -> Read:
    # Searches count bytes, so the cuts do too.
    written, cut = _MESSAGE.cast(pl.Binary).bin, pl.col("cut")
    verbs = (_MESSAGE.str.find(verb, literal=True) + len(verb) for verb in ("] Found ", "] Ban "))
    time = pl.when(written.slice(-_EVENT_TIME, 3) == b" - ").then(_EVENT_TIME).otherwise(0)
    pieces = messages.select(_MESSAGE, cut=pl.coalesce(verbs).cast(pl.Int64)).select(
        opening=written.head(cut), source=written.slice(cut, (written.size() - time - cut).clip(0))
    )
    opening, source = pieces.cast(pl.String)
    messages = messages.with_columns(source, *per_value(opening, _openings))
    # More words make it another message, such as "Found 192.0.2.1, bad".
    events, others = divide(messages, pl.col("alert") & ~pl.col("source").str.contains(" ", literal=True))
    records = events.with_columns(format=label("fail2ban"), host="sensor")
    return [records], others.select("row", *stamps.CLOCK, "sensor", "format")


def _openings(distinct: pl.DataFrame) -> pl.DataFrame:
    words = pl.col("value").str.extract_groups(r"\[(?<jail>[^\[\] ]+)\] (?<verb>Found|Ban) $").struct.unnest()
    jail, ban = pl.col("jail"), pl.col("verb") == "Ban"
    service = pl.when(jail.str.contains("ssh")).then(pl.lit("ssh")).when(jail != "recidive").then(jail)
    signature = pl.when(ban).then("fail2ban: ban in " + jail).otherwise("fail2ban: failure in " + jail)
    return distinct.select(words).select(
        # The recidive jail reads fail2ban's own log: what it "finds" are the bans above.
        alert=ban | (jail != "recidive"),
        service=service.cast(pl.Categorical),
        signature=signature.cast(pl.Categorical),
        category=pl.when(ban).then(label("Ban")).otherwise(label(fields.FAILED_LOGIN)),
        severity=pl.when(ban).then(pl.lit("medium", SEVERITY)).otherwise(pl.lit("low", SEVERITY)),
        action=pl.when(ban).then(pl.lit("blocked", ACTION)),
    )
