"""Snort's "full" output: a heading, perhaps a class and a priority, the time and addresses, then packet details."""

import polars as pl

from sitcast.readers import stamps
from sitcast.readers.formats import IDS_STAMP, SYSLOG_STAMP, ids_fast, ids_message
from sitcast.readers.records import Context, Parsed, divide, label

_TEXT = pl.col("text")
_FOREIGN = rf"^(?:[{{#]|CEF:|[0-9.]+\t|{SYSLOG_STAMP}|{IDS_STAMP} .*\[\*\*\])"
_HARDWARE = r"(?:[0-9A-F]{1,2}:){5}[0-9A-F]{1,2} -> "


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    """An alert is complete at the line that names its protocol. Its other lines count as ignored."""
    rest, own = divide(lines, _TEXT.str.contains(_FOREIGN))
    earlier = pl.DataFrame({"text": context.get("snort_full", [])}, {"text": pl.String})
    frame = pl.concat([earlier, own], how="diagonal").with_columns(
        heading=_TEXT.str.starts_with("[**] "), stamped=_TEXT.str.contains(f"^{IDS_STAMP} ")
    )
    heading, stamped = pl.col("heading"), pl.col("stamped")
    # With -e, hardware addresses follow the time, and the next line starts with the IP addresses.
    framed = stamped & _TEXT.str.contains(f"^[^ ]+ {_HARDWARE}")
    frame = frame.with_columns(
        rule=pl.when(heading).then(_TEXT).forward_fill(),
        rating=pl.when(_TEXT.str.contains(r"^\[(?:Classification|Priority): "))
        .then(_TEXT)
        .when(heading)
        .then(pl.lit(""))
        .forward_fill(),
        last=stamped.shift(fill_value=False) & ~heading,
        framed=framed.shift(),
        before=_TEXT.shift(),
    ).with_columns(open=pl.when(heading).then(True).when(pl.col("last")).then(False).forward_fill())
    if frame.height:
        start = frame["heading"].arg_true().max()
        # A lone blank stands for "no alert is open", and keeps the lines of packet details coming here.
        context["snort_full"] = frame["text"][start:].head(8).to_list() if frame["open"][-1] else [""]
    frame = frame.with_columns(was_open=pl.col("open").shift()).drop_nulls("row")
    ended, others = divide(frame, pl.col("last") & pl.col("was_open"))
    cut = pl.when(heading, "was_open").then(label("the alert before this one is cut short"))
    parts = [_alerts(ended), others.select("row", problem=cut)]
    return Parsed([part.with_columns(format=label("snort-full"), sensor=label("snort")) for part in parts], rest)


def _alerts(frame: pl.DataFrame) -> pl.DataFrame:
    before = pl.col("before").str.splitn(" ", 2).struct
    packet = pl.when("framed").then(_TEXT).otherwise(pl.format("{} {}", before.field("field_1"), _TEXT))
    words = packet.str.splitn(" ", 5).struct
    ends = [words.field(f"field_{place}") for place in (3, 0, 2)]
    message = pl.format("{} {} {{{}}} {} -> {}", "rule", "rating", *ends).fill_null("")
    messages = frame.select("row", message=message, stamp=before.field("field_0"))
    return ids_message.alerts(stamps.with_clock(messages, pl.col("stamp"), ids_fast.SNORT_2_YEARS), pl.lit(False))
