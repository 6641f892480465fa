"""What Wazuh's and OSSEC's `syslog_output` sends, in its default, its Splunk and its short JSON layout.

Alert Level: 5; Rule: 5716 - A failed login.; Location: (web1) any->/var/log/auth.log; srcip: 192.0.2.1; the log
crit=5 id=5716 description="A failed login." component="(web1) any->/var/log/auth.log", src_ip="192.0.2.1", ...
"""

import polars as pl

from sitcast.readers.formats import wazuh
from sitcast.readers.records import Read, divide, label
from sitcast.readers.stamps import CLOCK

MARK = r'^(?:Alert Level: [0-9]+; Rule: [0-9]+ |crit=[0-9]+ id=[0-9]+ |\{ ?"crit": ?[0-9]+,)'
_MESSAGE = pl.col("message")
# The fields have a fixed order. A user name and the log, which clients choose, come after the addresses.
_DEFAULT = (
    r"^Alert Level: (?<level>[0-9]+); Rule: (?<id>[0-9]+) . (?<description>.*?); Location: (?<place>[^;]*);"
    r"(?: classification: +(?<groups>[^;]*);)?(?: srcip: (?<from>[^;]*);)?(?: (?:src|dst)(?:city|geoip): [^;]*;)*"
    r"(?: dstip: (?<to>[^;]*);)?(?: user: (?<account>[^;]*);)? *(?<log>.*)"
)
_KEYS = {
    **{"level": "crit", "id": "id", "description": "description", "place": "component", "groups": "classification"},
    **{"from": "src_ip", "from_port": "src_port", "to": "dst_ip", "to_port": "dst_port", "account": "acct"},
}
_LOG = r'[ ,]"?message"?[=:] ?"'


def read(messages: pl.DataFrame) -> Read:
    default, keyed = divide(messages.select("row", *CLOCK, "format", _MESSAGE), _MESSAGE.str.starts_with("Alert"))
    default = default.with_columns(_MESSAGE.str.extract_groups(_DEFAULT).struct.unnest())
    head = _MESSAGE.str.replace(f"{_LOG}.*", "")
    values = {
        name: head.str.extract(rf'(?:^|[ ,{{])"?{key}"?[=:] ?("[^"]*"|[0-9]+)').str.strip_chars('"')
        for name, key in _KEYS.items()
    }
    keyed = keyed.with_columns(**values, log=_MESSAGE.str.extract(f'{_LOG}(.*?)"?(?: ?}})?$'))
    cut, alerts = divide(pl.concat([default, keyed], how="diagonal"), pl.col("place").is_null())
    parts = [
        cut.select("row", problem=label("the alert is cut short")),
        *wazuh.text_alerts(alerts.with_columns(output=label("wazuh-syslog"))),
    ]
    return [part.with_columns(format=label("wazuh")) for part in parts], messages.clear()
