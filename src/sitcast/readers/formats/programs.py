"""Hands each message of a system log to the reader for the program that wrote it."""

from collections.abc import Callable

import polars as pl

from sitcast.readers.distinct import per_value
from sitcast.readers.formats import eve, fail2ban, ids_message, iptables, privileges, sshd
from sitcast.readers.records import REPEAT, Read, divide, label
from sitcast.readers.stamps import CLOCK

_MESSAGE = pl.col("message")
_PROGRAMS = {
    "sshd": r"^(?:.*/)?sshd(?:-session|-auth)?$",
    "snort": r"^(?:.*/)?snort",
    "suricata": r"^(?:.*/)?suricata",
    "kernel": r"^(?:kernel|ulogd|iptables|ufw|vmunix)$",
    "fail2ban": r"^fail2ban",
    "privileges": privileges.PROGRAMS,
    "last": r"^last$",
}
_KIND = pl.Enum(list(_PROGRAMS))


def records(messages: pl.DataFrame, container: str) -> list[pl.DataFrame]:
    """`messages` has the clock columns, "machine", "program", "session" (the process id), "output" and "message"."""
    messages = _unfold(messages).with_columns(
        sensor=pl.col("machine").cast(pl.Categorical),
        format=label(container),
        kind=per_value(messages["program"], _kinds)["kind"],
    )
    parts = []
    for (kind,), group in messages.partition_by("kind", as_dict=True).items():
        read, others = _READERS[kind](group) if kind else ([], group)
        parts += [*read, others.select("row", *CLOCK, "sensor", "format")]
    return parts


def _kinds(distinct: pl.DataFrame) -> pl.DataFrame:
    name = pl.col("value").str.to_lowercase()
    kinds = (pl.when(name.str.contains(pattern)).then(pl.lit(kind, _KIND)) for kind, pattern in _PROGRAMS.items())
    return distinct.select(kind=pl.coalesce(kinds))


def _unfold(messages: pl.DataFrame) -> pl.DataFrame:
    """rsyslog's "message repeated 3 times: [ text]" is the text, three more times."""
    folded = _MESSAGE.str.starts_with("message repeated ")
    if not messages.select(folded.any()).item():
        return messages.with_columns(count=pl.lit(1, pl.UInt32))
    groups = (
        pl.when(folded).then(_MESSAGE).str.extract_groups(r"^message repeated ([1-9][0-9]{0,5}) times: \[ ?(.*?) *\]$")
    )
    return messages.with_columns(groups.struct.rename_fields(["count", "inner"]).struct.unnest()).with_columns(
        count=pl.col("count").cast(pl.UInt32).fill_null(1), message=pl.coalesce("inner", "message")
    )


def _ids(messages: pl.DataFrame, name: str) -> Read:
    text, others = divide(messages, _MESSAGE.str.contains(r"^(?:\[[A-Za-z_ ]+\] +)?\[[0-9]+:[0-9]+:[0-9]+\] "))
    parts = [ids_message.alerts(text, pl.lit(name == "suricata")).with_columns(format=label(f"{name}-syslog"))]
    documents, others = divide(others, _MESSAGE.str.starts_with("{"))
    if documents.height:
        parsed = eve.parse(documents.select("row", text="message"), {})
        machines = documents.select("row", "sensor")
        parts += [part.drop("sensor").join(machines, on="row") for part in parsed.parts]
        parts.append(parsed.rest.select("row", problem=label("the JSON in the message is cut short or damaged")))
    return [part.drop("session", strict=False) for part in parts], others


def _fail2ban(messages: pl.DataFrame) -> Read:
    """It reports sshd's failures again, and only alerts of different outputs are merged."""
    output = pl.col("output").cast(pl.String) + "-fail2ban"
    return fail2ban.read(messages.with_columns(output=output.cast(pl.Categorical)))


def _last(messages: pl.DataFrame) -> Read:
    times = _MESSAGE.str.extract(r"^message repeated ([1-9][0-9]{0,5}) times?$").cast(pl.UInt32)
    repeats, others = divide(messages.with_columns(count=times), pl.col("count").is_not_null())
    return [repeats.with_columns(step=label(REPEAT))], others


_READERS: dict[str, Callable[[pl.DataFrame], Read]] = {
    "sshd": sshd.read,
    "snort": lambda messages: _ids(messages, "snort"),
    "suricata": lambda messages: _ids(messages, "suricata"),
    "kernel": iptables.read,
    "fail2ban": _fail2ban,
    "privileges": privileges.read,
    "last": _last,
}
