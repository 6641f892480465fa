"""Several models on the same origins, spread over the cores. A model that fails is reported, and not replaced."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from sitcast.core.errors import SitcastError
from sitcast.core.history import Floats, History
from sitcast.evaluate.rolling import Rolled, roll
from sitcast.models.base import Model
from sitcast.models.jobs import JobMap, row_parts
from sitcast.models.learner import FEWEST_VALUES
from sitcast.models.threads import in_threads


@dataclass(frozen=True)
class Schedule:
    history: History
    horizon: int
    origins: Sequence[int]


@dataclass(frozen=True)
class Outcome:
    family: str  # the model's class
    rolled: tuple[Rolled, ...] = ()  # one for each schedule
    failure: str | None = None


@dataclass(frozen=True)
class _Job:
    name: str
    schedule: int
    model: Model
    history: History
    horizon: int
    levels: Floats
    origins: Sequence[int]


def _run(job: _Job) -> Rolled | str:
    try:
        model, origins = job.model, job.origins
        return roll(
            model, job.history, job.horizon, job.levels, origins, refit_every=len(origins), fewest=FEWEST_VALUES
        )
    except Exception as error:
        return str(error) if isinstance(error, SitcastError) else f"{type(error).__name__}: {error}"


def contest(
    models: Mapping[str, Model],
    schedules: Sequence[Schedule],
    levels: Floats,
    *,
    refit_every: int = 1,
    progress: Callable[[int, int], None] = lambda done, total: None,
    map_jobs: JobMap = in_threads,
) -> dict[str, Outcome]:
    jobs = [
        _Job(name, number, model, history, schedule.horizon, levels, schedule.origins[first : first + refit_every])
        for name, model in models.items()
        for number, schedule in enumerate(schedules)
        for first in range(0, len(schedule.origins), refit_every)
        for history in map(schedule.history.of_rows, row_parts(model, len(schedule.history.values)))
    ]
    failures: dict[str, str] = {}
    pieces: dict[str, list[list[Rolled]]] = {name: [[] for _ in schedules] for name in models}
    for done, (job, result) in enumerate(zip(jobs, map_jobs(_run, jobs), strict=True), start=1):
        if isinstance(result, str):
            failures.setdefault(job.name, result)
        else:
            pieces[job.name][job.schedule].append(result)
        progress(done, len(jobs))
    rolled = {name: tuple(map(_joined, pieces[name])) for name in models if name not in failures}
    return {name: Outcome(type(models[name]).__name__, rolled.get(name, ()), failures.get(name)) for name in models}


def _joined(pieces: list[Rolled]) -> Rolled:
    blocks = [list(block) for _, block in groupby(pieces, key=lambda piece: piece.origins)]
    quantiles, points, actual = (
        np.concatenate([np.concatenate([getattr(piece, part) for piece in block], axis=1) for block in blocks])
        for part in ("quantiles", "points", "actual")
    )
    origins = tuple(origin for block in blocks for origin in block[0].origins)
    traces = tuple(trace for piece in pieces for trace in piece.traces)
    return Rolled(origins, pieces[0].levels, quantiles, points, actual, sum(piece.seconds for piece in pieces), traces)
