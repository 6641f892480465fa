"""Decides which warnings are worth waking someone for. The others are only listed.

A surge pages when it brings something serious, something new, or a flood. More of the usual does not.
"""

from collections.abc import Collection, Sequence
from functools import cached_property

import polars as pl

from sitcast.classify import kinds
from sitcast.core.alerts import SEVERITIES
from sitcast.core.grid import DAY, MICROSECOND, WEEK
from sitcast.risk.addresses import among
from sitcast.risk.assessment import Assessment
from sitcast.risk.exclusions import excluded_points
from sitcast.risk.index import capacity
from sitcast.risk.tree import between, engine_for
from sitcast.warn.meanings import IS_HARMLESS, IS_LOGIN_ATTEMPT, IS_SIGN, with_meanings
from sitcast.warn.state import Episode, News

MEMORY = 28 * DAY  # a signature is new to a host that has not had it for so long
EVERYDAY = 4  # of the last 7 days; a serious signature that a host has so often counts only if it drives the surge
LEAST_NEW_ALERTS, LEAST_NEW_RISK = 20, 235  # in a bucket; a stray new signature does not make a surge new
FLOOD_RATE = 3  # alerts a second on one host, over a whole bucket
FLOOD_RISE = 10  # times the host's busiest recent bucket with that signature
FLOOD_SHARE = 0.1  # of the link
MUCH_WORSE = 10  # times the risk that has been told of

FirstAlerts = dict[tuple[str, int, int], int]  # times, by episode, bucket and rank
_REASONS = {"serious": "Serious alerts", "flood": "A flood", "new": "New alerts"}
_PAIR = ["host", "signature"]
_COUNT, _SEVERITY = pl.col("count"), pl.col("severity")
_ALLOWED = pl.col("action") != "blocked"


class Pager:
    """For one day, from bucket `origin` to `end`."""

    def __init__(
        self,
        site: Assessment,
        origin: int,
        end: int,
        suspects: tuple[Collection[str], Collection[str]],
        pages_per_week: float,
        first_alerts: FirstAlerts,
    ) -> None:
        """`suspects` are the hosts and the signatures of the day's surges. `first_alerts` is filled as it goes."""
        self._site, self._origin, self._end = site, origin, end
        self._hosts, self._signatures = (pl.Series(list(each), dtype=pl.String) for each in suspects)
        self._pages_per_week, self._first_alerts = pages_per_week, first_alerts

    def consider(self, episode: Episode, bucket: int, episodes: Sequence[Episode]) -> None:
        """Notes what a raised bucket adds to a surge. Its first news makes it page, and worse news is an update."""
        start, candidates = int(self._site.edges[bucket]), self._candidates.get(bucket)
        if candidates is None:
            return
        rank, risk = (candidates[name].to_numpy().max() for name in ("rank", "risk"))
        if not _is_worse(start, rank, risk, episode.news):
            return
        drives = among(pl.col("signature"), pl.Series(episode.signatures))
        hosts = set(episode.hosts)
        others = [each for each in episodes if each.resolved is None and each.kind == "surge" and each is not episode]
        # A host that several surges share is told of in the narrowest.
        alone = hosts.difference(*(each.hosts for each in others if len(each.hosts) < len(hosts)))
        on_host, on_own = (among(pl.col("host"), pl.Series(list(each), dtype=pl.String)) for each in (hosts, alone))
        rows = candidates.filter(on_own | (on_host & drives) if hosts else drives)
        last_week = sum(each.paged and each.opened > start - WEEK // MICROSECOND for each in episodes)
        new = pl.col("new") & (last_week < self._pages_per_week)  # what is serious, or a flood, pages over budget too
        enough = ((_COUNT * new).sum() >= LEAST_NEW_ALERTS) | ((pl.col("risk") * new).sum() >= LEAST_NEW_RISK)
        reason = (
            pl.when(pl.col("serious") & (drives | ~pl.col("everyday")))
            .then(pl.lit("serious"))
            .when("flood")
            .then(pl.lit("flood"))
            .when(new & enough)
            .then(pl.lit("new"))
        )
        found = rows.with_columns(reason=reason).drop_nulls("reason").sort("risk", *_PAIR, descending=True)
        news = [News(bucket=start, **row) for row in found.unique("rank", keep="first").to_dicts()]
        news = [each for each in news if _is_worse(start, each.rank, each.risk, episode.news)]
        for each in news:
            each.time = self._first_alert((episode.id, bucket, each.rank), found.filter(rank=each.rank))
        for each in sorted(news, key=lambda each: (each.time, -each.rank)):
            if _is_worse(start, each.rank, each.risk, episode.news):
                episode.paged = True
                episode.news.append(each)
                if each.time > max(when for when, _ in [(episode.opened, ""), *episode.updates]):
                    episode.updates.append((each.time, f"{_REASONS[each.reason]} on {each.host}: {each.signature}"))

    def _first_alert(self, key: tuple[str, int, int], rows: pl.DataFrame) -> int:
        """Of any of the rows, so that the time does not depend on which signature ends up the riskiest."""
        if key not in self._first_alerts:
            bucket = key[1]
            alerts = self._site.alerts(bucket, bucket + 1).filter(~pl.col("muted"))
            alerts = alerts.join(rows.lazy().select(pl.col(_PAIR).cast(pl.Categorical)), on=_PAIR, how="semi")
            first = alerts.select(pl.col("time").min().dt.epoch("us")).collect(engine="streaming").item()
            self._first_alerts[key] = first or int(self._site.edges[bucket])
        return self._first_alerts[key]

    @cached_property
    def _candidates(self) -> dict[int, pl.DataFrame]:
        """By bucket, each host's signatures that are `serious`, `new` or a `flood`."""
        site = self._site
        suspect = among(pl.col("host"), self._hosts) | among(pl.col("signature"), self._signatures)
        cells = between(site.cells, self._origin, self._end).filter(suspect, pl.col("weight") > 0)
        cells = with_meanings(site, self._outside_events(cells))
        attack = _ALLOWED & ~IS_HARMLESS
        grave = (_SEVERITY == "critical") | ((_SEVERITY == "high") & attack & ~IS_LOGIN_ATTEMPT)
        link_mbps = site.site.risk.link_mbps
        saturates = pl.col("bytes").sum() >= FLOOD_SHARE * capacity(link_mbps, site.grid.step) if link_mbps else False
        today = cells.group_by("bucket", *_PAIR).agg(
            pl.col("risk", "count").sum(),
            serious=(grave | IS_SIGN).any(),
            attack=(attack & (pl.col("outcome") != "hint")).any(),
            login=IS_LOGIN_ATTEMPT.any(),
            allowed=(_COUNT * _ALLOWED).sum(),
            denial=((pl.col("kind") == kinds.FLOOD.name) & _ALLOWED).any(),
            saturates=saturates,
            rank=(_SEVERITY.to_physical() + len(SEVERITIES) * IS_SIGN.cast(pl.UInt8)).max(),
        )
        heavy = pl.col("allowed") >= FLOOD_RATE * site.grid.step.total_seconds()
        today = today.filter(pl.any_horizontal("serious", "attack", "saturates", heavy))
        if today.is_empty():
            return {}
        today = self._with_history(today)
        unseen = pl.when("login").then(~pl.col("had_logins")).otherwise(pl.col("highest") == 0)
        floods = (FLOOD_RISE * pl.col("highest") < _COUNT) & (heavy | pl.col("denial") & (_COUNT >= LEAST_NEW_ALERTS))
        judged = today.select(
            *["bucket", "risk", "count", "rank", "serious"],
            pl.col(_PAIR).cast(pl.String),
            everyday=pl.col("days") >= EVERYDAY,
            new=pl.col("attack") & unseen & (_COUNT.sum().over("bucket", "signature") > pl.col("highest_anywhere")),
            flood=floods | pl.col("saturates"),
        ).filter(pl.any_horizontal("serious", "new", "flood"))
        return {bucket: rows.drop("bucket") for (bucket,), rows in judged.group_by("bucket")}

    def _outside_events(self, cells: pl.DataFrame) -> pl.DataFrame:
        if not self._site.known_events:
            return cells
        nodes = cells.join(self._site.tree.nodes, on=["host", "service"], how="left", maintain_order="left")["node"]
        return cells.filter(~excluded_points(self._site.known_events, nodes.to_numpy(), cells["bucket"].to_numpy()))

    def _with_history(self, today: pl.DataFrame) -> pl.DataFrame:
        """Adds how often, and how heavily, the earlier days had the same."""
        site, origin = self._site, self._origin
        earlier = between(site.cells, origin - site.buckets(MEMORY), origin)
        login_hosts = today.filter("login")["host"].unique()
        if len(login_hosts):
            rules = earlier.filter(among(pl.col("host"), login_hosts)).unique(_PAIR)
            login_hosts = with_meanings(site, rules).filter(IS_LOGIN_ATTEMPT)["host"]
        alike = self._outside_events(earlier.filter(among(pl.col("signature"), today["signature"].unique())))
        anywhere = alike.group_by("bucket", "signature").agg(_COUNT.sum())
        day = (origin - 1 - pl.col("bucket")) // site.buckets(DAY)
        here = (
            alike.lazy()
            .filter(among(pl.col("host"), today["host"].unique()))
            .group_by("bucket", *_PAIR)
            .agg(_COUNT.sum())
            .with_columns(day=pl.when(day < 7).then(day))
            .group_by(_PAIR)
            .agg(highest=_COUNT.max(), days=pl.col("day").drop_nulls().n_unique())
        )
        return (
            today.join(here.collect(engine=engine_for(alike)), on=_PAIR, how="left")
            .join(anywhere.group_by("signature").agg(highest_anywhere=_COUNT.max()), on="signature", how="left")
            .with_columns(pl.col("highest", "days", "highest_anywhere").fill_null(0))
            .with_columns(had_logins=among(pl.col("host"), login_hosts))
        )


def _is_worse(bucket: int, rank: int, risk: float, told: Sequence[News]) -> bool:
    if all(rank > each.rank for each in told):
        return True
    return all(bucket > each.bucket and risk >= MUCH_WORSE * each.risk for each in told)


def is_worth_an_outlook(outlook: Episode, episodes: Sequence[Episode]) -> bool:
    """A level that only the usual noise has reached is no news when it is foreseen either."""
    paged = (each for each in episodes if each.kind == "surge" and each.paged)
    return any(not outlook.hosts or outlook.hosts[0] in each.hosts for each in paged)
