"""Wazuh's and OSSEC's alerts.json. An IDS alert inside one is read as that IDS wrote it."""

import polars as pl

from sitcast.readers import envelopes, fields, stamps
from sitcast.readers.formats import eve, ids_fast, marks
from sitcast.readers.json_fields import JsonFields
from sitcast.readers.records import Context, Parsed, claim, divide, label

PATHS = {
    "logged": "timestamp",
    "indexed": "@timestamp",
    "level": "rule.level",
    "id": "rule.id",
    "description": "rule.description",
    "groups": "rule.groups[*]",
    "tactics": "rule.mitre.tactic[*]",
    "agent_id": "agent.id",
    "agent": "agent.name",
    "agent_ip": "agent.ip",
    "machine": "predecoder.hostname",
    "program": "predecoder.program_name",
    "decoder": "decoder.name",
    "log": "full_log",
    "location": "location",
    "from": "data.srcip",
    "from_port": "data.srcport",
    "from_windows": "data.win.eventdata.ipAddress",
    "to": "data.dstip",
    "to_port": "data.dstport",
    "done": "data.action",
    "actor": "data.srcuser",
    "account": "data.dstuser",
    "windows_account": "data.win.eventdata.targetUserName",
}
_OSSEC = PATHS | {
    "logged": "TimeStamp",
    "indexed": "timestamp",
    "id": "rule.sidid",
    "description": "rule.comment",
    "agent": "agent_name",
    "agent_ip": "agentip",
    "machine": "hostname",
    "program": "program_name",
    "decoder": "decoder",
    "from": "srcip",
    "from_port": "srcport",
    "to": "dstip",
    "to_port": "dstport",
    "actor": "srcuser",
    "account": "dstuser",
}
_WAZUH_FIELDS = JsonFields(PATHS, dotted=True)
_OSSEC_FIELDS = JsonFields(_OSSEC)
_EVE_FIELDS = JsonFields(
    {name: f"data.{path}" for name, path in eve.PATHS.items()} | {"logged": "timestamp", "level": "rule.level"},
    dotted=True,
)
_PLACE = r"^(?:\((?<agent>[^)]*)\) (?<agent_ip>[^ ]+?)|(?<manager>[^ ]+?))->(?<location>.*)"
_LOG_HEADER = rf"^(?:{marks.SYSLOG_TIME})(?<machine>[^ :]+) (?<program>[^ :\[]+)"
_ADDRESS = r"^[0-9.]+$|^[0-9a-f]*:[0-9a-f:]+$"
# The standard rule for an SSH login does not say whether it took a password, which can be guessed.
_LOGIN_TAGS = {"password": "password_login", "keyboard-interactive": "password_login", "publickey": "key_login"}
_TEXT = pl.col("text")


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    events = _EVE_FIELDS.read(lines.filter(_TEXT.str.contains('signature_id"', literal=True)))
    events = events.filter(pl.col("type") == "alert").drop_nulls(["level", "signature"])
    ossec, wazuh = divide(claim(lines, events).rest, _TEXT.str.contains('"sidid"', literal=True))
    frame = pl.concat([_WAZUH_FIELDS.read(wazuh), _OSSEC_FIELDS.read(ossec)]).drop_nulls("level")
    frame = stamps.with_clock(frame, pl.coalesce("logged", "indexed"))
    parts = [*_alerts(frame), _eve_alerts(events)]
    return claim(lines, *(part.with_columns(format=label("wazuh")) for part in parts))


def _eve_alerts(events: pl.DataFrame) -> pl.DataFrame:
    # Wazuh turns every number into text, and a large one into "123.000000".
    numbers = pl.col(eve.NUMBERS).str.strip_suffix(".000000").cast(pl.Int64, strict=False)
    events = events.with_columns(numbers, stamp=pl.coalesce("stamp", "logged"))
    return eve.records(events).with_columns(output=label("wazuh-eve"))


def text_alerts(frame: pl.DataFrame) -> list[pl.DataFrame]:
    """For the text outputs, which give some of the fields, the "place" as `(agent) address->file`, and the "log"."""
    frame = frame.with_columns(
        pl.col("place").str.extract_groups(_PLACE).struct.unnest(),
        pl.col("log").str.extract_groups(_LOG_HEADER).struct.unnest(),
        *(fields.present(pl.col(name).replace("(none)", None)).alias(name) for name in ("from", "account")),
        groups=pl.col("groups").str.replace_all(" *, *", " ").str.strip_chars(),
    )
    frame = frame.with_columns(
        *(pl.lit(None, pl.String).alias(name) for name in PATHS if name not in {*frame.columns, "agent_id"}),
        agent=pl.coalesce("agent", "manager"),
        agent_id=pl.when(pl.col("agent").is_null()).then(pl.lit("000")),
    )
    relayed = frame.filter(pl.col("log").str.starts_with('{"timestamp"'))
    events = [part.filter("alert") for part in eve.parse(relayed.select("row", text="log"), {}).parts[:1]]
    own = _alerts(claim(frame, *events).rest, pl.col("output"))
    return [*own, *(part.with_columns(output=label("wazuh-eve")) for part in events)]


def _alerts(frame: pl.DataFrame, *extra: pl.Expr) -> list[pl.DataFrame]:
    relayed = frame.filter(pl.col("log").str.contains(" [**] ", literal=True), pl.col("program").is_null())
    if relayed.is_empty():
        return [_own_alerts(frame, *extra)]
    outer = envelopes.messages(relayed, "wazuh", machine=pl.lit(None))
    fast = [
        envelopes.enclose(part.filter(pl.col("problem").is_null()), outer, envelopes.QUARTER_HOUR).with_columns(
            output=label("wazuh-fast")
        )
        for part in ids_fast.parse(relayed.select("row", text="log"), {}).parts
    ]
    return [*fast, _own_alerts(claim(frame, *fast).rest, *extra)]


def _own_alerts(frame: pl.DataFrame, *extra: pl.Expr) -> pl.DataFrame:
    # Agent 000 is the manager, which also receives other machines' syslog.
    sender = pl.when(pl.col("location").str.contains(_ADDRESS)).then("location")
    manager = pl.col("agent_id") == "000"
    name = pl.when(manager).then(pl.coalesce("machine", sender, "agent")).otherwise(pl.coalesce("agent", "machine"))
    # A firewall's alert is about the packet's ends, and not about the machine that passed it on.
    from_firewall = manager & (pl.col("machine").is_null() | pl.col("groups").str.contains("firewall"))
    about_packet = (~pl.col("to").str.starts_with("127.") & (from_firewall | sender.is_not_null())).fill_null(False)
    address = pl.when(~pl.col("agent_ip").is_in(["any", "127.0.0.1"])).then("agent_ip")
    ssh = pl.col("program").str.starts_with("sshd") | (pl.col("decoder") == "sshd")
    # Rules of the standard set that each report one line of a failed login.
    failure = ssh & pl.col("id").is_in(["5503", "5710", "5716", "5760"])
    method = pl.when(ssh & (pl.col("id") == "5715")).then(pl.col("log")).str.extract(r"\bAccepted ([a-z-]+)")
    login = method.replace_strict(_LOGIN_TAGS, default=None, return_dtype=pl.String)
    first_group = pl.col("groups").str.extract("[^ ]+", 0)
    return frame.select(
        "row",
        *stamps.CLOCK,
        *extra,
        alert=True,
        sensor=label("wazuh"),
        rule="wazuh:" + pl.col("id"),
        signature="description",
        category=pl.when(failure).then(pl.lit(fields.FAILED_LOGIN)).otherwise(first_group),
        severity=fields.severity_from_scale(pl.col("level"), low=0, medium=7, high=12, critical=15),
        action=fields.actions(frame["done"]),
        source=pl.coalesce("from", "from_windows"),
        source_port="from_port",
        target=pl.coalesce(pl.col("to").str.replace(r"^([0-9.]+):[0-9]+$", "$1"), "machine", name),
        target_port="to_port",
        host=pl.when(~about_packet).then(pl.coalesce(address, name)),
        host_name=pl.when(address.is_not_null(), pl.col("agent_id").ne_missing("000"), ~about_packet).then(name),
        service=pl.when(ssh).then(label("ssh")),
        user=pl.coalesce("actor", "account", "windows_account").str.head(fields.LONGEST_USER),
        tags=fields.tags(pl.col("groups"), pl.col("tactics"), login),
    )
