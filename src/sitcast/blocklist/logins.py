"""Which successful logins were legitimate. In doubt one is, since a wrong entry locks an administrator out."""

import polars as pl

from sitcast.core.grid import HOUR

# Some logs, such as Wazuh's, raise an alert for a successful login. A honeypot's alerts use none of these words.
_SUCCESS = r"(?i)(authentication|login|logon)[ _](succe|accepted)|successful (\w+ )?log[io]n|accepted (password|public)"
_FAILURE = r"(?i)fail|invalid|non-existent|brute|guess"
_WITH_KEY = r"(?i)\b(public)?key\b"
GUESSES = 20  # so many failures in the hour before a source's first login mean that it guessed the password


def legitimate_logins(alerts: pl.LazyFrame, context: pl.LazyFrame) -> pl.DataFrame:
    """The `source` and `time` of each source's first login, unless it got in by guessing."""
    labels = alerts.select("signature", "tags").unique().collect(engine="streaming")
    successes = [pl.col(each.name).is_in(each.filter(_says(_SUCCESS, each)).implode()) for each in labels]
    is_login = pl.any_horizontal(pl.col("category") == "Login", *successes)
    logins = pl.concat(each.filter(is_login).select("source", "time", "signature") for each in (alerts, context))
    by_source = logins.drop_nulls("source").group_by("source")
    first = by_source.agg(login=pl.col("time").min(), signature=pl.col("signature").min_by("time")).collect(
        engine="streaming"
    )
    guessable = first.filter(~_says(_WITH_KEY, first["signature"])).drop("signature")
    if guessable.height:
        failed = pl.col("signature").is_in(labels["signature"].filter(_says(_FAILURE, labels["signature"])).implode())
        just_before = pl.col("time").is_between(pl.col("login") - HOUR, pl.col("login"))
        failures = alerts.filter(failed).join(guessable.lazy(), on="source").filter(just_before)
        guessers = failures.group_by("source").agg(pl.col("count").sum()).filter(pl.col("count") >= GUESSES)
        first = first.join(guessers.collect(engine="streaming"), on="source", how="anti")
    return first.select("source", time="login")


def _says(pattern: str, labels: pl.Series) -> pl.Series:
    return labels.cast(pl.String).str.contains(pattern)
