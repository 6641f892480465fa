"""A simulated site: a report on it, or its log growing in real time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sitcast.app.report import report
from sitcast.core.errors import SitcastError
from sitcast.core.grid import DAY, HOUR
from sitcast.simulate.eve import write_eve
from sitcast.simulate.feed import Feed
from sitcast.simulate.rules import SENSOR
from sitcast.simulate.site import Scenario

BREAK_IN_AFTER = timedelta(seconds=45)
_CONFIG = """\
tz = "UTC"
asset = [
    {{ address = "10.20.0.10", name = "web-1" }},
    {{ address = "10.20.0.11", name = "bastion" }},
    {{ address = "10.20.0.12", name = "proxy" }},
]

[server]
open = true

[[source]]
path = "eve.json"

[[event]]
name = "Patch window"
start = {start:%Y-%m-%dT%H:00:00}
end = {end:%Y-%m-%dT%H:00:00}
"""


def demo(
    folder: str | PathLike[str] = "sitcast-demo",
    output: str | PathLike[str] | None = None,
    *,
    days: int = Scenario.days,
    hosts: int = Scenario.hosts,
    rate: float = Scenario.rate,
    seed: int = Scenario.seed,
) -> dict[str, Any]:
    """Writes eve.json and, unless `output` names another place, report.html into the folder. Returns the findings."""
    scenario = Scenario(days, hosts, rate, seed)
    log = Path(folder) / "eve.json"
    log.parent.mkdir(parents=True, exist_ok=True)
    if log.exists():
        with log.open("rb") as file:
            if (start := file.read(4096)) and SENSOR.encode() not in start:
                raise SitcastError(
                    "this log is not simulated, so the demo will not replace it; choose another folder", log
                )
    with log.open("wb") as file:
        write_eve(scenario, file)
    return report(log, output or log.with_name("report.html"), tz="UTC")


@contextmanager
def live_site(
    days: int = Scenario.days, hosts: int = Scenario.hosts, rate: float = Scenario.rate, seed: int = Scenario.seed
) -> Iterator[Path]:
    """Gives the config of a site whose log ends now and grows. Its folder is temporary.

    The attack on the web server is under way, and one on the bastion begins within a minute.
    """
    now = datetime.now(UTC)
    end = now.replace(minute=0, second=0, microsecond=0) + HOUR
    scenario = Scenario(days, hosts, rate, seed, end, now + BREAK_IN_AFTER)
    with TemporaryDirectory(prefix="sitcast-demo-") as folder, Path(folder, "eve.json").open("wb") as log:
        config = Path(folder, "sitcast.toml")
        config.write_text(_CONFIG.format(start=end - 3 * DAY, end=end - 3 * DAY + 6 * HOUR), "utf-8")
        feed, stop = Feed(scenario, log), threading.Event()
        feed.write_until(now)

        def follow_the_clock() -> None:
            while not stop.wait(1):
                feed.write_until(datetime.now(UTC))

        writer = threading.Thread(target=follow_the_clock, name="simulation", daemon=True)
        writer.start()
        try:
            yield config
        finally:
            stop.set()
            writer.join()
