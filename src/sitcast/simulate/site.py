"""What happens at the simulated site: office hours, scanners, a noisy rule, two attacks and a sensor outage."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from sitcast.core.errors import SitcastError
from sitcast.core.grid import DAY, HOUR, MICROSECOND
from sitcast.core.history import Floats
from sitcast.simulate import rules

WEB_SERVER, BASTION, PROXY = 0, 1, 2  # hosts by number; the first fifth are servers
OUTSIDERS = 762  # the addresses set aside for documentation
CAMPAIGN_HOURS, OUTAGE_HOURS = 14, 9
BREAK_IN = timedelta(minutes=10)


@dataclass(frozen=True)
class Scenario:
    days: int = 42
    hosts: int = 40
    rate: float = 1.0  # multiplies the everyday alerts
    seed: int = 0
    end: datetime = datetime(2026, 9, 17, 16, tzinfo=UTC)
    break_in: datetime | None = None  # when someone starts guessing the bastion's passwords

    def __post_init__(self) -> None:
        if not (1 <= self.days <= 3660 and 5 <= self.hosts <= 1_000_000 and self.rate > 0 and self.seed >= 0):
            raise SitcastError(
                "a simulation takes 1 to 3,660 days, 5 to 1,000,000 hosts, a rate over 0 and a seed from 0"
            )

    @property
    def start(self) -> datetime:
        return self.end - timedelta(days=self.days)

    @property
    def outage(self) -> tuple[datetime, datetime]:
        begins = self.start + round(self.days * 24 * 0.78) * HOUR
        return begins, begins + min(OUTAGE_HOURS, self.days * 2) * HOUR

    @property
    def campaign(self) -> datetime:
        """When the attack on the web server begins. It lasts to the end, and no further."""
        return self.end - CAMPAIGN_HOURS * HOUR

    def day(self, number: int) -> pl.DataFrame:
        """One day's alerts: `time`, and `rule`, `host` and `peer` by number."""
        rng = np.random.default_rng([self.seed, number])
        first = self.start + timedelta(days=number)
        hours = [first + hour * HOUR for hour in range(24)]
        servers = max(3, self.hosts // 5)
        parts = []

        def add(rule: rules.Rule, per_hour: float | NDArray[np.floating], hosts: ArrayLike, peers: ArrayLike) -> None:
            hour = np.arange(24).repeat(rng.poisson(per_hour, 24))
            columns = {
                "time": int(first.timestamp() * 1e6) + ((hour + rng.random(len(hour))) * 3.6e9).astype(np.int64),
                "rule": np.full(len(hour), rules.RULES.index(rule)),
                "host": rng.choice(np.atleast_1d(hosts), len(hour)),
                "peer": rng.choice(np.atleast_1d(peers), len(hour)),
            }
            parts.append(pl.DataFrame(columns))

        office = _office_hours(hours) * rng.lognormal(0, 0.12)
        anyone = np.arange(OUTSIDERS)
        for rule, share in zip(rules.OFFICE, (0.5, 0.3, 0.1), strict=True):
            add(rule, self.rate * share * (self.hosts - servers) * office, np.arange(servers, self.hosts), anyone[:60])
        for rule in rules.SCANS:
            add(rule, self.rate * 0.06 * servers, np.arange(servers), anyone)
            sweep = (rng.random(24) < 0.012) * rng.lognormal(0.5, 0.6, 24)
            add(rule, self.rate * servers * sweep, np.arange(servers), rng.choice(anyone))
        add(rules.NOISY, self.rate * (12 + 70 * office), PROXY, anyone[:20])

        into_campaign = np.array([(hour - self.campaign) / HOUR if hour < self.end else -1 for hour in hours])
        attackers = anyone[-4:]
        add(rules.PROBE, 5 * (into_campaign + 1).clip(0), WEB_SERVER, attackers)
        add(rules.INJECTION, 4 * (into_campaign - 5).clip(0), WEB_SERVER, attackers[:2])
        add(rules.WEB_SHELL, 4.0 * (into_campaign >= 10), WEB_SERVER, attackers[0])
        add(rules.BEACON, 6.0 * (into_campaign >= 11), WEB_SERVER, attackers[0])
        if number == self.days // 2:
            add(rules.GUESSING, 150.0 * (abs(np.arange(24) - 10) <= 1), BASTION, anyone[-9])
        add(rules.ROOT_SHELL, 5.0 * (into_campaign == 12), WEB_SERVER, attackers[0])
        add(rules.THEFT, 2.0 * (into_campaign >= 13), WEB_SERVER, attackers[1])
        if self.break_in:
            tries = int(self.break_in.timestamp() * 1e6) + np.arange(0, BREAK_IN // MICROSECOND, 1_500_000)
            tries = tries[(tries - int(first.timestamp() * 1e6)) // (DAY // MICROSECOND) == 0]
            guess = {"rule": rules.RULES.index(rules.GUESSING), "host": BASTION, "peer": anyone[-20]}
            parts.append(
                pl.DataFrame({"time": tries} | {key: np.full(len(tries), each) for key, each in guess.items()})
            )
        return pl.concat(parts).with_columns(pl.col("time").cast(pl.Datetime("us", "UTC"))).sort("time", "rule")


def _office_hours(hours: list[datetime]) -> Floats:
    clock = np.array([hour.hour for hour in hours])
    working = np.array([1.0 if hour.weekday() < 5 else 0.08 for hour in hours])
    return np.asarray(0.04 + working * np.exp(-(((clock - 12.5) / 4.6) ** 4)))
