"""Keeps wild timestamps from stretching the timeline."""

from datetime import UTC, date, datetime, timedelta

import polars as pl

_YEAR = timedelta(days=366)
_DECADES = 15 * _YEAR
_MONTH = timedelta(days=30)
_STRAY_SHARE = 0.01
_STRAY_MINUTES = 60


def wild_days(counts: pl.DataFrame, start: datetime) -> list[date]:
    """The days that lie too far from the rest of a file.

    `counts` has the file's number of alerts ("len") on each "day", and `start` is its earliest record of any kind.
    """
    day, tomorrow = pl.col("day"), datetime.now(UTC).date() + timedelta(days=1)
    days = counts.group_by("day").agg(pl.col("len").sum()).sort("day")
    new_era = (day.diff() > _YEAR) | ((day.diff() > _MONTH) & (day > tomorrow))
    eras = days.group_by(era=new_era.fill_null(False).cum_sum()).agg(
        "day", pl.col("len").sum(), first=day.min(), last=day.max()
    )
    future = (pl.col("first") > max(tomorrow, start.date() + _MONTH)) & (start.date() <= tomorrow)
    wild, eras = eras.filter(future), eras.filter(~future)
    if eras.height > 1:
        main = eras.sort("len", "first").row(-1, named=True)
        distance = pl.max_horizontal(pl.col("first") - main["last"], main["first"] - pl.col("last"))
        wild = pl.concat([wild, eras.filter((pl.col("len") < _STRAY_SHARE * main["len"]) | (distance > _DECADES))])
    return [day for days in wild["day"].to_list() for day in days]


def believable(activity: pl.DataFrame) -> pl.DataFrame:
    """Drops a sensor's stray stretches of activity: those far from its others, with no "alerts" in them.

    A replayed capture, for one, has alerts of years ago beside statistics of today.
    """
    sensor, time = ["site", "sensor"], pl.col("time")
    minutes = activity.sort(*sensor, "time")
    new_sensor = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in sensor)
    minutes = minutes.with_columns(stretch=(new_sensor | (time.diff() > _MONTH)).cum_sum())
    stretches = minutes.group_by("stretch", *sensor).agg(
        pl.col("alerts").any(), size=time.n_unique(), first=time.min(), last=time.max()
    )
    largest = pl.col("stretch") == pl.col("stretch").sort_by("size", "stretch").last().over(sensor)
    stretches = stretches.with_columns(sure=pl.col("alerts") | (largest & ~pl.col("alerts").any().over(sensor)))
    first, last = (pl.col(name).filter(pl.col("sure")) for name in ("first", "last"))
    near = (pl.col("last") > first.min().over(sensor) - _YEAR) & (pl.col("first") < last.max().over(sensor) + _YEAR)
    between = pl.col("first").is_between(first.min().over(sensor), last.max().over(sensor))
    kept = stretches.filter(pl.col("sure") | between | (near & (pl.col("size") >= _STRAY_MINUTES)))["stretch"]
    return minutes.filter(pl.col("stretch").is_in(kept.implode())).select(*sensor, "time").unique(maintain_order=True)
