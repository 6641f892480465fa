"""A report on a simulated site."""

from os import PathLike
from pathlib import Path
from typing import Any

from sitcast.app.report import report
from sitcast.core.errors import SitcastError
from sitcast.simulate.eve import write_eve
from sitcast.simulate.rules import SENSOR
from sitcast.simulate.site import Scenario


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
