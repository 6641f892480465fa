"""pandas frames in and out, through NumPy, so that pyarrow is not needed."""

from typing import Any
from zoneinfo import available_timezones

import polars as pl


def from_pandas(frame: Any, names: dict[str, str]) -> pl.DataFrame:
    """`names` gives each field's column."""
    return pl.DataFrame({field: _from_column(frame[name].rename(field)) for field, name in names.items()})


def to_pandas(frame: pl.DataFrame, types: dict[str, Any]) -> Any:
    """`types` are the input's dtypes. Every column of times gets that of `ds`."""
    import pandas as pd

    columns = {}
    for series in frame:
        wanted = types["ds"] if series.dtype.is_temporal() else types.get(series.name) if series.name != "y" else None
        column = pd.Series(series.to_list() if series.dtype == pl.Date else series.to_numpy())
        if zone := getattr(series.dtype, "time_zone", None):
            column = column.dt.tz_localize("UTC").dt.tz_convert(zone)
        if isinstance(wanted, pd.PeriodDtype):
            column = column.dt.to_period(wanted.freq)
        elif wanted is not None and (wanted.kind == "M" or not series.dtype.is_temporal()):
            column = column.astype(wanted)
        columns[series.name] = column
    return pd.DataFrame(columns)


def _from_column(column: Any) -> pl.Series:
    import pandas as pd

    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind == "M" and not str(column.dtype).startswith("date32"):
        zone = column.dt.tz
        times = pl.Series((column.dt.tz_convert(None) if zone else column).to_numpy("datetime64[us]"))
        return times.dt.replace_time_zone("UTC").dt.convert_time_zone(_zone_name(zone)) if zone else times
    if column.dtype.kind in "iufb":
        whole = column.dtype.kind in "iu" and not column.hasnans
        return pl.Series(column.to_numpy("int64") if whole else column.to_numpy("float64", na_value=float("nan")))
    codes, distinct = pd.factorize(column)
    values = pl.Series([*distinct.tolist(), None], strict=False)  # a missing value's code is -1
    if column.name == "unique_id" and values.dtype == pl.String:
        values = values.cast(pl.Categorical)
    return values.gather(codes)


def _zone_name(zone: Any) -> str:
    if (offset := zone.utcoffset(None)) is None:
        return str(zone).rpartition("zoneinfo/")[2].removesuffix("')")  # dateutil's zones print as their file
    name = f"Etc/GMT{-offset.total_seconds() / 3600:+g}"
    return name if offset and name in available_timezones() else "UTC"
