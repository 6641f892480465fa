"""Which successful logins were legitimate. In doubt one is, since a wrong entry locks an administrator out."""

import polars as pl

from sitcast.core.grid import HOUR

# Some logs, such as Wazuh's, raise an alert for a successful login. A honeypot's alerts use none of these words.
_SUCCESS = (
    r"(?i)(authentication|login|logon)[ _](succe|accepted)|successful (\w+ )?log[io]n|accepted (password|publickey)"
)
GUESSES = 20  # so many alerts in the hour before a source's first login mean that it guessed the password


def legitimate_logins(alerts: pl.LazyFrame, context: pl.LazyFrame) -> pl.LazyFrame:
    """The `source` and `time` of each source's first login, unless it got in by guessing."""
    says_success = (pl.col(column).cast(pl.String).str.contains(_SUCCESS) for column in ("signature", "tags"))
    is_login = pl.any_horizontal(pl.col("category") == "Login", *says_success)
    logins = pl.concat(each.filter(is_login).select("source", "time") for each in (alerts, context))
    first = logins.drop_nulls().group_by("source").agg(login=pl.col("time").min()).collect(engine="streaming")
    if first.height:
        just_before = pl.col("time").is_between(pl.col("login") - HOUR, pl.col("login"), closed="left")
        tries = alerts.join(first.lazy(), on="source").filter(just_before).group_by("source").agg(pl.col("count").sum())
        first = first.join(
            tries.filter(pl.col("count") >= GUESSES).collect(engine="streaming"), on="source", how="anti"
        )
    return first.lazy().rename({"login": "time"})
