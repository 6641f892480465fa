"""One site's outside sources, ranked by the activity to expect of them."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import cached_property
from math import ceil

import numpy as np
import polars as pl

from sitcast.blocklist.activity import Activity
from sitcast.blocklist.features import MEMORY, features_at
from sitcast.blocklist.model import TRAINING_HOURS, Trainer
from sitcast.blocklist.networks import keys_of
from sitcast.blocklist.reasons import likeness, why
from sitcast.blocklist.record import RECORD_DAYS, PastLists
from sitcast.blocklist.safety import INSIDE, Sources, entries, why_never_listed
from sitcast.core.errors import SitcastError
from sitcast.core.grid import DAY, HOUR, MICROSECOND, WEEK

DEFAULT_SIZE = 100
LONGEST_HORIZON = WEEK
LEARNT_SOURCES = 30_000  # a site with more is learnt from a sample; every source is still ranked
_HISTORY = MEMORY + TRAINING_HOURS + RECORD_DAYS * 24 + LONGEST_HORIZON // HOUR


class AttackerForecast:
    def __init__(
        self, alerts: pl.LazyFrame, sources: Sources, start: datetime, now: datetime, horizon: timedelta = DAY
    ) -> None:
        """`alerts` are charged and weighed. The logs begin at `start`, and are known up to and including `now`."""
        check_horizon(horizon)
        self.origin, self.horizon, self._now = (
            (now.astimezone(UTC) + MICROSECOND).astimezone(now.tzinfo),
            horizon,
            now.astimezone(UTC),
        )
        outside = sources.table.filter(~why_never_listed(self._now).is_in(INSIDE).fill_null(False))
        peers = sources.addresses.join(outside.select("key").with_row_index("source_number"), on="key").drop("key")
        hours = min(ceil((self._now + MICROSECOND - start) / HOUR), _HISTORY)
        activity = Activity.of(alerts, peers, outside["key"].to_numpy(), now, hours)
        with ThreadPoolExecutor(1) as beside:
            of_everyone = beside.submit(features_at, activity, 0)
            sample, kept = activity.sampled(LEARNT_SOURCES)
            self._trainer, self._sampled_sources = Trainer(sample, horizon // HOUR), outside[kept]
            model, features = self._trainer.model(0), of_everyone.result()

        chance, expected = model.predict(features)
        self.learnt_horizon = model.learnt_horizon * HOUR
        self._table = outside[features.sources].select(
            "key",
            "peer",
            "rotates",
            never_listed=why_never_listed(self._now),
            chance=chance,
            expected_hours=expected,
            expected_alerts=expected * features.alerts_an_hour,
            days=features.days,
            hours=features.hours,
            silence=features.last_seen,
            likeness=likeness(model.comes, features),
        )
        self._order = np.argsort(-expected, kind="stable")
        self._listable = self._order[self._table["never_listed"].is_null().to_numpy()[self._order]]

    @property
    def expires(self) -> datetime:
        return (self.origin.astimezone(UTC) + self.horizon).astimezone(self.origin.tzinfo)

    @cached_property
    def past_lists(self) -> PastLists:
        lists = PastLists(self._trainer, self._sampled_sources, self._now)
        del self._trainer  # its examples are most of a forecast's memory
        return lists

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many of the sources each rule keeps off the list."""
        return dict(self._table["never_listed"].drop_nulls().value_counts().sort("never_listed").iter_rows())

    @property
    def sources(self) -> int:
        return self._table.height

    def entries(self, size: int) -> list[str]:
        """The block list, best first."""
        return entries(self._table[self._listable[:size]]).to_list()

    def listed(self, size: int) -> pl.DataFrame:
        """The block list with its figures and reasons."""
        return self._described(self._table[self._listable[:size]]).drop("never_listed")

    def everyone(self) -> pl.DataFrame:
        """All the outside sources, with the reason `never_listed` where there is one."""
        return self._described(self._table[self._order])

    def addresses(self, size: int) -> list[str]:
        """For each entry, an address that the logs hold."""
        return self._table["peer"].gather(self._listable[:size]).to_list()

    def of(self, address: str) -> pl.DataFrame:
        """The row of `everyone` that covers this address, if there is one."""
        return self._described(self._table.filter(pl.col("key").is_in(keys_of(pl.Series([address])).implode())))

    def _described(self, rows: pl.DataFrame) -> pl.DataFrame:
        last_seen = pl.lit(self.origin) - pl.duration(seconds=(pl.col("silence").cast(pl.Float64) * 3600).round())
        return rows.select(
            entries(rows),
            # No source is certain to come.
            pl.col("chance").cast(pl.Float64).clip(0.001, 0.999).round(3),
            pl.col("expected_hours", "expected_alerts").cast(pl.Float64).round(2),
            last_seen=last_seen,
            expires=pl.lit(self.expires),
            why=why(),
            never_listed=pl.col("never_listed").cast(pl.String),
        )


def check_horizon(horizon: timedelta) -> None:
    if not HOUR <= horizon <= LONGEST_HORIZON or horizon % HOUR:
        raise SitcastError("the horizon is a whole number of hours, from 1h to 7d")
