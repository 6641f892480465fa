"""Snort's "full" output: a heading, perhaps a class and a priority, the time and addresses, then packet details."""

import polars as pl

from sitcast.readers import stamps
from sitcast.readers.formats import ids_fast, ids_message
from sitcast.readers.formats.marks import APACHE_TIME, IDS_TIME, NGINX_TIME, SYSLOG_TIME
from sitcast.readers.records import Context, Parsed, divide, label

_TEXT = pl.col("text")
_FOREIGN = (
    rf"^(?:[{{#]|CEF:|\*\* Alert|[0-9.]+\t|{SYSLOG_TIME}|{APACHE_TIME}|{NGINX_TIME}|[0-9]{{4}}-[0-9]{{2}}-"
    rf"|{IDS_TIME}(?: .*\[\*\*\]| ?,))"
)
_MOST_LINES = 8  # of an alert, up to its last
_HARDWARE = r"^(?:[0-9A-F]{1,2}:){5}[0-9A-F]{1,2} -> "


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    """An alert is complete at the line after its time, which names the protocol. Its other lines count as ignored."""
    rest, own = divide(lines, _TEXT.str.contains(_FOREIGN))
    if own.is_empty():
        return Parsed([], rest)
    earlier = pl.DataFrame({"text": context.get("snort_full", [])}, {"text": pl.String})
    frame = pl.concat([earlier, own], how="diagonal", rechunk=True)
    heading, place = pl.col("heading"), pl.int_range(pl.len(), dtype=pl.UInt32)
    frame = frame.with_columns(heading=_TEXT.str.starts_with("[**] "), place=place)
    frame = frame.with_columns(last=_TEXT.str.contains(f"^{IDS_TIME} ").shift(fill_value=False) & ~heading)
    # Of the headings and last lines, an alert is a last line whose neighbour before it is a heading.
    edges = frame.filter(heading | pl.col("last")).with_columns(start=pl.when(heading).then("place").shift())
    unfinished = edges.height and edges["heading"][-1]
    # A lone blank stands for "no alert is open", and keeps the lines of packet details coming here.
    context["snort_full"] = frame["text"][edges["place"][-1] :].to_list()[:_MOST_LINES] if unfinished else [""]
    cut, ended = divide(edges.drop_nulls(["row", "start"]), heading)
    details = own.head(1).select("row", records=own.height - cut.height - ended.height)
    parts = [_alerts(ended, frame["text"]), cut.select("row", problem=label("the alert before this one is cut short"))]
    named = {"format": label("snort-full"), "sensor": label("snort")}
    return Parsed([part.with_columns(**named) for part in (details, *parts)], rest)


def _alerts(ended: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """Puts each alert's lines together as the one line of the fast output."""
    frame = ended.with_columns(
        rule=texts[ended["start"]],
        rating=texts[ended["start"] + 1],
        timed=texts[ended["place"] - 1].str.splitn(" ", 2).struct.rename_fields(["stamp", "ends"]),
    ).unnest("timed")
    frame = frame.with_columns(protocol=_TEXT.str.extract("^[^ ]+", 0))
    # With -e, hardware addresses follow the time, and the last line starts with the IP addresses.
    framed = frame["ends"].str.contains(_HARDWARE)
    if framed.any():
        frame = frame.with_columns(
            ends=pl.when(framed).then(_TEXT.str.extract("^[^ ]+ -> [^ ]+", 0)).otherwise("ends"),
            protocol=pl.when(framed).then(_TEXT.str.extract("^[^ ]+ -> [^ ]+ ([^ ]+)")).otherwise("protocol"),
        )
    rating = pl.when(pl.col("rating").str.contains(r"^\[(?:Classification|Priority): ")).then("rating")
    message = pl.concat_str("rule", pl.lit(" "), rating.fill_null(""), pl.lit(" {"), "protocol", pl.lit("} "), "ends")
    messages = frame.select("row", "stamp", message=message.fill_null(""))
    return ids_message.alerts(stamps.with_clock(messages, pl.col("stamp"), ids_fast.SNORT_2_YEARS), pl.lit(False))
