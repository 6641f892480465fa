"""`sitcast report` and `sitcast demo`."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Exit, Option

from sitcast.cli.log_options import Every, Json, Model, Pages, Until, log_command
from sitcast.cli.output import note, print_json, print_table
from sitcast.cli.replay import print_warnings
from sitcast.core import phrases
from sitcast.core.errors import SitcastError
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
    serve: Annotated[
        bool, Option("--serve", help="Show the site live on the dashboard, in place of a report.")
    ] = False,
    port: Annotated[int | None, Option(metavar="N", help="With --serve. 0 takes any free one. Default: 8470.")] = None,
) -> None:
    """Simulate a site's Suricata log, then report on it or serve it live.

    Example: sitcast demo --serve
    """
    from sitcast.app.demo import demo

    if serve:
        if output or as_json:
            raise SitcastError("--serve writes no report; the dashboard's Export menu has one")
        note(f"Simulating {days} days at a site of {hosts} hosts, up to now.")
        _serve_demo(port, days, hosts, rate, seed)
        return
    output = output or folder / "report.html"
    note(f"Simulating {days} days at a site of {hosts} hosts into {folder / 'eve.json'}.")
    _show(demo(folder, output, days=days, hosts=hosts, rate=rate, seed=seed), output, as_json)


def _serve_demo(port: int | None, days: int, hosts: int, rate: float, seed: int) -> None:
    from sitcast.app.demo import live_site
    from sitcast.web import serve

    with live_site(days, hosts, rate, seed) as config:
        hints = "A second attack begins within a minute.", f"To try a mute, add its lines to {config}."
        store = config.with_name("store")
        serve(config=config, store=store, port=port, ready=lambda url: note(f"Open {url}. Stop with Ctrl-C.", *hints))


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
