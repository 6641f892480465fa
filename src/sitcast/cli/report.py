"""`sitcast report`."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Exit, Option

from sitcast.cli.log_options import Every, Json, Model, Page, Pages, Until, log_command
from sitcast.cli.output import note, print_json, print_paragraph, print_table
from sitcast.cli.replay import print_warnings
from sitcast.cli.stories import print_stories
from sitcast.core import phrases

Level = Literal["normal", "elevated", "high", "severe"]
SHOWN = 5


@log_command
def report(
    logs: dict[str, Any],
    output: Page = None,
    as_json: Json = False,
    fail_on: Annotated[
        Level | None,
        Option(case_sensitive=False, help="Exit with 1 if the network or an open warning is at this level or above."),
    ] = None,
    model: Model = None,
    pages_per_week: Pages = None,
    every: Every = None,
    since: Annotated[
        str | None, Option(metavar="TIME", help="Tell of the period from this time, or of a length such as 7d.")
    ] = None,
    until: Until = None,
) -> None:
    """Say who got in, how bad it is and what comes next.

    Example: sitcast report /var/log/suricata --since 7d -o report.html
    """
    from sitcast.app.report import reaches, report

    found = report(
        output=output, every=every, model=model, pages_per_week=pages_per_week, since=since, until=until, **logs
    )
    if days := found["period"]["days_old"]:
        note(phrases.old_logs(timedelta(days=days)))
    show_findings(found, output, as_json)
    if fail_on and reaches(found, fail_on):
        raise Exit(1)


def show_findings(found: dict[str, Any], output: Path | None, as_json: bool) -> None:
    note(*found["notes"])
    if as_json:
        print_json(found)
    else:
        _print_summary(found)
    note(f"Wrote {output}." if output else "Add -o report.html for the report with charts.")


def _print_summary(found: dict[str, Any]) -> None:
    from sitcast.app.views.period import is_dismissed
    from sitcast.render.answers import warnings_in_words

    _print_answers(found)
    print_stories(each for each in found["warnings"] if not is_dismissed(each))
    print_warnings([each for each in found["warnings"] if each["resolved"] is None and not each["story"]])
    recent = found["recent"]
    period = phrases.last(recent["seconds"])
    _print_drivers(f"Hosts, {period}", recent["hosts"])
    _print_drivers(f"Signatures, {period}", recent["signatures"])
    if found["hosts"]["alerts"] > recent["hosts"]["alerts"]:
        _print_drivers("Hosts, whole period", found["hosts"])
    _print_attackers(found["attackers"])
    print_paragraph(warnings_in_words(found) + " `sitcast replay` lists the warnings." * bool(found["warnings"]))
    if found["noisy_rules"] and not found["warming_up"]:
        rule = found["noisy_rules"][0]
        share = phrases.percent(rule["share_of_alerts"])
        print_paragraph(f"'{rule['signature']}' makes {share} of the alerts; `sitcast replay` shows how to mute it.")


def _print_answers(found: dict[str, Any]) -> None:
    """The engineer's answers, and those of the manager's that add something to them."""
    from sitcast.render.report import present_answers
    from sitcast.render.summary import lead_in, summary_of
    from sitcast.render.track_record import belief

    summary = summary_of(found)
    now, unusual, ahead, trust = present_answers(found)
    ahead = replace(ahead, details=[*ahead.details, belief(found["track_record"]).evidence])
    is_compared = found["period"]["previous"] is not None
    response = [summary.response] * (found["response"] is not None)
    print(f"{'Simulated data, ' * found['simulated']}{summary.period}\n")
    for answer in [summary.break_in, trust, now, unusual, ahead, *response, *[summary.change] * is_compared]:
        print_paragraph(f"{lead_in(answer)} {_loud(answer.headline)}")
        is_list = answer in (summary.break_in, summary.response)
        for paragraph in answer.details if is_list else [" ".join(answer.details)] * bool(answer.details):
            print_paragraph(paragraph, indent="  ")
    print()
    if is_compared:
        print_table(summary.figures[0], summary.figures[1:], numbers=summary.figures[0][1:])
        print()


def _loud(headline: str) -> str:
    """A host's name after the colon keeps its letter case."""
    verdict, colon, host = headline.partition(":")
    return verdict.upper() + colon + host


def _print_drivers(title: str, drivers: dict[str, Any]) -> None:
    by, numbers = drivers["by"], ["Alerts", "Risk", "Share"]
    rows = [
        [row[by], f"{row['alerts']:,}", phrases.number(row["risk"]), phrases.percent(row["share"])]
        + [row["signature"]] * (by == "host")
        for row in drivers["rows"][:SHOWN]
    ]
    if rows:
        print_table([title, *numbers] + ["Leading signature"] * (by == "host"), rows, numbers=numbers)
        print()


def _print_attackers(attackers: list[dict[str, Any]]) -> None:
    rows = [
        [row["source"], f"{row['alerts']:,}", phrases.percent(row["share"]), row["where"], row["signature"]]
        for row in attackers[:SHOWN]
    ]
    if rows:
        header = ["Leading attackers", "Alerts", "Share", "Where", "Leading signature"]
        print_table(header, rows, numbers=["Alerts", "Share"])
        print("`sitcast attackers` says who will be back.\n")
