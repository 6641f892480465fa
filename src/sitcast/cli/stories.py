"""An intrusion's story in the terminal."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from sitcast.cli.output import print_paragraph, print_table
from sitcast.core.phrases import count

MOST_STORIES, MOST_TOUCHED = 5, 5


def print_stories(warnings: Iterable[dict[str, Any]]) -> None:
    """Of the intrusions among the warnings, open ones first."""
    intrusions = [each for each in warnings if each["kind"] == "intrusion"]
    intrusions.sort(key=lambda each: (bool(each["resolved"]), each["opened"]))
    for warning in intrusions[:MOST_STORIES]:
        print_paragraph(f"{warning['title']} ({warning['level']}, {warning['id']})")
        print_paragraph(f"Why: {warning['reason']}", "  ")
        print_table(["When", "Stage", "What", "Peer", "Count", "Signature"], _rows(warning["story"]), numbers=["Count"])
        if touched := warning["touched"]:
            names = [f"{row['host']} by {row['by']}" for row in touched[:MOST_TOUCHED]]
            print_paragraph(f"Touched since: {', '.join(names)}{', and others' * (len(touched) > len(names))}.", "  ")
        for measure in warning["measures"]:
            print_paragraph(f"- {measure}", "  ")
        print()
    if len(intrusions) > MOST_STORIES:
        print(f"--json tells the {count(len(intrusions) - MOST_STORIES, 'other intrusion')}.\n")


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
