"""The alert: what every log format is turned into."""

import polars as pl

SEVERITIES = ("unrated", "low", "medium", "high", "critical")
SEVERITY = pl.Enum(SEVERITIES)
ACTION = pl.Enum(["allowed", "blocked"])
END = pl.Enum(["source", "target"])
TIME = pl.Datetime("us", "UTC")
DEFAULT_SITE = "default"
UNNAMED_HOSTS = ["fail2ban", "modsecurity", "localhost"]  # stand for the machine in logs that do not name it
_OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
IPV4 = rf"^{_OCTET}(?:\.{_OCTET}){{3}}$"  # in canonical form

# Alerts hold what the log said. Settings (home network, overrides, inventory) apply later, so they can change.
ALERT_SCHEMA = pl.Schema(
    {
        "time": TIME,
        "site": pl.Categorical(),
        "sensor": pl.Categorical(),
        "format": pl.Categorical(),
        "rule": pl.Categorical(),  # the signature's id, "gid:sid" for an IDS; null where the format has none
        "signature": pl.Categorical(),  # never null
        "category": pl.Categorical(),
        "severity": SEVERITY,  # never null
        "action": ACTION,  # never null
        "protocol": pl.Categorical(),  # lower case
        "source": pl.Categorical(),  # the packet's ends: an address in canonical form, or a host name
        "source_port": pl.UInt16(),
        "target": pl.Categorical(),
        "target_port": pl.UInt16(),
        "server": END,  # which end offered the service, where the log says
        "victim": END,  # which end was attacked, where the log says
        "host": pl.Categorical(),  # set by host-based logs: this machine is ours, whatever its address
        "service": pl.Categorical(),  # set by logs that name a service and no port, such as "ssh"
        "bytes": pl.Int64(),  # of the alert's flow so far, both directions
        "flow": pl.Int64(),  # the flow's id, so that its bytes count once
        "count": pl.UInt32(),  # how many alerts the row stands for; 0 for a context record
        "user": pl.Categorical(),  # the account that logged in, was tried, acted or was changed
        "tags": pl.Categorical(),  # the log's own words for the rule, with spaces between: groups, ATT&CK tactics
        "host_name": pl.Categorical(),  # the name of the machine whose own address is `host`, or else `target`
    }
)
# Context records, such as successful logins, have the fields of an alert but carry no risk and count in no total.
IS_ALERT = pl.col("count") > 0

# One row for each minute in which a sensor wrote any record, alert or not.
ACTIVITY_SCHEMA = pl.Schema({"site": pl.String(), "sensor": pl.String(), "time": TIME})
