"""Why a source is expected back, in a few words."""

import numpy as np
import polars as pl

from sitcast.blocklist.features import Features
from sitcast.blocklist.model import Regression

_LIKE = {
    "service": "sources that attack this service tend to return",
    "subnet": "its neighbours tend to return",
    "provider": "sources from its wider network tend to return",
}
TELLING = 0.4  # added to the log of the odds: half as likely again


def likeness(comes: Regression, features: Features) -> pl.Series:
    """The words for the group whose record raises a source's chance the most, if it does so clearly."""
    raised = [np.full(len(features.sources), TELLING, np.float32)]
    for group in _LIKE:
        slopes = {name: slope for name, slope in comes.slopes.items() if name.startswith(f"{group} returns")}
        raised.append(Regression(0, slopes).log_odds(features) * (features.columns[f"{group} returns"] > 0))
    return pl.Series([None, *_LIKE.values()], dtype=pl.Enum(list(_LIKE.values()))).gather(np.argmax(raised, axis=0))


def why() -> pl.Expr:
    """From the columns `hours`, `days`, `silence` and `likeness`."""
    hours, days, silence = pl.col("hours"), pl.col("days"), pl.col("silence")
    ago = pl.when(silence < 48).then(_count(silence, "hour")).otherwise(_count(silence / 24, "day"))
    last = pl.when(silence < 1).then(pl.lit("under an hour")).otherwise(ago)
    often = pl.format("active in {} on {}, last seen {} ago", _count(hours, "hour"), _count(days, "day"), last)
    seen = pl.when(hours == 1).then(pl.format("seen once, {} ago", last)).otherwise(often)
    return pl.concat_str(seen, pl.col("likeness").cast(pl.String), separator="; ", ignore_nulls=True)


def _count(amount: pl.Expr, noun: str) -> pl.Expr:
    whole = amount.cast(pl.Int64)
    return pl.format("{} {}", whole, pl.when(whole == 1).then(pl.lit(noun)).otherwise(pl.lit(f"{noun}s")))
