"""The report as one offline HTML file."""

from typing import Any

from sitcast.render.answers import Answer, answers, track_record_in_words, warnings_in_words
from sitcast.render.figures import OPENING_POINTS, heat_map_figure, history_figure
from sitcast.render.page import render_page
from sitcast.render.summary import action_in_words, summary_of


def render_report(found: dict[str, Any], *, charts: bool = True) -> str:
    """Without its charts the page is small and has no script, so it passes mail filters."""
    return render_page(
        "report.html",
        scripted=charts,
        found=found,
        summary=summary_of(found),
        answers=present_answers(found),
        actions=[action_in_words(row) for row in found["response"]["actions"]] if found["response"] else [],
        warnings_summary=warnings_in_words(found),
        track_record=track_record_in_words(found["track_record"]),
        figures=_figures(found) if charts else None,
    )


def present_answers(found: dict[str, Any]) -> list[Answer]:
    """The engineer's answers, with trust judged on the report's period."""
    period = found["period"]
    within = {key: (period["whole"] | period)[key] for key in ("alerts", "watched", "outages", "missing_alerts")}
    return answers(found | {"data": found["data"] | within}, found["break_ins"]["intrusions"])


def _figures(found: dict[str, Any]) -> dict[str, Any]:
    history, outlook, heat = found["history"], found["outlook"], found["heat_map"]
    levels, warnings = found["now"]["levels"], found["warnings"]
    return {
        "risk": history_figure(history, "risk", outlook, levels, warnings, opening=OPENING_POINTS),
        "alerts": history_figure(history, "alerts", outlook, height=250, opening=OPENING_POINTS),
        "heat_map": heat_map_figure(heat) if heat["hosts"] and len(heat["times"]) > 1 else None,
    }
