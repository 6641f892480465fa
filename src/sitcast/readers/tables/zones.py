"""Time zones, from the offsets that a file's times carry."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

import polars as pl
from tzlocal import get_localzone_name

# One well-known zone for each common set of clock rules, tried before the rest.
LIKELY_ZONES = (
    *("Europe/Berlin", "Europe/London", "Europe/Helsinki", "Australia/Sydney", "Pacific/Auckland", "Asia/Kolkata"),
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles", "America/Santiago"),
)


def zone_of_offsets(instants: pl.Series, offsets: pl.Series) -> str | None:
    """A zone whose clock shows `offsets`, in seconds, at `instants`. This machine's comes first."""
    seen = pl.DataFrame({"instant": instants, "offset": offsets}).drop_nulls().unique().sort("instant", "offset")
    if not seen["offset"].abs().max():
        return "UTC"
    stretches = seen.group_by(pl.col("offset").rle_id().alias("stretch"), maintain_order=True)
    ends = pl.concat([stretches.first(), stretches.last()]).drop("stretch").head(200).rows()
    return next((zone for zone in _candidates({offset for _, offset in ends}) if _shows(zone, ends)), None)


def _candidates(offsets: set[int]) -> Iterator[str]:
    if machine := get_localzone_name():
        yield machine
    if len(offsets) == 1 and not min(offsets) % 3600 and -12 <= min(offsets) // 3600 <= 14:
        yield f"Etc/GMT{-min(offsets) // 3600:+d}"
    yield from LIKELY_ZONES
    yield from sorted(zone for zone in available_timezones() if "/" in zone)


def _shows(zone: str, ends: list[tuple[datetime, int]]) -> bool:
    clock = ZoneInfo(zone)
    return all(at.replace(tzinfo=UTC).astimezone(clock).utcoffset() == timedelta(seconds=by) for at, by in ends)
