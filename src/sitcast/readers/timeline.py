"""The one judgement of which times to believe. The rules are in docs/inputs.md.

It works on runs: a sensor's active minutes in one file, joined where they lie close together. There are few runs even
in a long history, and new minutes only add to them. Times here are whole minutes since 1970.
"""

from datetime import datetime

import polars as pl

_HOUR, _DAY = 60, 1440
_WEEK, _MONTH, _YEAR = 7 * _DAY, 30 * _DAY, 366 * _DAY
_PAUSE = 10  # minutes without a record that end a run
SKEW = 5  # minutes by which a sensor's clock may be ahead of this machine's

FUTURE = "lies in the future; is the sensor's clock right, and --tz?"
OUT_OF_ORDER = "is far from those of the lines around it"
DISTANT = "is far from the sensor's other times"

_SENSOR, _FILE = ["site", "sensor"], ["site", "sensor", "file"]
_FIRST, _LAST, _ALERTS = pl.col("first"), pl.col("last"), pl.col("alerts")
_FIRST_LINE, _LAST_LINE = pl.col("first_line"), pl.col("last_line")
_SIZE = (_LAST - _FIRST + 1).sum()
MINUTE_NUMBER = pl.col("time").dt.epoch("s") // 60


def runs_of(minutes: pl.DataFrame, earlier: pl.DataFrame | None = None) -> pl.DataFrame:
    """The `earlier` runs with these minutes, which have MINUTE_SCHEMA and a "file"."""
    new = minutes.select(
        *_FILE,
        _ALERTS.cast(pl.Int64),
        _FIRST_LINE.cast(pl.Int64),
        _LAST_LINE.cast(pl.Int64),
        first=MINUTE_NUMBER,
        last=MINUTE_NUMBER,
        steps_back=pl.lit(0, pl.Int64),  # how often a minute stands before the previous one in the file
    )
    earlier = new.clear() if earlier is None else earlier
    is_touched = earlier["file"].is_in(new["file"].unique().implode())
    runs = pl.concat([earlier.filter(is_touched), new]).sort(*_FILE, "first", "first_line")
    goes_on = pl.all_horizontal(pl.col(name) == pl.col(name).shift() for name in _FILE).fill_null(False)
    # The offset keeps each file's running maximum apart from that of the file before.
    offset = (~goes_on).cum_sum().cast(pl.Int64) * (1 << 32)
    pause = _FIRST + offset - (_LAST + offset).cum_max().shift()
    steps_back = goes_on & ((_FIRST_LINE.diff() < 0) | (_LAST_LINE.diff() < 0) | (pause < 0))
    runs = runs.with_columns(
        pl.col("steps_back") + steps_back.fill_null(False), run=(pause > _PAUSE).fill_null(True).cum_sum()
    )
    totals = (
        pl.col("alerts", "steps_back").sum(),
        pl.col("first", "first_line").min(),
        pl.col("last", "last_line").max(),
    )
    joined = runs.group_by("run").agg(pl.col(_FILE).first(), *totals).select(new.columns)
    return pl.concat([earlier.filter(~is_touched), joined], rechunk=True)


def implausible(runs: pl.DataFrame, now: datetime) -> pl.DataFrame:
    """The runs whose times are wrong, each with a "reason". One that reaches into the future is cut at the present."""
    limit = int(now.timestamp() // 60) + SKEW
    runs = runs.with_row_index("run")
    found = [runs.clear().with_columns(reason=pl.lit(""))]

    def rule_out(wrong: pl.DataFrame, reason: str) -> pl.DataFrame:
        if wrong.is_empty():
            return runs
        found.append(wrong.select(runs.columns).with_columns(reason=pl.lit(reason)))
        return runs.filter(~pl.col("run").is_in(wrong["run"].implode()))

    if runs.height < 2:
        return found[0]
    if (runs["last"] > limit).any():
        future = _in_the_future(runs, limit)
        runs = pl.concat([rule_out(future.with_columns(_FIRST.clip(limit + 1)), FUTURE), _until(future, limit, runs)])
    if (disordered := runs.filter(pl.col("steps_back") > 0)).height:
        suspects = runs.join(disordered, on=_FILE, how="semi")
        ahead = _ahead_of_later_lines(suspects, _HOUR // 2, 0).filter(~_LAST.is_between(limit - _HOUR, limit))
        behind = _ahead_of_later_lines(_mirrored(suspects), _MONTH, 1)  # the step back is counted after them
        runs = rule_out(runs.filter(pl.col("run").is_in(pl.concat([ahead, behind])["run"].implode())), OUT_OF_ORDER)
    for keys, gap in ((_SENSOR, _MONTH), (["site"], _YEAR)):
        if runs.select(_LAST.max() - _FIRST.min() > gap).item():
            runs = rule_out(_distant(runs, keys, gap, limit), DISTANT)
    return pl.concat(found)


def _until(future: pl.DataFrame, limit: int, like: pl.DataFrame) -> pl.DataFrame:
    """What is left of the runs that are cut at the present."""
    return future.filter(limit >= _FIRST).with_columns(_LAST.clip(upper_bound=limit)).select(like.columns)


def _with_pauses(runs: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Each run with the minutes since the last record of its group before it."""
    return runs.sort(*keys, "first").with_columns(pause=(_FIRST - _LAST.cum_max().shift()).over(keys))


def _in_the_future(runs: pl.DataFrame, limit: int) -> pl.DataFrame:
    """Times after this machine's clock are believed only where that clock, or the zone, is the likelier fault.

    That is where a site has no earlier record at all, or where a sensor goes on past the present at its usual pace and
    no other sensor of the site shows the present to be right.
    """
    is_ahead, pause = limit < _LAST, pl.col("pause")
    usual = pause.filter(~is_ahead).max().fill_null(0).clip(_PAUSE, 6 * _HOUR)
    breaks_pace = ((limit < _FIRST) & (pause > usual).fill_null(True)).cum_max()
    is_lasting = (is_ahead.sum() >= 3) | (is_ahead & (limit >= _FIRST)).any()
    runs = _with_pauses(runs, _SENSOR).with_columns(goes_on=(is_ahead & ~breaks_pace & is_lasting).over(_SENSOR))
    runs = runs.with_columns(is_on_time=_LAST.is_between(limit - _HOUR, limit) & ~pl.col("goes_on").any().over(_SENSOR))
    is_believed = (pl.col("goes_on") & ~pl.col("is_on_time").any().over("site")) | (_FIRST.min().over("site") > limit)
    return runs.filter(is_ahead & ~is_believed)


def _mirrored(runs: pl.DataFrame) -> pl.DataFrame:
    """Time and the order of lines reversed, so that what was behind the lines before is ahead of those after."""
    return runs.with_columns(first=-_LAST, last=-_FIRST, first_line=-_LAST_LINE, last_line=-_FIRST_LINE)


def _ahead_of_later_lines(runs: pl.DataFrame, least: int, steps_back: int) -> pl.DataFrame:
    """In a file that is otherwise in order, a minority of times that are later than its last lines' by `least`.

    The other lines may have only so many `steps_back`, since two logs that were joined into one look much the same.
    """
    runs = runs.drop_nulls(["first_line", "last_line"]).with_columns(end=_LAST.sort_by("last_line").last().over(_FILE))
    ahead, others = (runs.filter((pl.col("end") + least < _FIRST) == side) for side in (True, False))
    if ahead.is_empty():
        return ahead
    summary = {"size": _SIZE, "start": _FIRST_LINE.min(), "stop": _LAST_LINE.max(), "back": pl.col("steps_back").sum()}
    sides = (
        ahead.group_by(_FILE)
        .agg(**summary, lead=(_FIRST - pl.col("end")).min())
        .join(others.group_by(_FILE).agg(**summary), on=_FILE, suffix="_rest")
    )
    size, rest, is_far = pl.col("size"), pl.col("size_rest"), pl.col("lead") >= _DAY
    is_orderly = (rest >= 20) & (pl.col("back_rest") <= steps_back)
    is_followed = is_far | (pl.col("stop_rest") - pl.col("stop") >= 10)
    # Files that were joined newest first also begin with their latest times.
    is_enclosed = (pl.col("start_rest") < pl.col("start")) | (is_far & (size <= 2))
    return ahead.join(sides.filter(size < rest, is_orderly, is_followed, is_enclosed), on=_FILE, how="semi")


def _distant(runs: pl.DataFrame, keys: list[str], gap: int, limit: int) -> pl.DataFrame:
    """The stretches of time that a `gap` parts from the group's main one, and that have too little to show."""
    runs = _with_pauses(runs, keys)
    if not (runs["pause"] > gap).any():
        return runs.clear()
    runs = runs.with_columns(stretch=(pl.col("pause") > gap).fill_null(True).cum_sum())
    runs = runs.with_columns(is_mixed=pl.col("stretch").n_unique().over(*keys, "file") > 1)
    stretches = runs.group_by("stretch", *keys).agg(
        _FIRST.min(), _LAST.max(), _ALERTS.sum(), pl.col("is_mixed").any(), size=_SIZE
    )
    size, has_alerts = pl.col("size"), _ALERTS > 0
    rank = [has_alerts | (size >= _DAY), "size", "alerts", "first"]
    stretches = stretches.with_columns(
        pl.col("stretch", "first", "last", "size", "alerts").sort_by(rank).last().over(keys).name.prefix("main_")
    )
    main_first, main_last = pl.col("main_first"), pl.col("main_last")
    distance = pl.max_horizontal(_FIRST - main_last, main_first - _LAST)
    is_dwarfed = ((pl.col("main_size") >= 20 * size) & (main_last - main_first >= _DAY)) | (
        (pl.col("main_alerts") >= 100 * _ALERTS) & (distance > _YEAR)
    )
    # A file that is all of one time is more likely old than wrong, and a sensor may just have come back.
    is_stray = (size <= 5) & is_dwarfed & (pl.col("is_mixed") | (_ALERTS <= 1)) & (limit - _WEEK > _LAST)
    stretches = stretches.with_columns(is_stray=has_alerts & is_stray)
    is_sound = has_alerts & ~pl.col("is_stray")
    # A clock that has lost its time starts decades back. No log that is worth reading has such a gap.
    next_sound = pl.when(is_sound).then(_FIRST).shift(-1).backward_fill().over(keys, order_by="first")
    is_ancient = (next_sound - _LAST > 15 * _YEAR).fill_null(False).cum_max(reverse=True).over(keys, order_by="first")
    # A replayed capture has alerts of years ago beside statistics of today.
    sound_from, sound_until = _FIRST.filter(is_sound).min().over(keys), _FIRST.filter(is_sound).max().over(keys)
    lies_between = _FIRST.is_between(sound_from, sound_until)
    is_idle = ~has_alerts & ~lies_between.fill_null(False) & (distance > 0) & ((size < _HOUR) | (distance > _YEAR))
    wrong = stretches.filter(pl.col("is_stray") | is_ancient | is_idle)
    return runs.join(wrong, on="stretch", how="semi")
