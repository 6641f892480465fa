"""The training loop: quantile loss on a stream of fresh examples."""

import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import count
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from sitcast.models.auto.network import KNOTS, MEDIAN, SAMPLES, forward, readout
from training.examples import Examples, examples

HEADS = ("trust", "median", "gaps", "borrow")
PEAK_WEIGHT = 0.7  # a target counts by this power of its expected size


@dataclass(frozen=True)
class Plan:
    seed: int = 0
    updates: int = 26_000
    batch: int = 4096
    fresh: float = 0.6  # groups of new examples for each update
    pool: int = 6_000_000  # examples kept to draw batches from
    rate: float = 0.002
    warm_up: int = 400  # updates over which the rate rises
    series_width: int = 288
    series_blocks: int = 3
    target_width: int = 128
    target_blocks: int = 2


def initial_weights(plan: Plan, first: Examples, guesses: int) -> dict[str, torch.Tensor]:
    wide, narrow = plan.series_width, plan.target_width
    # Outputs, inputs, and the size of the first weights.
    layers = {
        "series": (wide, first.series.shape[-1], 0.5),
        "target": (narrow, first.targets.shape[-1], 0.7),
        "gain": (narrow, wide, 0.2),
        "shift": (narrow, wide, 0.7),
        "trust": (guesses, narrow, 0),
        "median": (1, narrow, 0),
        "gaps": (len(KNOTS) - 1, narrow, 0),
        "borrow": (SAMPLES, narrow, 0),
    }
    for prefix, width, blocks in (("series", wide, plan.series_blocks), ("target", narrow, plan.target_blocks)):
        for block in range(blocks):
            layers |= {
                f"{prefix}_block{block}_in": (width, width, 1),
                f"{prefix}_block{block}_out": (width, width, 0.3),
            }
    weights = {}
    for name, (outputs, inputs, size) in layers.items():
        weights[name] = torch.randn(outputs, inputs) * size / inputs**0.5
        weights[f"{name}_bias"] = torch.full((outputs, 1), {"gain": 1.0, "gaps": -2.0, "borrow": -0.8}.get(name, 0.0))
    return weights


def stored_weights(path: Path) -> dict[str, torch.Tensor]:
    with np.load(path) as stored:
        return {name: torch.from_numpy(stored[name]).float() for name in stored.files}


def quantile_loss(
    quantiles: torch.Tensor, actual: torch.Tensor, zero: torch.Tensor, spread: torch.Tensor, knots: torch.Tensor
) -> torch.Tensor:
    """`quantiles` is shaped (knot, target, example). No weight depends on `actual`, so true quantiles score best."""
    # Forecasts are floored at zero, so going below it costs little.
    quantiles = zero + torch.nn.functional.leaky_relu(quantiles - zero, 0.1)
    error = actual - quantiles
    pinball = torch.maximum(knots * error, (knots - 1) * error)
    # A tenth off counts alike on a steady series and on a wild one, and far quantiles get their share.
    width = (quantiles[MEDIAN + 5] - quantiles[MEDIAN - 4]).mean(0).detach() + 0.4
    # Users count errors in the series' own unit, where a tenth off at the day's peak is more than at night.
    height = (PEAK_WEIGHT * spread * quantiles[MEDIAN + 3].detach()).softmax(0) * len(actual)
    return (pinball * height / (knots * (1 - knots)) ** 0.35 / width).mean()


def stream(seed: int, workers: int) -> Iterator[tuple[Examples, int]]:
    """The same groups in the same order, however many workers make them."""
    if not workers:
        yield from (examples((seed, group)) for group in count())
    with ProcessPoolExecutor(workers, get_context("spawn")) as executor:
        pending = deque(executor.submit(examples, (seed, group)) for group in range(4 * workers))
        for group in count(len(pending)):
            yield pending.popleft().result()
            pending.append(executor.submit(examples, (seed, group)))


class Pool:
    """The latest examples, on the training device."""

    def __init__(self, size: int, like: Examples, device: str) -> None:
        self.parts = [torch.empty((size, *part.shape[1:]), dtype=torch.float16, device=device) for part in like]
        self.size, self.added, self.device = size, 0, device

    def add(self, group: Examples) -> None:
        rows = (self.added + torch.arange(len(group.zero), device=self.device)) % self.size
        for stored, part in zip(self.parts, group, strict=True):
            stored[rows] = torch.from_numpy(part).to(self.device)
        self.added += len(rows)

    def draw(self, batch: int) -> list[torch.Tensor]:
        """With the example as the last axis, as the network has it."""
        rows = torch.randint(min(self.added, self.size), (batch,), device=self.device)
        return [part[rows].permute(*range(part.ndim)[::-1]).float().contiguous() for part in self.parts]


def train(plan: Plan, workers: int, device: str, start: Path | None = None) -> dict[str, NDArray[np.float16]]:
    torch.manual_seed(plan.seed)
    groups = stream(plan.seed, workers)
    first, guesses = next(groups)
    pool = Pool(plan.pool, first, device)
    weights = stored_weights(start) if start else initial_weights(plan, first, guesses)
    weights = {name: weight.to(device).requires_grad_() for name, weight in weights.items()}
    inner = [name for name in weights if not name.endswith("_bias") and name not in HEADS]
    optimisers = [
        torch.optim.Muon([weights[name] for name in inner], plan.rate, 0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW([weights[name] for name in weights if name not in inner], plan.rate / 2, weight_decay=0),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            one, lambda done: min((done + 1) / plan.warm_up, 1, 1.4 * (1 - done / plan.updates))
        )
        for one in optimisers
    ]
    to_quantiles = torch.from_numpy(readout(KNOTS)).to(device)
    knots = torch.tensor(KNOTS, dtype=torch.float32, device=device)[:, None, None]
    taken, running, began = 0, torch.zeros((), device=device), time.monotonic()
    for update in range(1, plan.updates + 1):
        while taken < (update + 100) * plan.fresh:  # a head start, so that the first batches are varied too
            pool.add(next(groups)[0])
            taken += 1
        series, targets, actual, zero, spread = pool.draw(plan.batch)
        with torch.autocast(torch.device(device).type, torch.bfloat16):
            output = forward(weights, series, targets, torch)
        quantiles = torch.tensordot(to_quantiles, output.float(), 1)
        loss = quantile_loss(quantiles, actual, zero, spread, knots)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 0.5)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        running += loss.detach()
        if update % 1000 == 0:
            seconds = time.monotonic() - began
            print(f"{update:6} updates, {pool.added:11,} examples, {seconds:4.0f} s: loss {running / 1000:.4f}")
            running.zero_()
    groups.close()
    trained = {name: weight.detach().cpu() for name, weight in weights.items()}
    if start:  # a short run's noise cancels in part when it is averaged with where it began
        trained = {name: (trained[name] + before) / 2 for name, before in stored_weights(start).items()}
    return {name: weight.numpy().astype(np.float16) for name, weight in trained.items()}
