"""Finds what is unread by comparing counts: the cluster's against ours, in ever thinner slices of time.

A place in a sort order would skip documents that are indexed late. A count notices them wherever they land.
"""

from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from typing import NamedTuple, Protocol

# Milliseconds. Each divides the one before, at most 144 times.
WIDTHS = (86_400_000, 600_000, 5_000, 50, 1)
FOREVER = 2**62
BATCH = 50_000  # documents
MOST_SLICES = 100  # in one request: clusters limit both clauses and buckets
MOST_COUNTED = 1_000_000  # documents in one request for thinner slices
REREAD = 20  # so few known documents cost less than asking for thinner slices

Span = tuple[int, int]  # milliseconds since 1970; the end is excluded


class Document(NamedTuple):
    time: int  # milliseconds since 1970
    key: int  # of its index and id, which an update keeps
    content: int  # of its id and text, which a copy into another index keeps
    text: str


class Slice(NamedTuple):
    start: int
    end: int
    theirs: int
    ours: int


class Counting(Protocol):
    def counts(self, spans: Sequence[Span], width: int) -> dict[int, int]:
        """Documents by the start of their slice."""


def unread(cluster: Counting, stored: Counting, spans: Sequence[Span], widths: Sequence[int]) -> Iterator[Slice]:
    """The slices to read, oldest first. Each is mostly new, or cannot be made thinner."""
    width, *thinner = widths
    theirs, ours = cluster.counts(spans, width), stored.counts(spans, width)
    slices = (Slice(start, start + width, theirs.get(start, 0), ours.get(start, 0)) for start in sorted(theirs | ours))
    ready: list[Slice] = []
    mixed: list[Slice] = []
    for each in slices:
        if each.theirs != each.ours:
            mostly_new = min(each.ours, each.theirs) <= max(each.theirs - each.ours, REREAD)
            (ready if not thinner or (mostly_new and max(each.theirs, each.ours) <= BATCH) else mixed).append(each)
    inner = (unread(cluster, stored, spans_of(group), thinner) for group in grouped(mixed, MOST_COUNTED))
    yield from merge(ready, (each for found in inner for each in found))


def grouped(slices: Iterable[Slice], documents: int) -> Iterator[list[Slice]]:
    group: list[Slice] = []
    size = 0
    for each in slices:
        weight = max(each.theirs, each.ours)
        if group and (len(group) == MOST_SLICES or size + weight > documents):
            yield group
            group, size = [], 0
        group.append(each)
        size += weight
    if group:
        yield group


def spans_of(slices: Sequence[Slice]) -> list[Span]:
    spans: list[Span] = []
    for start, end, *_ in slices:
        spans.append((spans.pop()[0] if spans and spans[-1][1] == start else start, end))
    return spans
