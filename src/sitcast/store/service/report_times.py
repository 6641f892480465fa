"""When each channel last got each site's weekly report. Nothing here commits, so this shares the mail's transaction."""

import json
from collections.abc import Collection
from datetime import UTC, datetime
from sqlite3 import Connection

# `time` is in seconds since 1970. Until the first report, it is when the service first saw the setting.
MIGRATION = (
    """CREATE TABLE report_times (
        channel TEXT NOT NULL, site TEXT NOT NULL, time REAL NOT NULL, PRIMARY KEY (channel, site)
    )""",
)


def times(db: Connection) -> dict[tuple[str, str], datetime]:
    """By channel and site."""
    rows = db.execute("SELECT channel, site, time FROM report_times")
    return {(channel, site): datetime.fromtimestamp(time, UTC) for channel, site, time in rows}


def save(db: Connection, channel: str, site: str, time: datetime) -> None:
    db.execute("INSERT OR REPLACE INTO report_times VALUES (?, ?, ?)", (channel, site, time.timestamp()))


def keep_only(db: Connection, channels: Collection[str]) -> None:
    query = "DELETE FROM report_times WHERE channel NOT IN (SELECT value FROM json_each(?))"
    db.execute(query, [json.dumps(list(channels))])
