"""The network, its hosts and their services, each with a sparse series."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitcast.core.history import Floats

Measure = Literal["risk", "alerts", "volume"]  # volume leaves out the muted alerts
Ids = NDArray[np.int64]
Node = tuple[str | None, str | None]  # host and service; neither for the network
NETWORK = 0
IS_SERIOUS = (pl.col("severity") >= "high") & (pl.col("weight") > 0)

_NODES = pl.Schema({"node": pl.Int32(), "host": pl.Categorical(), "service": pl.Categorical(), "parent": pl.Int32()})
_POINTS = pl.Schema(
    {
        "bucket": pl.Int32,
        "node": pl.Int32,
        "risk": pl.Float64,
        "alerts": pl.Int64,
        "volume": pl.Int64,
        "serious": pl.Boolean,
    }
)


def between(table: pl.DataFrame, start: int, end: int | None = None) -> pl.DataFrame:
    """The rows from bucket `start` up to `end`, of a table sorted by bucket."""
    column = table["bucket"]
    buckets = column.to_numpy() if column.n_chunks() == 1 else column  # a view, and far quicker to search
    first, last = bisect_left(buckets, start), table.height if end is None else bisect_left(buckets, end)
    return table.slice(first, max(last - first, 0))


def spliced(table: pl.DataFrame, start: int, rows: pl.DataFrame) -> pl.DataFrame:
    """The table with its rows from bucket `start` on replaced. The earlier ones are copied only now and then."""
    return pl.concat([between(table, 0, start), rows], rechunk=table.n_chunks() > 100)


def engine_for(table: pl.DataFrame) -> Literal["streaming", "in-memory"]:
    """Streaming spares memory on a large table, but takes a millisecond or two to start."""
    return "streaming" if table.height > 100_000 else "in-memory"


def within(**parts: str | None) -> pl.Expr:
    """Selects the cells or alerts of a host, service or signature. None stands for all."""
    return pl.all_horizontal(True, *(pl.col(column) == value for column, value in parts.items() if value is not None))


def node_name(host: str | None, service: str | None = None) -> str:
    return "/".join(filter(None, (host or "network", service)))


@dataclass(frozen=True)
class Tree:
    nodes: pl.DataFrame = field(default_factory=lambda: pl.DataFrame([(NETWORK, None, None, -1)], _NODES, orient="row"))
    points: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=_POINTS))  # sorted by bucket and node

    def revised(self, cells: pl.DataFrame, start: int) -> "Tree":
        """The tree with its buckets from `start` on replaced by the sums of `cells`."""
        sums = pl.col("risk", "alerts", "volume").sum(), pl.col("serious").any()
        volume = pl.when("muted").then(0).otherwise("count")
        counted = cells.lazy().with_columns(alerts="count", volume=volume, serious=IS_SERIOUS)
        services = counted.group_by("bucket", "host", "service").agg(sums).collect(engine=engine_for(cells))
        hosts = services.group_by("bucket", "host").agg(sums)
        network = hosts.group_by("bucket").agg(sums).with_columns(node=NETWORK)
        nodes = _with_new(self.nodes, hosts.select("host").unique().with_columns(parent=NETWORK))
        host_nodes = nodes.filter(pl.col("service").is_null()).select("host", "node")
        children = services.select("host", "service").unique().join(host_nodes.rename({"node": "parent"}), on="host")
        nodes = _with_new(nodes, children)
        levels = network, hosts.join(host_nodes, on="host"), services.join(nodes, on=["host", "service"])
        points = pl.concat([level.select(_POINTS.names()).cast(_POINTS) for level in levels])
        return Tree(nodes, spliced(self.points, start, points.sort("bucket", "node")))

    @cached_property
    def parents(self) -> Ids:
        return self.nodes["parent"].to_numpy()

    def lineage(self, services: Ids) -> Ids:
        """Three rows: the network, the services' hosts, and the services."""
        return np.array([np.full_like(services, NETWORK), self.parents[services], services])

    @cached_property
    def _keys(self) -> list[Node]:
        return self.nodes.select("host", "service").rows()

    @cached_property
    def _numbers(self) -> dict[Node, int]:
        return {key: number for number, key in enumerate(self._keys)}

    def __contains__(self, key: Node) -> bool:
        return key in self._numbers

    def numbers(self, keys: Iterable[Node]) -> Ids:
        """A node that new settings have renamed away stands for the network."""
        return np.array([self._numbers.get(key, NETWORK) for key in keys], dtype=np.int64)

    def keys(self, nodes: Ids) -> list[Node]:
        return [self._keys[node] for node in nodes.tolist()]

    def names(self, nodes: Ids) -> list[str]:
        return [node_name(*key) for key in self.keys(nodes)]

    def dense(self, nodes: Ids, measure: Measure, start: int, end: int) -> Floats:
        """Shaped (node, bucket), with zero wherever there was no alert."""
        return np.asarray(self.stacked(nodes, [measure], start, end)[0])

    def stacked(self, nodes: Ids, measures: Sequence[Measure], start: int, end: int) -> Floats:
        """`dense` for several measures at once."""
        points = between(self.points, start, end)
        row_of = np.full(self.nodes.height, -1, np.int32)
        row_of[nodes] = np.arange(len(nodes))
        rows = row_of.take(points["node"].to_numpy())
        wanted = np.flatnonzero(rows >= 0)
        at = rows[wanted].astype(np.int64) * (end - start) + points["bucket"].to_numpy()[wanted] - start
        values = np.zeros((len(measures), len(nodes), end - start))
        for each, measure in zip(values, measures, strict=True):
            each.ravel()[at] = points[measure].to_numpy()[wanted]
        return values


def _with_new(nodes: pl.DataFrame, seen: pl.DataFrame) -> pl.DataFrame:
    """Nodes keep their numbers; new ones are numbered in the order of their names."""
    seen = pl.concat([nodes.clear().drop("node"), seen], how="diagonal_relaxed")
    new = seen.join(nodes, on=["host", "service"], how="anti", nulls_equal=True)
    new = new.sort(pl.col("host", "service").cast(pl.String)).with_row_index("node", nodes.height)
    return pl.concat([nodes, new.cast(_NODES)], rechunk=True) if new.height else nodes
