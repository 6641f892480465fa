"""Reads what an envelope holds: another envelope, a line of some log format, or a program's message."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from sitcast.readers import envelopes, unread
from sitcast.readers.distinct import per_value
from sitcast.readers.formats import (
    FORMATS,
    Format,
    dropbear,
    fail2ban,
    filterlog,
    ids_message,
    iptables,
    marks,
    modsecurity,
    privileges,
    sshd,
    wazuh_syslog,
)
from sitcast.readers.records import REPEAT, Context, Parsed, Read, claim, divide, label
from sitcast.readers.stamps import CLOCK

MOST_ENVELOPES = 5  # one inside the other
_MESSAGE = pl.col("message")


class Program(NamedTuple):
    """A format that has no time or host of its own, and so is only found in an envelope."""

    read: Callable[[pl.DataFrame], Read]
    mark: str | None  # how its messages start, under any tag
    tags: str | None  # programs whose messages it is offered first, so that it can also reject damaged ones
    whole: bool = False  # whether all that those programs write is known, so that what it leaves is of no interest


def _repeats(messages: pl.DataFrame) -> Read:
    count = _MESSAGE.str.extract("[0-9]+", 0).cast(pl.UInt32)
    return [messages.with_columns(count=count, step=label(REPEAT))], messages.clear()


PROGRAMS = (
    Program(sshd.read, sshd.MARK, r"^(?:.*/)?sshd(?:-session|-auth|-keygen|\(pam_unix\))?$", whole=True),
    Program(dropbear.read, dropbear.MARK, r"^(?:.*/)?dropbear$", whole=True),
    Program(ids_message.read, ids_message.MARK, r"^(?:.*/)?(?:snort|suricata)"),
    Program(filterlog.read, filterlog.MARK, None),
    Program(wazuh_syslog.read, wazuh_syslog.MARK, None),
    Program(modsecurity.read, modsecurity.MARK, None),
    Program(fail2ban.read_messages, fail2ban.MARK, r"^fail2ban", whole=True),
    Program(privileges.read, None, privileges.PROGRAMS, whole=True),
    Program(iptables.read, None, r"^(?:kernel|ulogd|iptables|ufw|vmunix)$"),
    Program(iptables.read_untagged, iptables.MARK, None),
    Program(_repeats, r"^(?:--- )?last message repeated [1-9][0-9]{0,5} times?(?: ---)?$", None),
)
_ANY_PROGRAM = "|".join(f"(?:{program.mark})" for program in PROGRAMS if program.mark)
# Inside an envelope, syslog's header may also lack its time.
_NESTED = (*FORMATS, Format("syslog", (marks.TAG_ONLY,), envelope=True))
_FORWARDED = "(?:Message f|F)orwarded from ([^ ]+): "
_PREFIX = rf"^(?:@cee: *|{_FORWARDED}|\[ID [0-9]+ [a-z0-9.]+\] |message repeated [1-9][0-9]{{0,5}} times: \[ ?)"
_ANY_LINE = "|".join(f"(?:{mark})" for mark in dict.fromkeys([_PREFIX, *(known.marks[0] for known in _NESTED)]))
_FOLLOWING = [known for known in FORMATS if known.follows]
_STARTS_RECORD = "|".join(known.marks[0] for known in _FOLLOWING)
_CUT_ALERT = r'^\{\s*"timestamp"\s*:\s*"[^"]*"\s*,\s*"(?:flow_id|in_iface|pcap_cnt|event_type|rule)"'


def parse(messages: pl.DataFrame, context: Context, depth: int = 1) -> Parsed:
    """The rest has the "row" of each line that a shipper took from a file of no known format."""
    damaged, messages = divide(messages, pl.col("problem").is_not_null())
    parts, unknown = [damaged.select("row", "problem", "format")], []
    following = [known for known in _FOLLOWING if f"{known.module}_program" in context]
    messages = messages.with_columns(count=pl.lit(1, pl.UInt32))
    lines, plain = divide(messages, _MESSAGE.str.contains(_ANY_LINE))
    if lines.select(_MESSAGE.str.contains(f"{_PREFIX}|{_STARTS_RECORD}").any()).item():
        lines = _without_prefixes(lines)
        following = _FOLLOWING if lines["message"].str.contains(_STARTS_RECORD).any() else following
    lines, messages = (pl.concat([lines, plain]).sort("row"), plain.clear()) if following else (lines, plain)
    if lines.height:
        parsed, left = _parse_lines(lines, context, depth, following)
        parts, unknown = parts + parsed.parts, [parsed.rest]
        messages = pl.concat([messages, left]).sort("row") if left.height else messages
    if messages.is_empty():
        return Parsed(parts, pl.concat([messages.select("row"), *unknown]))
    read, others = _read_messages(messages.with_columns(sensor=pl.col("machine").fill_null("localhost")))
    cut, others = divide(others, _MESSAGE.str.contains(_CUT_ALERT) & ~pl.col("tailed"))
    foreign, others = divide(others, pl.col("tailed") & (_MESSAGE != ""))
    parts += [*read, cut.select("row", problem=label("the JSON in the message is cut short or damaged"))]
    return Parsed([*parts, _unknown(others)], pl.concat([foreign.select("row"), *unknown]))


def _without_prefixes(messages: pl.DataFrame) -> pl.DataFrame:
    """Takes off `@cee:` and Solaris's message id. "message repeated 3 times: [ text]" is the text, 3 times."""
    times = _MESSAGE.str.extract(r"^message repeated ([1-9][0-9]{0,5}) times: \[.*\]$").cast(pl.UInt32)
    text = _MESSAGE.str.replace(f"^{_FORWARDED}", "$1 ").str.replace(_PREFIX, "")
    folded = text.str.strip_suffix("]").str.strip_chars_end()
    return messages.with_columns(count=times.fill_null(1), message=pl.when(times > 0).then(folded).otherwise(text))


def _parse_lines(
    messages: pl.DataFrame, context: Context, depth: int, following: list[Format]
) -> tuple[Parsed, pl.DataFrame]:
    """Offers each message to the formats and envelopes whose marks it bears. Also returns those that none takes."""
    parts, unknown = [], [messages.select("row").clear()]
    single = [known for known in _NESTED if not known.follows]
    # Mostly all are of the first one's format, which leaves nothing to try the others on.
    likely = next((known for known in single if known.is_marked(messages["message"][0])), None)
    for known in [*following, *sorted(single, key=lambda known: known != likely)]:
        if messages.is_empty() or (known.envelope and depth == MOST_ENVELOPES):
            continue
        # One search gives one log's records, and testing each for a JSON format's marks takes long.
        is_found = known == likely and not known.envelope and (messages["format"] == "search").all()
        offered = messages if is_found else _offered(known, messages, context)
        if offered.is_empty():
            continue
        lines = offered.select("row", text="message")
        if known.envelope:
            inner = envelopes.nest(known.load().unwrap(lines, context), offered)
            parsed = parse(inner, context, depth + 1)
            taken, found = inner, parsed.parts
            unknown.append(parsed.rest)
        else:
            parsed = known.parse(lines, context)
            taken = claim(lines, parsed.rest).rest
            found = [envelopes.enclose(part, offered) for part in parsed.parts if part.height]
        parts += [_repeated(part, offered) for part in found]
        messages = claim(messages, taken).rest
    return Parsed(parts, pl.concat(unknown)), messages


def _offered(known: Format, messages: pl.DataFrame, context: Context) -> pl.DataFrame:
    offered = messages.with_columns(text=_MESSAGE)
    if not known.follows:
        for mark in known.marks:
            offered = divide(offered, pl.col("text").str.contains(mark))[0] if offered.height else offered
        return offered.drop("text")
    # A record of several lines goes on in the later messages of the program that started it.
    name, started = f"{known.module}_program", pl.lit(True)
    if name not in context:
        if (first := offered.filter(known.marked())).is_empty():
            return messages.clear()
        context[name], started = [first["program"][0]], pl.col("row") >= first["row"][0]
    return messages.filter(started, pl.col("program").cast(pl.String).eq_missing(context[name][0]))


def _repeated(records: pl.DataFrame, messages: pl.DataFrame) -> pl.DataFrame:
    if records.is_empty() or (messages["count"] == 1).all():
        return records
    times = pl.col("row").replace_strict(messages["row"], messages["count"], default=1, return_dtype=pl.UInt32)
    own = pl.col("count").fill_null(1) if "count" in records.columns else 1
    return records.with_columns(count=times * own)


def _read_messages(messages: pl.DataFrame) -> Read:
    """The records, and the messages that no format knows."""
    parts, left = [], [messages.clear()]
    tagged = messages.with_columns(reader=per_value(messages["program"], _readers))
    for (place,), group in tagged.partition_by("reader", as_dict=True, include_key=False).items():
        read, others = ([], group) if place is None else PROGRAMS[place].read(group)
        parts += read
        if place is not None and PROGRAMS[place].whole:
            # These programs log what clients send, which must never be read as another format.
            parts.append(others.select("row", *CLOCK, "sensor", "format"))
        else:
            left.append(others.select(messages.columns))
    marked, unknown = divide(pl.concat(left), _MESSAGE.str.contains(_ANY_PROGRAM))
    for program in PROGRAMS:
        if program.mark and marked.height:
            own, marked = divide(marked, _MESSAGE.str.contains(program.mark))
            read, others = program.read(own) if own.height else ([], own)
            parts += [*read, others.select("row", *CLOCK, "sensor", "format")]
    return parts, unknown


def _readers(distinct: pl.DataFrame) -> pl.Series:
    name = pl.col("value").str.to_lowercase()
    tagged = ((place, program.tags) for place, program in enumerate(PROGRAMS) if program.tags)
    return distinct.select(
        pl.coalesce(pl.when(name.str.contains(tags)).then(place) for place, tags in tagged)
    ).to_series()


def _unknown(messages: pl.DataFrame) -> pl.DataFrame:
    """They show that their machine was logging. A container's start-up messages are no sensor of their own."""
    watching = pl.col("machine").is_not_null() | (pl.col("format") == "syslog")
    clock = (pl.when(watching).then(name).alias(name) for name in CLOCK)
    return messages.select("row", *clock, "sensor", "format", unread=unread.suspicious(_MESSAGE, pl.col("program")))
