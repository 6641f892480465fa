"""ModSecurity's findings in the error logs of Apache and nginx. Each rule that matches is an alert.

[Mon Mar 02 10:00:00.1 2026] [security2:error] [pid 7] [client 192.0.2.1:4000] ModSecurity: Warning. ... [id "942100"]
2026/03/02 10:00:00 [error] 7#7: *1 ModSecurity: Warning. ... [id "942100"] ..., client: 192.0.2.1, server: ...
"""

import polars as pl

from sitcast.core.alerts import ACTION, END, SEVERITY
from sitcast.readers import fields, stamps, unread
from sitcast.readers.formats import by_module, marks
from sitcast.readers.records import Context, Parsed, Read, claim, divide, label

_MESSAGE = pl.col("message")
_BEFORE = r"^(?:\[[a-z]+\] [0-9]+#[0-9]+: \*[0-9]+ )?(?:\[[^\]]*\] )*ModSecurity: "
MARK = _BEFORE + r'(?:Warning\.|Access denied| ?\[file ")'
_DENIED = _BEFORE + r"(?: ?\[file (?:[^\]]*\] ?\[)*[^\]]*\] )?Access denied"
_OWN_CLIENT = r"\[(?:client|remote) \[?([0-9a-fA-F:.]+)[\]:0-9]*\] ModSecurity: $"
_NGINX_CLIENT = r", client: [0-9a-fA-F:.]+, server: "
# Syslog's levels, as words or numbers. Rule sets call every attack critical, so the scale ends at high, like an IDS's.
_SEVERITIES = {
    **dict.fromkeys(["1", "EMERGENCY", "ALERT"], "high"),
    **dict.fromkeys(["2", "3", "CRITICAL", "ERROR"], "medium"),
    **dict.fromkeys(["4", "5", "6", "7", "WARNING", "NOTICE", "INFO", "DEBUG"], "low"),
}


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    text = pl.col("text")
    frame = lines.filter(by_module("modsecurity").marked())
    frame = frame.with_columns(stamp=text.str.extract(f"^(?:{marks.NGINX_TIME}|{marks.APACHE_TIME})", 0))
    frame = stamps.with_clock(frame, pl.col("stamp").str.strip_chars("[]")).with_columns(
        message=text.str.slice(pl.col("stamp").str.len_bytes() + 1), sensor=label("modsecurity")
    )
    parts, others = read(frame.drop("text"))
    # An error log is written only when something goes wrong, so its other lines say nothing of ModSecurity's watch.
    ignored = others.select("row", format=label("web-errors"), unread=unread.suspicious(_MESSAGE, label("web server")))
    return claim(lines, *parts, ignored)


def _item(name: str, value: str = r'(?:[^"\\]|\\.)*') -> pl.Expr:
    return pl.col("details").str.extract(rf'\[{name} "({value})"\]')


def read(messages: pl.DataFrame) -> Read:
    findings, others = divide(messages, _MESSAGE.str.contains(MARK))
    # The matched value comes before the rule's details and the request after them, and the client chooses both.
    findings = findings.with_columns(
        details=_MESSAGE.str.extract(r'\[file "[^"]*"\] \[line "[0-9]*"\].*|\[id "[0-9]+"\].*', 0),
        clients=_MESSAGE.str.extract_all(_NGINX_CLIENT).list.unique(),
    )
    named = _MESSAGE.str.extract(_BEFORE, 0).str.extract(_OWN_CLIENT)
    only_client = pl.when(pl.col("clients").list.len() == 1).then(pl.col("clients").list.first())
    with_port = r"^([0-9.]+|[0-9a-fA-F:.]+:[0-9a-fA-F.]+):[0-9]{5}$|^([0-9.]+):[0-9]+$"
    findings = findings.with_columns(
        source=pl.coalesce(named.str.replace(with_port, "$1$2"), only_client.str.extract("client: ([^,]+)")),
        rule="modsecurity:" + _item("id", "[0-9]+"),
    )
    # Some messages end in the request's score, or in a value from it.
    title = _item("msg").str.replace(r" \((?:Total|Inbound Scores|score).*|: .*", "").replace("", None)
    records = findings.drop("session", strict=False).with_columns(
        fields.canonical_hosts(findings["source"], names=False),
        alert=True,
        format=label("modsecurity"),
        problem=pl.when(pl.col("details").is_null()).then(label("the ModSecurity message is cut short")),
        signature=pl.coalesce(title, "ModSecurity rule " + _item("id", "[0-9]+")),
        category=label("Web Application Attack"),
        tags=_item("tag", "attack-[a-z-]+"),
        severity=_item("severity").replace_strict(_SEVERITIES, default=None, return_dtype=SEVERITY),
        action=pl.when(_MESSAGE.str.contains(_DENIED)).then(pl.lit("blocked", ACTION)),
        host="sensor",  # the "hostname" in the message is the client's Host header
        protocol=label("tcp"),
        service=label("http"),
        server=pl.lit("target", END),
        victim=pl.lit("target", END),
    )
    return [records], others
