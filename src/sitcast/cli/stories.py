"""An intrusion's story in the terminal."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from sitcast.cli.output import print_paragraph, print_table
from sitcast.core.phrases import count

MOST_STORIES, MOST_TOUCHED = 5, 5


def print_stories(warnings: Iterable[dict[str, Any]]) -> None:
    """Of the intrusions among the warnings, open ones first."""
    from sitcast.app.views.break_ins import by_urgency

    intrusions = sorted((each for each in warnings if each["kind"] == "intrusion"), key=by_urgency)
    for warning in intrusions[:MOST_STORIES]:
        print_paragraph(f"{warning['title']} ({warning['level']}, {warning['id']})")
        print_paragraph(f"Why: {warning['reason']}", "  ")
        print_table(["When", "Stage", "What", "Peer", "Count", "Signature"], _rows(warning["story"]), numbers=["Count"])
        if warning["touched"]:
            hosts, visitors = (_listed(row[key] for row in warning["touched"]) for key in ("host", "by"))
            print_paragraph(f"Touched since: {hosts}; by {visitors}.", "  ")
        for measure in warning["measures"]:
            print_paragraph(f"- {measure}", "  ")
        print()
    if len(intrusions) > MOST_STORIES:
        print(f"--json tells the {count(len(intrusions) - MOST_STORIES, 'other intrusion')}.\n")


def _listed(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:MOST_TOUCHED]) + " and others" * (len(distinct) > MOST_TOUCHED)


def _rows(story: list[dict[str, Any]]) -> list[list[str]]:
    """The first step of each kind stands for the others."""
    firsts: dict[str, dict[str, Any]] = {}
    for step in story:
        first = firsts.setdefault(step["what"], step | {"count": 0})
        first["count"] += step["count"]
    return [
        [
            f"{datetime.fromisoformat(step['time']):%m-%d %H:%M}",
            step["stage"] or "",
            step["what"] + (f" ({step['user']})" if step["user"] else ""),
            (step["peer"] or "") + (f" and {step['peer_count'] - 1:,} more" if step["peer_count"] > 1 else ""),
            f"{step['count']:,}",
            step["signature"],
        ]
        for step in firsts.values()
    ]
