"""What a bucket size implies: its season, and how far back "recent" reaches."""

from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from sitcast.core.grid import DAY, WEEK, Grid


def season(step: timedelta) -> int:
    """Buckets in a day, or failing that in a week; 1 where neither holds several whole buckets."""
    return next((period // step for period in (DAY, WEEK) if step < period and not period % step), 1)


def recent(step: timedelta) -> int:
    """A week of sub-daily buckets (28 at least), four weeks of days, or 13 longer buckets."""
    return 13 if step >= WEEK else max(28, WEEK // step)


def season_before(grid: Grid, count: int) -> NDArray[np.int64]:
    """For each bucket, the one that showed the same local time a season earlier; negative where there is none."""
    length = season(grid.step)
    plain = np.arange(count) - length
    if grid.wall or length == 1:
        return plain
    clock = grid.clock(count)
    drift = clock - clock[np.maximum(plain, 0)] - length * grid.step.total_seconds()  # a clock change in between
    return np.where(plain < 0, plain, plain + np.rint(drift / grid.step.total_seconds()).astype(np.int64))
