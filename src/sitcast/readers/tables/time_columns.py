"""A row's time may be spread over several columns: its date, its time of day and its zone."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from sitcast.readers.distinct import Distinct
from sitcast.readers.tables.names import keys, named
from sitcast.readers.tables.spellings import looks_like_date
from sitcast.readers.tables.words import english
from sitcast.readers.tables.zones import stated_zone

ZONE_COLUMNS = keys("timezone tz utc_offset zeitzone")
_MIDNIGHT = r"[ T](?:00?:00(?::00(?:\.0+)?)?|12:00(?::00)? AM)$"
_HOUR_WORDS, _FILLERS = {"time", "hour"}, {"of", "day", "local", "utc", "gmt", "hh", "mm", "ss"}


class TimeColumns(NamedTuple):
    date: str  # usually with the time of day
    hour: str | None
    zone: str | None

    @property
    def names(self) -> list[str]:
        return [name for name in self if name]

    def written(self, rows: pl.DataFrame) -> pl.Series:
        if self.hour is None:
            return rows[self.date]
        hours = rows[self.hour].cast(pl.String).str.strip_chars().str.replace(r"^(\d\d?)(?:\.0)?$", "${1}:00")
        dates = rows[self.date].cast(pl.String).str.strip_chars().str.replace(_MIDNIGHT, "")
        return dates + " " + hours

    def distinct(self, rows: pl.DataFrame) -> Distinct:
        written = self.written(rows)
        return Distinct(
            written.cast(pl.String) + rows[self.zone].cast(pl.String).fill_null("") if self.zone else written
        )

    def zones(self, rows: pl.DataFrame) -> pl.Series | str:
        """Where the zone may be stated."""
        if self.zone:
            return rows[self.zone].cast(pl.String)
        return self.hour if self.hour and stated_zone(self.hour) is not None else self.date


def time_columns(date: str, others: Sequence[str], rows: pl.DataFrame) -> TimeColumns:
    """`Event Time` goes with `Event Date`, and `Response Time` does not."""
    allowed = {*english(date).split(), *_HOUR_WORDS, *_FILLERS}
    fitting = (
        name
        for name in others
        if (words := set(english(re.split(r"[(\[]", name)[0]).split())) & _HOUR_WORDS and words <= allowed
    )
    hour = None if has_clock(rows[date]) else next((name for name in fitting if are_hours(rows[name])), None)
    zone = next((name for name in named(others, ZONE_COLUMNS) if not _are_places(rows[name])), None)
    return TimeColumns(date, hour, zone)


def _are_places(zones: pl.Series) -> bool:
    """A GeoIP look-up adds each source's own zone, which says nothing of the times."""
    return zones.unique().cast(pl.String).str.contains("/").sum() > 2


def has_clock(cells: pl.Series) -> bool:
    """A database or a spreadsheet may write midnight behind every date."""
    text = cells.sample(200 if len(cells) else 0, with_replacement=True, seed=0).cast(pl.String)
    return text.str.replace(_MIDNIGHT, "").str.contains(r":|\d{10}").any()


def are_dates(cells: pl.Series, *, numbers: bool = True) -> bool:
    """With `numbers`, epochs and the like count."""
    top = cells.drop_nulls().head(20).cast(pl.String)
    dates = sum(looks_like_date(cell) and (numbers or not cell.isdecimal()) for cell in top)
    return cells.dtype in (pl.Date, pl.Datetime) or 2 * dates > len(top)


def are_hours(cells: pl.Series) -> bool:
    text = cells.head(1000).cast(pl.String).drop_nulls()
    return 2 * text.str.contains(r"^\s*[012]?\d(?:\.0|:\d\d.*)?\s*$").sum() > len(text)
