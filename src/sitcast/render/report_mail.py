"""The weekly mail's subject, text, HTML and attachment."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from sitcast.core.phrases import when
from sitcast.core.text import printable
from sitcast.render.answers import Answer
from sitcast.render.page import environment
from sitcast.render.report import render_report
from sitcast.render.summary import lead_in, summary_of, title_for

Defang = Callable[[str], str]  # keeps mail programs from making links of log text


def report_mail(found: dict[str, Any], link: str | None, defang: Defang) -> dict[str, Any]:
    summary = summary_of(found)
    tables = [summary.figures]
    for heading, leaders in (("Leading hosts", summary.hosts), ("Leading attackers", summary.attackers)):
        rows = [
            [f"{each.name}{f' ({each.remark})' * bool(each.remark)}", each.cause, f"{each.alerts:,}"]
            for each in leaders
        ]
        tables += [[[heading, "Mainly", "Alerts"], *rows]] * bool(rows)
    lead = [summary.period, *filter(None, [summary.warning])]
    parts = _parts(summary.title, lead, summary.answers, tables, link, defang)
    return parts | {"page": render_report(found, charts=False)}


def unseen_mail(site: str, since: datetime, end: str | None, reasons: Sequence[str], defang: Defang) -> dict[str, Any]:
    """For a site with no record in the period, where no mail at all would pass for a quiet week."""
    last = f"The last was on {when(datetime.fromisoformat(end))}." if end else "None has ever arrived."
    details = [f"sitcast has no log record from {when(since)} on. {last}", *reasons]
    answer = Answer("Has anyone got in?", "Cannot tell: no data", "high", details)
    return _parts(title_for(site), [], [answer], [], None, defang) | {"page": None}


def _parts(
    title: str, lead: list[str], answers: list[Answer], tables: list[list[list[str]]], link: str | None, defang: Defang
) -> dict[str, Any]:
    def safe(text: str) -> str:
        return defang(printable(text))

    values = {"title": title, "lead": lead, "answers": answers, "tables": tables, "link": link, "plain": safe}
    blocks = [[title, *lead], *([f"{lead_in(each)} {each.headline}", *each.details] for each in answers)]
    blocks += [[" | ".join(row) for row in table] for table in tables]
    paragraphs = ["\n  ".join(map(safe, block)) for block in blocks]
    return {
        "subject": f"{title}. {answers[0].question} {answers[0].headline}",
        "text": "\n\n".join([*paragraphs, *filter(None, [link])]),
        "html": environment().get_template("report_mail.html").render(values),
    }
