"""Where the detector stands for each site, so that a restart costs only the days since its last checkpoint."""

import json
from collections.abc import Mapping, Sequence
from sqlite3 import Connection

# The first format's detector state is worked out again from the alerts. What it had been through is history.
MIGRATION = (
    "CREATE TABLE progress (site TEXT PRIMARY KEY, body TEXT NOT NULL)",
    "CREATE TABLE checkpoints (site TEXT NOT NULL, day INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (site, day))",
    """INSERT INTO progress SELECT site, json_object(
        'now', json_extract(body, '$.now'),
        'history_until', CASE WHEN json_extract(body, '$.live_since') IS NOT NULL THEN json_extract(body, '$.now') END
    ) FROM watches""",
    "DROP TABLE watches",
)


def load_progress(db: Connection, site: str) -> str:
    row = db.execute("SELECT body FROM progress WHERE site = ?", (site,)).fetchone()
    return str(row[0]) if row else "{}"


def load(db: Connection, site: str) -> list[str]:
    """Oldest first."""
    return [body for (body,) in db.execute("SELECT body FROM checkpoints WHERE site = ? ORDER BY day", (site,))]


def save(db: Connection, site: str, progress: str, new: Mapping[int, str], kept: Sequence[int]) -> None:
    """Checkpoints go by the start of their day, in microseconds since 1970. Those not `kept` are deleted."""
    db.execute("INSERT OR REPLACE INTO progress VALUES (?, ?)", (site, progress))
    db.executemany("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?)", [(site, *each) for each in new.items()])
    query = "DELETE FROM checkpoints WHERE site = ? AND day NOT IN (SELECT value FROM json_each(?))"
    db.execute(query, (site, json.dumps(kept)))


def forget_before(db: Connection, time: int) -> None:
    """Deletes the earlier checkpoints but each site's last, and takes what had ended by then out of the others."""
    last = "SELECT max(day) FROM checkpoints other WHERE other.site = checkpoints.site"
    db.execute(f"DELETE FROM checkpoints WHERE day < ? AND day < ({last})", (time,))
    episodes = "json_each(checkpoints.body, '$.episodes')"
    ended = "json_extract(value, '$.resolved') IS NOT NULL AND json_extract(value, '$.until') <= :time"
    rest = f"SELECT json_group_array(json(value)) FROM {episodes} WHERE NOT ({ended})"
    db.execute(
        f"UPDATE checkpoints SET body = json_set(body, '$.episodes', json(({rest})))"
        f" WHERE EXISTS (SELECT 1 FROM {episodes} WHERE {ended})",
        {"time": time},
    )
