"""Work on many series, cut into jobs. The cut is the same on one machine and on a cluster, so results are too."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sitcast.models.base import Model
from sitcast.models.learner import Learner

JobMap = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]  # a function's results, in the jobs' order
TRAINED_SERIES, OTHER_SERIES = 2, 2048  # a job; models that do not train are quicker on many series at once


def row_parts(model: Model, count: int) -> list[slice]:
    size = TRAINED_SERIES if isinstance(model, Learner) else OTHER_SERIES
    return [slice(first, first + size) for first in range(0, count, size)]
