"""Time zones, from what a table says or from the offsets that its times carry."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

import polars as pl
from tzlocal import get_localzone_name

from sitcast.readers.tables.words import english

# One well-known zone for each common set of clock rules, tried before the rest.
LIKELY_ZONES = (
    *("Europe/Berlin", "Europe/London", "Europe/Helsinki", "Australia/Sydney", "Pacific/Auckland", "Asia/Kolkata"),
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles", "America/Santiago"),
)
# Above a column, people write these all year round, so they stand for a clock and not for one offset.
_ZONE_WORDS: dict[str, str | int] = {
    **dict.fromkeys(["utc", "gmt", "zulu"], 0),
    **dict.fromkeys(["cet", "cest", "mez", "mesz"], "Europe/Berlin"),
    **dict.fromkeys(["eet", "eest"], "Europe/Helsinki"),
    **dict.fromkeys(["est", "edt"], "America/New_York"),
    **dict.fromkeys(["pst", "pdt"], "America/Los_Angeles"),
    "jst": "Asia/Tokyo",
}


@lru_cache(maxsize=1024)
def stated_zone(label: str) -> str | int | None:
    """The zone, or the seconds ahead of UTC, that a label such as `Time (UTC+1)` or `Europe/Berlin` names."""
    if re.search(r"(?i)standard|\) \w", label):  # Windows names a zone after its offset in winter
        return None
    if offset := re.search(r"(?i)(?:^|utc|gmt|\() ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?(?!\d)", label):
        return int(offset[1] + "1") * (3600 * int(offset[2]) + 60 * int(offset[3] or 0))
    if (name := re.search(r"[A-Z][a-z]+(?:/[A-Z][\w-]+)+", label)) and name[0] in available_timezones():
        return name[0]
    return next((_ZONE_WORDS[word] for word in english(label).split() if word in _ZONE_WORDS), None)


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
