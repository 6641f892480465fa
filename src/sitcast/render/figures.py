"""The charts of a site's risk."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sitcast.core.history import Floats
from sitcast.core.phrases import number
from sitcast.render.charts import Figure, Trace, band, figure, label, line, numbers

OPENING_POINTS = 14 * 24
_HEAT = [[step / 4, f"--heat-{step}"] for step in range(5)]


def history_figure(
    history: dict[str, Any],
    measure: str,
    outlook: dict[str, Any] | None = None,
    levels: dict[str, float] | None = None,
    warnings: Sequence[dict[str, Any]] = (),
    height: int = 340,
) -> Figure:
    """On a square-root scale, which keeps zero and lets the ordinary show beside a burst."""
    times, past = _clock(history["times"]), history[measure]
    traces = [
        *_band(times, past["low"], past["high"], "Expected a day ahead (80%)", "--expected"),
        _line(times, past["observed"], measure.capitalize(), "--ink"),
    ]
    if len(times) < 30:
        traces[-1]["mode"] = "lines+markers"
    tops, ahead = [*past["observed"], 1], []
    if outlook:
        ahead, fan = _clock(outlook["times"]), outlook[measure]
        traces += _band(ahead, fan["q0.05"], fan["q0.95"], "Forecast (90%)", "--fan-outer")
        traces += _band(ahead, fan["q0.25"], fan["q0.75"], "Forecast (50%)", "--fan-inner")
        traces.append(_line(ahead, fan["q0.5"], "Forecast median", "--accent"))
        tops += fan["q0.95"]
    top = float(np.nanmax(np.array(tops, dtype=float)))
    shapes = _spans(history["gaps"], "No sensor", "--gap")
    shapes += _spans([(event["start"], event["end"]) for event in history["events"]], "Known event", "--event")
    annotations = []
    drawn = -np.inf
    for name, value in list((levels or {}).items())[1:]:
        if value <= 1.1 * top:
            y, colour = value**0.5, f"--{name}"
            stroke = {"color": colour, "width": 1, "dash": "dot"}
            shapes.append({"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y, "line": stroke})
            drawn = max(y, drawn + 13 / height * 1.3 * top**0.5)  # labels keep clear of each other
            place = {"xref": "paper", "x": 1, "xanchor": "left", "y": drawn, "showarrow": False}
            annotations.append(place | {"text": name, "font": {"color": colour, "size": 11}})
    if warnings:
        marks = _line(_clock([each["opened"] for each in warnings]), [1.1 * top] * len(warnings), "Warning", "--high")
        text = [label(each["title"]) for each in warnings]
        traces.append(marks | {"mode": "markers", "text": text, "marker": {"symbol": "triangle-down", "size": 9}})
    xaxis: dict[str, Any] = {"type": "date", "hoverformat": "%a %e %b %Y, %H:%M"}
    if len(times) > OPENING_POINTS:
        xaxis |= {"range": [times[-OPENING_POINTS], [*times, *ahead][-1]], "rangeselector": _RANGES}
    ticks = _ticks(top)
    yaxis = {"tickvals": _root(ticks).tolist(), "ticktext": list(map(number, ticks)), "fixedrange": True}
    yaxis |= {"range": [0, 1.1 * top**0.5]}
    return figure(
        traces, height=height, xaxis=xaxis, yaxis=yaxis, shapes=shapes, annotations=annotations, margin={"r": 56}
    )


def heat_map_figure(heat: dict[str, Any]) -> Figure:
    risk = np.array(heat["risk"], dtype=float)
    ticks = _ticks(max(float(np.nanmax(risk, initial=0)), 1))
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
    xaxis = {"type": "date", "hoverformat": "%a %e %b %Y, %H:%M"}
    return figure([trace], height=max(140, 60 + 19 * len(rows)), xaxis=xaxis, yaxis=yaxis, hovermode="closest")


_RANGES = {
    "buttons": [
        *({"count": days, "step": "day", "stepmode": "backward", "label": f"{days} days"} for days in (3, 14)),
        {"step": "all", "label": "All"},
    ],
    "x": 1,
    "xanchor": "right",
    "y": -0.12,
    "yanchor": "top",
    "bgcolor": "--grid",
    "activecolor": "--line",
}


def _clock(times: Sequence[str]) -> list[str]:
    """Plotly knows no zones, so it is given the site's clock time."""
    return [time[:16] for time in times]


def _root(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64) ** 0.5


def _ticks(top: float) -> list[float]:
    """Round values that lie about evenly on a square-root scale."""
    return sorted({round(float(f"{top * (step / 4) ** 2:.1g}")) for step in range(5)})


def _line(times: Sequence[str], values: Sequence[float | None], name: str, colour: str) -> Trace:
    return line(times, _root(values), name, colour) | {"text": list(map(number, values)), "hovertemplate": "%{text}"}  # type: ignore[arg-type]


def _band(times: Sequence[str], low: Sequence[float], high: Sequence[float], name: str, colour: str) -> list[Trace]:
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
