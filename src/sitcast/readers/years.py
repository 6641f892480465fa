"""Infers the year of a file whose times have none."""

import calendar
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from sitcast.readers import files, wall_clock
from sitcast.readers.blocks import EARLIEST, SLACK

_DATE_IN_NAME = re.compile(r"[-._](20[0-9]{2})-?(0[1-9]|1[0-2])-?[0-3][0-9](?![0-9])")
YEARLESS_START = re.compile(rb'(?m)^(?:<\d+>)?(?:[A-Z][a-z]{2} +\d+ \d\d:|\d\d/\d\d-)|"\d\d/\d\d-')


def written_by(path: str) -> datetime:
    """No record is later than now, than the file's last change, or than the month in a rotated file's name."""
    limits = [datetime.now(UTC)]
    if path != files.STANDARD_INPUT:
        limits.append(datetime.fromtimestamp(max(Path(path).stat().st_mtime, 0), UTC))
    if named := _DATE_IN_NAME.search(Path(path).name):
        limits.append(datetime(int(named[1]), int(named[2]), 1, tzinfo=UTC) + timedelta(days=62))
    return min(limit for limit in limits if limit > EARLIEST)


def clock_until(latest: datetime) -> dict[str, Any]:
    """For a carry: no record is later, so the first line's year is guessed from that."""
    return {"latest": (latest + SLACK).isoformat()}


def years_too_late(clock: dict[str, Any], latest: datetime) -> int:
    """By how much the year that was guessed from the first line is out, given the clock at the file's end."""
    last_day = datetime.fromtimestamp(clock["furthest"][1] * 86400, UTC)
    if clock.get("dated", 0) > EARLIEST.timestamp() * 1e6:  # lines with a year show where those without one belong
        latest = min(
            latest, datetime.fromtimestamp(min(clock["dated"] / 1e6, latest.timestamp()), UTC) + timedelta(days=183)
        )
    back = max(clock["furthest"][0] - wall_clock.first_year(last_day, latest + SLACK), 0)
    while "leap_day" in clock and not calendar.isleap(clock["leap_day"] - back):
        back += 1
    return int(back)
