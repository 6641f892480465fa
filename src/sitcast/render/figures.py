"""The charts of a site's risk."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sitcast.core.history import Floats
from sitcast.core.phrases import number
from sitcast.render.charts import Figure, Trace, band, figure, label, line, numbers
from sitcast.risk.levels import FLOORS, LEVELS

OPENING_POINTS = 14 * 24
_TIME_AXIS: dict[str, Any] = {
    "type": "date",
    "hoverformat": "%a %-d %b %Y, %H:%M",
    "tickangle": 0,
    "ticklabelstandoff": 4,
    "tickformatstops": [
        {"dtickrange": [None, 43_200_000], "value": "%a %H:%M"},
        {"dtickrange": [43_200_001, 1_209_600_000], "value": "%a %-d %b"},
        {"dtickrange": [1_209_600_001, None], "value": "%b %Y"},
    ],
}
_LEAST_RED = FLOORS[2]  # so that a quiet site's busiest hour does not look like an attack
_HEAT = [[step / 4, f"--heat-{step}"] for step in range(5)]


def history_figure(
    history: dict[str, Any],
    measure: str,
    outlook: dict[str, Any] | None = None,
    levels: dict[str, float] | None = None,
    warnings: Sequence[dict[str, Any]] = (),
    height: int = 340,
    *,
    chosen: Sequence[str] = (),
    opening: int | None = None,
) -> Figure:
    """On a square-root scale, which keeps zero and lets the ordinary show beside a burst.

    `chosen` is a stretch to mark. With `opening`, the chart opens on that many of its last points, and on no more
    of a long forecast than leaves room for a short history.
    """
    times, past = _clock(history["times"]), history[measure]
    traces = _band(times, past["low"], past["high"], "Expected (80%)", "--expected")
    observed = _observed(times, past["observed"], measure.capitalize(), unfinished=history["unfinished"])
    tops, ahead = [*past["observed"], *past["high"], 1], []
    shapes = _spans(history["gaps"], "No sensor", "--gap")
    if outlook:
        ahead, fan = _clock(outlook["times"]), outlook[measure]
        bands = [
            *_band(ahead, fan["q0.05"], fan["q0.95"], "Forecast (90%)", "--fan-outer"),
            *_band(ahead, fan["q0.25"], fan["q0.75"], "Forecast (50%)", "--fan-inner"),
        ]
        traces += [each | {"showlegend": False, "legendgroup": "forecast"} for each in bands]
        traces.append(_line(ahead, fan["q0.5"], "Forecast", "--accent") | {"legendgroup": "forecast"})
        tops += fan["q0.95"]
    traces += observed
    top = float(np.nanmax(np.array(tops, dtype=float)))
    shown = [times[0], [*times, *ahead[: opening and max(len(times), 24)]][-1]]
    for event in history["events"]:
        start, end = _clock([event["start"], event["end"]])
        if start < shown[1] and end > shown[0]:
            tag = {"text": label(event["name"]), "textposition": "top left", "font": {"size": 11, "color": "--muted"}}
            shapes.append(_spans([(start, end)], "Known event", "--event")[0] | {"label": tag, "showlegend": False})
    if chosen:
        (span,) = _spans([chosen], "Chosen time", "--chosen")
        shapes += [span | {"showlegend": False}, span | {"showlegend": False, "y0": 0.99, "fillcolor": "--accent"}]
    annotations = []
    drawn = -np.inf
    for name, value in list((levels or {}).items())[1:]:
        if value <= 1.1 * top:
            y, colour = value**0.5, f"--{name}"
            shapes.append(_rule(colour, xref="paper", x0=0, x1=1, y0=y, y1=y))
            drawn = max(y, drawn + 13 / height * 1.4 * top**0.5)  # labels keep clear of each other
            place = {"xref": "paper", "x": 1, "xanchor": "left", "y": drawn, "showarrow": False}
            annotations.append(place | {"text": name, "font": {"color": colour, "size": 11}})
    if warnings := [each for each in warnings if shown[0] <= each["opened"][:16] <= shown[1]]:
        marks = _line(_clock([each["opened"] for each in warnings]), [1.1 * top] * len(warnings), "Warning", "--high")
        traces.append(marks | _marks(warnings, "triangle-down"))
    if shown[0] == shown[1]:  # Plotly would show a millisecond
        shown = [str(np.datetime64(shown[0]) + np.timedelta64(hours, "h")) for hours in (-3, 3)]
    xaxis = _TIME_AXIS | {"range": shown}
    if opening and len(times) > opening:
        xaxis |= {"range": [times[-opening], shown[1]], "rangeselector": _RANGES | {"y": -28 / (height - 78)}}
    margin = {"l": 48, "r": 56 if annotations else 12, "t": 26, "b": 52 if "rangeselector" in xaxis else 22}
    layout = {"shapes": shapes, "annotations": annotations, "margin": margin}
    return figure(traces, height=height, xaxis=xaxis, yaxis=_root_axis(top), **layout)


def mute_figure(days: Sequence[dict[str, Any]]) -> Figure:
    """Each day's risk, as what a mute would leave and what it would take."""
    kept = [day["risk_with_mute"] for day in days]
    parts = ("Would stay", kept, "--faint"), ("Would go", np.subtract([day["risk"] for day in days], kept), "--accent")
    bars = {"type": "bar", "x": [day["date"] for day in days], "hovertemplate": "%{y:,.0f}"}
    traces = [bars | {"name": name, "y": numbers(y), "marker": {"color": colour}} for name, y, colour in parts]
    xaxis, yaxis = _TIME_AXIS | {"hoverformat": "%a %-d %b %Y"}, {"tickformat": ",", "fixedrange": True}
    return figure(traces, height=230, xaxis=xaxis, yaxis=yaxis, barmode="stack")


def warnings_figure(warnings: Sequence[dict[str, Any]], now: str) -> Figure:
    """Each warning from its opening to its end, in the lane of its level."""
    lanes = [name for name in LEVELS if name in {each["level"] for each in warnings}]
    traces: list[Trace] = []
    for lane, name in enumerate(lanes):
        own = [each for each in warnings if each["level"] == name]
        x = [time for each in own for time in (*_clock([each["opened"], each["resolved"] or now]), None)]
        traces.append(line(x, [lane, lane, np.nan] * len(own), name, f"--{name}", width=6) | {"hoverinfo": "skip"})
        marks = line(_clock([each["opened"] for each in own]), [lane] * len(own), name, f"--{name}")
        traces.append(marks | _marks(own, "circle") | {"hovertemplate": "%{text}<br>%{x}<extra></extra>"})
    yaxis = {"tickvals": list(range(len(lanes))), "ticktext": [f"{name} " for name in lanes], "fixedrange": True}
    yaxis |= {"range": [-0.6, len(lanes) - 0.4]}
    layout = {"showlegend": False, "hovermode": "closest"}
    xaxis = _TIME_AXIS | {"autorangeoptions": {"include": now[:16]}}
    return figure(traces, height=40 + 28 * len(lanes), xaxis=xaxis, yaxis=yaxis, **layout)


def heat_map_figure(heat: dict[str, Any]) -> Figure:
    risk = np.array(heat["risk"], dtype=float)
    top = float(np.nanmax(risk, initial=_LEAST_RED))
    ticks = _ticks(top)
    rows = list(range(len(heat["hosts"])))
    trace = {
        "type": "heatmap",
        "x": _clock(heat["times"]),
        "y": rows,
        "z": numbers(_root(risk).round(1)),
        "text": [list(map(number, row)) for row in heat["risk"]],
        "hovertemplate": "%{y}<br>%{x}<br>Risk %{text}<extra></extra>",
        "hoverongaps": False,
        "zmin": 0,
        "zmax": float(_root(np.array(top))),
        "ygap": 2,
        "colorscale": _HEAT,
        "colorbar": {
            "thickness": 10,
            "outlinewidth": 0,
            "tickvals": _root(ticks).tolist(),
            "ticktext": list(map(number, ticks)),
        },
    }
    names = [label(host if len(host) <= 32 else f"{host[:31]}…") for host in heat["hosts"]]
    yaxis = {"autorange": "reversed", "tickvals": rows, "ticktext": names, "showgrid": False, "fixedrange": True}
    yaxis |= {"ticks": "", "ticklabelstandoff": 6}
    height = max(140, 60 + 19 * len(rows))
    return figure([trace], height=height, xaxis=_TIME_AXIS | {"ticks": ""}, yaxis=yaxis, hovermode="closest")


_RANGES = {
    "buttons": [
        *({"count": days, "step": "day", "stepmode": "backward", "label": f"{days} days"} for days in (3, 14)),
        {"step": "all", "label": "All"},
    ],
    "x": 1,
    "xanchor": "right",
    "yanchor": "top",
    "bgcolor": "--grid",
    "activecolor": "--line",
}


def _clock(times: Sequence[str]) -> list[str]:
    """Plotly knows no zones, so it is given the site's clock time."""
    return [time[:16] for time in times]


def _root(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64) ** 0.5


def _root_axis(top: float) -> dict[str, Any]:
    ticks = _ticks(top)
    labels = {"tickvals": _root(ticks).tolist(), "ticktext": list(map(number, ticks)), "ticklabelstandoff": 4}
    return labels | {"range": [0, 1.1 * top**0.5], "fixedrange": True}


def _rule(colour: str, **place: Any) -> dict[str, Any]:
    return {"type": "line", "line": {"color": colour, "width": 1, "dash": "dot"}, "layer": "below", **place}


def _marks(warnings: Sequence[dict[str, Any]], symbol: str) -> Trace:
    """A mark leads to its warning's `link`, if that has one."""
    return {
        "mode": "markers",
        "text": [label(each["title"]) for each in warnings],
        "customdata": [each.get("link") for each in warnings],
        "marker": {"symbol": symbol, "size": 11, "color": [f"--{each['level']}" for each in warnings]},
        "cliponaxis": False,
    }


def _ticks(top: float) -> list[float]:
    """Round values that lie about evenly on a square-root scale."""
    ticks, room = [0.0], 0.17 * top**0.5
    for value in (digit * 10.0**power for power in range(len(f"{top:.0f}") + 1) for digit in (1, 2, 5)):
        if value <= 1.15 * top and value**0.5 - ticks[-1] ** 0.5 >= room:
            ticks.append(value)
    return ticks


def _line(times: Sequence[str], values: Sequence[float | None], name: str, colour: str) -> Trace:
    return line(times, _root(values), name, colour) | {"text": list(map(number, values)), "hovertemplate": "%{text}"}  # type: ignore[arg-type]


def _observed(times: Sequence[str], values: Sequence[float | None], name: str, *, unfinished: bool) -> list[Trace]:
    """An unfinished bucket stands apart from the line, where it would look like a fall."""
    whole = len(times) - unfinished
    past = _line(times[:whole], values[:whole], name, "--ink") | {"legendrank": 1, "legendgroup": name}
    ring = {"mode": "markers", "marker": {"size": 7, "color": "--card", "line": {"color": "--ink", "width": 1.6}}}
    running = _line(times[whole:], values[whole:], f"{name} so far", "--ink") | ring
    running |= {"showlegend": False, "legendgroup": name, "cliponaxis": False}
    return [past | ({"mode": "lines+markers", "cliponaxis": False} if whole < 30 else {}), *[running] * unfinished]


def _band(times: Sequence[str], low: Sequence[Any], high: Sequence[Any], name: str, colour: str) -> list[Trace]:
    if all(value is None for value in high):
        return []
    floor, ceiling = band(times, _root(low), _root(high), name, colour)
    text = [f"{number(start)} to {number(end)}" for start, end in zip(low, high, strict=True)]
    return [floor, ceiling | {"text": text, "hovertemplate": "%{text}"}]


def _spans(spans: Sequence[Sequence[str]], name: str, colour: str) -> list[dict[str, Any]]:
    style = {
        "type": "rect",
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "fillcolor": colour,
        "line": {"width": 0},
        "layer": "below",
    }
    return [
        style | {"x0": start, "x1": end, "name": name, "legendgroup": name, "showlegend": not index}
        for index, (start, end) in enumerate(map(_clock, spans))
    ]
