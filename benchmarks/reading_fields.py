"""DuckDB queries that extract the fields which sitcast's own readers name, from the alerts of a JSON log."""

from sitcast.readers.formats import ecs, eve, ocsf, wazuh

_EVE = eve.PATHS.values(), "event_type = 'alert'"
# Each format's paths, and which records are alerts.
FIELDS = {
    "suricata-eve-2%": _EVE,
    "suricata-eve": _EVE,
    "wazuh": ([*wazuh.PATHS.values(), *(f"data.{path}" for path in eve.PATHS.values())], "rule.level IS NOT NULL"),
    "ecs": (ecs.PATHS.values(), "event.kind = 'alert'"),
    "ocsf": (ocsf.PATHS.values(), "class_uid = '2004'"),
}


def _kind(key: str, below: dict) -> str:
    fields = ", ".join(f'"{name.partition("[")[0]}" {_kind(name, inner)}' for name, inner in below.items())
    return (f"STRUCT({fields})" if below else "VARCHAR") + "[]" * key.endswith("]")


def query(format: str) -> str:
    """Counts the alerts. Hashing every field keeps DuckDB from leaving any unread."""
    paths, wanted = FIELDS[format]
    tree: dict = {}
    for path in paths:
        node = tree
        for key in path.split("."):
            node = node.setdefault(key, {})
    columns = {key.partition("[")[0]: _kind(key, below) for key, below in tree.items()}
    names = ", ".join(f'"{name}"' for name in columns)
    rows = f"read_json($path, format = 'newline_delimited', columns = {columns!r})"
    return f"SELECT count(*), max(hash({names})) FROM {rows} WHERE {wanted}"
