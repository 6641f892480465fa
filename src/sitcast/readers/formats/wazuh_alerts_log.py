"""Wazuh's and OSSEC's alerts.log. An alert has a heading, a place, a rule, fields, and the logs that raised it.

** Alert 1772445600.0: - syslog,sshd,
2026 Mar 02 10:00:00 (web1) 10.0.0.7->/var/log/auth.log
Rule: 5716 (level 5) -> 'sshd: authentication failed.'
Src IP: 192.0.2.1
Mar  2 10:00:00 web1 sshd[700]: Failed password for root from 192.0.2.1 port 4000 ssh2
"""

import polars as pl

from sitcast.readers import stamps
from sitcast.readers.formats import by_module, wazuh
from sitcast.readers.records import Context, Parsed, divide, label

_TEXT = pl.col("text")
_PLACE = r"[0-9]{4} [A-Z][a-z]{2} [0-9]{2} [0-9:]{8} "
_FIELD = rf"^(?:{_PLACE}[^ ]+(?: [^ ]+)?->|Rule: [0-9]+ \(level|(?:Src|Dst) (?:IP|Port|Location): |User: )"
_MOST_LINES = 12  # of an alert, before its log
_VALUES = {
    "stamp": r"^\*\* Alert ([0-9]+)",
    "groups": r"^\*\* Alert [^\n]*?- ([^\n]*)",
    "place": rf"\n{_PLACE}([^\n]*)",
    "id": r"\nRule: ([0-9]+) ",
    "level": r"\nRule: [0-9]+ \(level ([0-9]+)\)",
    "description": r"\nRule: [^\n]*? -> '([^\n]*)'",
    "from": r"\nSrc IP: ([^\n]*)",
    "from_port": r"\nSrc Port: ([^\n]*)",
    "to": r"\nDst IP: ([^\n]*)",
    "to_port": r"\nDst Port: ([^\n]*)",
    "account": r"\nUser: ([^\n]*)",
}


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    """An alert is complete at the first line of its log. Its other lines count as ignored, whatever they hold."""
    earlier = pl.DataFrame(
        {"text": [text for text in context.get("wazuh_alerts_log", []) if text]}, {"text": pl.String}
    )
    frame = pl.concat([earlier, lines.select("row", "text")], how="diagonal", rechunk=True)
    heading, start = pl.col("heading"), pl.col("start")
    frame = frame.with_row_index("place").with_columns(heading=by_module("wazuh_alerts_log").marked())
    # Of the lines that are no fields, the one after a heading ends that alert.
    edges = frame.filter(~_TEXT.str.contains(_FIELD)).with_columns(start=pl.when(heading).then("place").shift())
    unfinished = edges.height and edges["heading"][-1]
    # A lone blank stands for "no alert is open", and keeps the logs' lines coming here.
    context["wazuh_alerts_log"] = frame["text"][edges["place"][-1] :].to_list()[:_MOST_LINES] if unfinished else [""]
    cut, ended = divide(edges.drop_nulls(["row", "start"]), heading)
    places = ended.select("row", place=pl.int_ranges(start, pl.min_horizontal("place", start + _MOST_LINES)))
    texts = places.explode("place").with_columns(pl.lit(frame["text"]).gather("place").alias("text"))
    heads = texts.group_by("row", maintain_order=True).agg(_TEXT.str.join("\n")).with_columns(log=ended["text"])
    alerts = heads.select("row", "log", **{name: _TEXT.str.extract(pattern) for name, pattern in _VALUES.items()})
    ruleless, alerts = divide(stamps.with_clock(alerts, pl.col("stamp")), pl.col("level").is_null())
    parts = [
        lines.head(1).select("row", records=lines.height - cut.height - ended.height),
        cut.select("row", problem=label("the alert before this one is cut short")),
        ruleless.select("row", problem=label("the alert has no rule")),
        *wazuh.text_alerts(alerts.with_columns(output=label("wazuh-text"))),
    ]
    return Parsed([part.with_columns(format=label("wazuh")) for part in parts], lines.clear())
