"""Finds the owners of keys at a cost that follows the keys asked for, and in bounded memory."""

import tempfile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

KEYS_AT_ONCE = 1 << 20  # longer runs lie in unnamed temporary files


class _Run(NamedTuple):
    keys: NDArray[np.uint64]  # sorted
    owners: NDArray[np.uint32]


class KeyIndex:
    """Sorted runs, each more than twice as long as the next."""

    def __init__(self) -> None:
        self._runs: list[_Run] = []

    def add(self, keys: NDArray[np.uint64], owner: int) -> None:
        keys = _distinct(keys)
        runs = [*self._runs, _Run(keys, np.full(len(keys), owner, np.uint32))]
        while len(runs) > 1 and len(runs[-2].keys) <= 2 * len(runs[-1].keys):
            runs[-2:] = [_merged(*runs[-2:])]
        self._runs = runs

    def owners(self, keys: NDArray[np.uint64]) -> set[int]:
        keys, found = _distinct(keys), set()
        for run in (run for run in self._runs if len(run.keys)):
            places = run.keys.searchsorted(keys)
            wanted = keys
            while len(places):  # a key stands once for each of its owners
                hit = (places < len(run.keys)) & (run.keys.take(places, mode="clip") == wanted)
                found.update(np.unique(run.owners[places[hit]]).tolist())
                places, wanted = places[hit] + 1, wanted[hit]
        return found


def _distinct(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Sorted. Many times quicker than `np.unique`, which hashes."""
    keys = np.sort(keys)
    return np.delete(keys, np.flatnonzero(keys[1:] == keys[:-1]))


def _merged(long: _Run, short: _Run) -> _Run:
    if len(long.keys) + len(short.keys) <= KEYS_AT_ONCE:
        return _sorted([long, short])
    pivots = long.keys[KEYS_AT_ONCE::KEYS_AT_ONCE]
    cuts = [run.keys.searchsorted(pivots) for run in (long, short)]
    pieces = (
        map(_Run, np.split(run.keys, at), np.split(run.owners, at)) for run, at in zip((long, short), cuts, strict=True)
    )
    with tempfile.TemporaryFile() as keys, tempfile.TemporaryFile() as owners:
        for pair in zip(*pieces, strict=True):
            piece = _sorted(list(pair))
            keys.write(piece.keys.data)
            owners.write(piece.owners.data)
        return _Run(np.memmap(keys, np.uint64, "r"), np.memmap(owners, np.uint32, "r"))


def _sorted(runs: list[_Run]) -> _Run:
    keys, owners = (np.concatenate(column) for column in zip(*runs, strict=True))
    order = keys.argsort(kind="stable")  # which merges sorted stretches in one pass
    return _Run(keys[order], owners[order])
