"""Plotly figures as plain data. A colour written "--name" follows the page's theme."""

from collections.abc import Iterable, Sequence
from html import escape
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Figure = dict[str, Any]
Trace = dict[str, Any]
SERIES_COLOURS = tuple(f"--series-{number}" for number in range(1, 9))


def label(text: object) -> str:
    """Plotly reads tags in its labels, so outside text goes through here."""
    return escape(str(text), quote=False)


def numbers(values: ArrayLike) -> list[Any]:
    """For JSON: five digits, and null for NaN."""
    array = np.asarray(values, dtype=float)
    if array.ndim > 1:
        return [numbers(row) for row in array]
    return [float(f"{value:.5g}") if isfinite(value) else None for value in array.tolist()]


def line(x: Sequence[Any], y: ArrayLike, name: str, colour: str, *, dash: str = "solid", width: float = 1.6) -> Trace:
    style = {"color": colour, "width": width, "dash": dash}
    return {"type": "scatter", "mode": "lines", "x": list(x), "y": numbers(y), "name": label(name), "line": style}


def band(x: Sequence[Any], low: ArrayLike, high: ArrayLike, name: str, colour: str) -> list[Trace]:
    floor = line(x, low, f"{name}, from", colour, width=0) | {"showlegend": False, "hoverinfo": "skip"}
    return [floor, line(x, high, name, colour, width=0) | {"fill": "tonexty", "fillcolor": colour}]


def figure(traces: Iterable[Trace], *, height: int = 320, **layout: Any) -> Figure:
    """`layout` takes Plotly's layout keys, over the theme in charts.js."""
    return {"data": list(traces), "layout": {"height": height, **layout}}
