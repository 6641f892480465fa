"""`sitcast report` and `sitcast demo`."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Exit, Option

from sitcast.cli.log_options import Every, Json, Model, Pages, Until, log_command
from sitcast.cli.output import note, print_json, print_table
from sitcast.cli.replay import print_warnings
from sitcast.core import phrases
from sitcast.core.text import printable

Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the page here.")]
Level = Literal["normal", "elevated", "high", "severe"]


@log_command
def report(
    logs: dict[str, Any],
    output: Output = None,
    as_json: Json = False,
    fail_on: Annotated[
        Level | None,
        Option(case_sensitive=False, help="Exit with 1 if the network or an open warning is at this level."),
    ] = None,
    model: Model = None,
    pages_per_week: Pages = None,
    every: Every = None,
    until: Until = None,
) -> None:
    """Assess, forecast and warn: a summary, and one offline page.

    Example: sitcast report /var/log/suricata -o report.html
    """
    from sitcast.app.report import reaches, report

    found = report(output=output, every=every, model=model, pages_per_week=pages_per_week, until=until, **logs)
    _show(found, output, as_json)
    if fail_on and reaches(found, fail_on):
        raise Exit(1)


def demo(
    folder: Annotated[Path, Option(metavar="DIR", help="Where the log and the report go.")] = Path("sitcast-demo"),
    output: Output = None,
    as_json: Json = False,
    days: Annotated[int, Option(help="The length of the log.")] = 42,
    hosts: Annotated[int, Option(help="The size of the site.")] = 40,
    rate: Annotated[float, Option(help="Multiplies the everyday alerts.")] = 1.0,
    seed: int = 0,
) -> None:
    """Simulate a site's Suricata log, then report on it.

    Example: sitcast demo
    """
    from sitcast.app.demo import demo

    output = output or folder / "report.html"
    note(f"Simulating {days} days at a site of {hosts} hosts into {folder / 'eve.json'}.")
    _show(demo(folder, output, days=days, hosts=hosts, rate=rate, seed=seed), output, as_json)


def _show(found: dict[str, Any], output: Path | None, as_json: bool) -> None:
    note(*found["notes"])
    if as_json:
        print_json(found)
    else:
        _print_summary(found)
    note(f"Wrote {output}." if output else "Add -o report.html for the page with charts.")


def _print_summary(found: dict[str, Any]) -> None:
    from textwrap import fill

    from sitcast.render.answers import answers, track_record_in_words

    start, end = (phrases.when(datetime.fromisoformat(found[key])) for key in ("start", "end"))
    print(f"{'Simulated data, ' * found['simulated']}{start} to {end} ({found['zone']})\n")
    for answer in answers(found):
        print(f"{answer.question} {answer.headline.upper()}")
        print(fill(printable(" ".join(answer.details)), 100, initial_indent="  ", subsequent_indent="  "))
    print()
    print_warnings([warning for warning in found["warnings"] if warning["resolved"] is None])
    recent = f"last {phrases.lasting(timedelta(seconds=found['recent']['seconds']))}"
    tables = {
        f"Hosts, {recent}": found["recent"]["hosts"],
        f"Signatures, {recent}": found["recent"]["signatures"],
        "Hosts, whole period": found["hosts"],
    }
    for title, drivers in tables.items():
        if rows := drivers["rows"][:5]:
            cells = (
                [row[drivers["by"]], f"{row['alerts']:,}", phrases.number(row["risk"]), phrases.percent(row["share"])]
                for row in rows
            )
            print_table([title, "Alerts", "Risk", "Share"], cells, numbers=["Alerts", "Risk", "Share"])
            print()
    print(fill(track_record_in_words(found["track_record"]), 100))
