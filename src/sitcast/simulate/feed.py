"""The simulated sensor's log, written as time passes."""

from datetime import datetime
from typing import IO

import polars as pl

from sitcast.core.grid import DAY
from sitcast.simulate.eve import eve_lines
from sitcast.simulate.site import Scenario


class Feed:
    def __init__(self, scenario: Scenario, file: IO[bytes]) -> None:
        self._scenario, self._file = scenario, file
        self._day, self._waiting = 0, eve_lines(scenario, 0)

    def write_until(self, moment: datetime) -> None:
        """Everyday life goes on past the scenario's end."""
        while True:
            due = self._waiting.filter(pl.col("time") <= moment)
            self._file.writelines(f"{line}\n".encode() for line in due["line"])
            self._waiting = self._waiting[due.height :]
            if moment < self._scenario.start + (self._day + 1) * DAY:
                break
            self._day += 1
            self._waiting = eve_lines(self._scenario, self._day)
        self._file.flush()
