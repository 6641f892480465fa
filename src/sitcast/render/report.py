"""The report as one offline page."""

from typing import Any

from sitcast.render.answers import answers, break_in_answer, track_record_in_words, warnings_in_words
from sitcast.render.figures import OPENING_POINTS, heat_map_figure, history_figure
from sitcast.render.page import render_page


def render_report(found: dict[str, Any]) -> str:
    history, outlook, heat = found["history"], found["outlook"], found["heat_map"]
    return render_page(
        "report.html",
        found=found,
        break_in=break_in_answer(found["break_ins"]),
        answers=answers(found),
        warnings_summary=warnings_in_words(found),
        track_record=track_record_in_words(found["track_record"]),
        risk_figure=history_figure(
            history, "risk", outlook, found["now"]["levels"], found["warnings"], opening=OPENING_POINTS
        ),
        alerts_figure=history_figure(history, "alerts", outlook, height=250, opening=OPENING_POINTS),
        heat_map_figure=heat_map_figure(heat) if heat["hosts"] and len(heat["times"]) > 1 else None,
    )
