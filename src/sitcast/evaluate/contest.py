"""Several models on the same origins, spread over the cores. A model that fails is reported, and not replaced."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from sitcast.core.errors import SitcastError
from sitcast.core.history import Floats, History
from sitcast.evaluate.rolling import Rolled, roll
from sitcast.models.base import Model
from sitcast.models.learner import FEWEST_VALUES, Learner
from sitcast.models.threads import in_threads

SERIES_PER_JOB = 2  # for models that fit each series apart; the others are quicker on all of them at once


@dataclass(frozen=True)
class Course:
    history: History
    horizon: int
    origins: Sequence[int]


@dataclass(frozen=True)
class Outcome:
    family: str  # the model's class
    rolled: tuple[Rolled, ...] = ()  # one for each course
    failure: str | None = None


@dataclass(frozen=True)
class _Job:
    name: str
    course: int
    origins: Sequence[int]
    rows: slice


def contest(
    models: Mapping[str, Model],
    courses: Sequence[Course],
    levels: Floats,
    *,
    refit_every: int = 1,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, Outcome]:
    failures: dict[str, str] = {}

    def run(job: _Job) -> Rolled | str:
        if job.name in failures:
            return failures[job.name]
        course = courses[job.course]
        history = History(course.history.values[job.rows], course.history.grid)
        try:
            model, origins = models[job.name], job.origins
            return roll(model, history, course.horizon, levels, origins, refit_every=refit_every, fewest=FEWEST_VALUES)
        except Exception as error:
            return str(error) if isinstance(error, SitcastError) else f"{type(error).__name__}: {error}"

    jobs = [
        _Job(name, number, course.origins[first : first + refit_every], rows)
        for name, model in models.items()
        for number, course in enumerate(courses)
        for first in range(0, len(course.origins), refit_every)
        for rows in _row_parts(model, len(course.history.values))
    ]
    pieces: dict[str, list[list[Rolled]]] = {name: [[] for _ in courses] for name in models}
    for done, (job, result) in enumerate(zip(jobs, in_threads(run, jobs), strict=True), start=1):
        if isinstance(result, str):
            failures.setdefault(job.name, result)
        else:
            pieces[job.name][job.course].append(result)
        progress(done, len(jobs))
    rolled = {name: tuple(map(_joined, pieces[name])) for name in models if name not in failures}
    return {name: Outcome(type(models[name]).__name__, rolled.get(name, ()), failures.get(name)) for name in models}


def _row_parts(model: Model, count: int) -> list[slice]:
    size = SERIES_PER_JOB if isinstance(model, Learner) else count
    return [slice(first, first + size) for first in range(0, count, size)]


def _joined(pieces: list[Rolled]) -> Rolled:
    blocks = [list(block) for _, block in groupby(pieces, key=lambda piece: piece.origins)]
    quantiles, points, actual = (
        np.concatenate([np.concatenate([getattr(piece, part) for piece in block], axis=1) for block in blocks])
        for part in ("quantiles", "points", "actual")
    )
    origins = tuple(origin for block in blocks for origin in block[0].origins)
    traces = tuple(trace for piece in pieces for trace in piece.traces)
    return Rolled(origins, pieces[0].levels, quantiles, points, actual, sum(piece.seconds for piece in pieces), traces)
