"""`sitcast replay`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from sitcast.cli.log_options import Every, Json, Model, Pages, Until, log_command
from sitcast.cli.output import note, print_json, print_table
from sitcast.cli.stories import print_stories
from sitcast.core import phrases
from sitcast.core.text import printable


@log_command
def replay(
    logs: dict[str, Any],
    pages_per_week: Pages = None,
    model: Model = None,
    refit: Annotated[str | None, Option(metavar="SPAN", help="How often the model is refitted. Default: 1w.")] = None,
    compare: Annotated[Path | None, Option(metavar="FILE", help="A second config, to see what it changes.")] = None,
    block_list: Annotated[Path | None, Option(metavar="FILE", help="Write the warnings' outside sources here.")] = None,
    warnings: Annotated[
        list[str] | None, Option("--warning", metavar="ID", help="Limit the block list to this one; repeatable.")
    ] = None,
    every: Every = None,
    until: Until = None,
    as_json: Json = False,
) -> None:
    """List the warnings that history would have raised.

    Example: sitcast replay eve.json --pages-per-week 3 --compare with-mute.toml
    """
    from sitcast.app.replay import replay

    logs |= {"every": every, "model": model, "refit": refit, "pages_per_week": pages_per_week, "until": until}
    found = replay(**logs, compare=compare, block_list=block_list, warnings=warnings or ())
    note(*found["notes"])
    if block_list:
        note(f"Wrote {phrases.count(len(found['block_list']), 'source')} to {block_list}.")
    if as_json:
        print_json(found)
    elif compare:
        _print_comparison(found, found["compare"])
    else:
        _print_replay(found)


def print_warnings(warnings: list[dict[str, Any]]) -> None:
    def row(warning: dict[str, Any]) -> list[str]:
        opened, resolved = (warning[key] and datetime.fromisoformat(warning[key]) for key in ("opened", "resolved"))
        lasted = phrases.lasting(resolved - opened) if resolved else "open"
        site = "" if warning["site"] == "default" else f"{warning['site']}: "
        cause = f": {warning['signatures'][0]['signature']}" if warning["signatures"] and not warning["story"] else ""
        paged, text = "yes" if warning["paged"] else "no", site + warning["title"] + cause
        return [warning["id"], f"{opened:%Y-%m-%d %H:%M}", lasted, warning["level"], paged, text]

    if warnings:
        print_table(["Id", "Opened", "Lasted", "Level", "Paged", "Warning"], map(row, warnings))
        print()


def _print_replay(found: dict[str, Any]) -> None:
    print_stories(found["warnings"])
    print_warnings(found["warnings"])
    pages = phrases.count(found["pages"], "page")
    listed = len(found["warnings"]) - found["pages"]
    more = f" Listed without a page: {phrases.count(listed, 'warning')}." if listed else ""
    print(f"{pages}: {found['pages_per_week']:g} a week, on a budget of {found['budget']:g}.{more}")
    if crossings := found["crossings"]:
        times = phrases.count(len(crossings), "time")
        print(f"\nThe network rose to {found['level']} {times}; {found['missed']} had no warning.")
        rows = [[row["time"][:16].replace("T", " "), phrases.number(row["risk"]), _lead(row)] for row in crossings]
        print_table(["Bucket", "Risk", "Warning"], rows, numbers=["Risk"])
    if noisy := found["noisy_rules"]:
        print("\nCandidates for a mute:")
        header = ["Rule", "Signature", "Of alerts", "Of risk", "Warnings"]
        shares = ([phrases.percent(rule[key]) for key in ("share_of_alerts", "share")] for rule in noisy)
        rows = [
            [rule["rule"] or "", rule["signature"], *share, rule["warnings"]]
            for rule, share in zip(noisy, shares, strict=True)
        ]
        print_table(header, rows, numbers=header[2:])
        print("\nTo mute the first, save these lines. --compare FILE tries them; --config FILE applies them.")
        print(*map(printable, noisy[0]["mute"].split("\n")), sep="\n")


def _lead(crossing: dict[str, Any]) -> str:
    if crossing["warning"] is None:
        return "missed"
    return f"{crossing['lead_hours']:.1f} h ahead" if crossing["lead_hours"] else "within the bucket"


def _print_comparison(first: dict[str, Any], second: dict[str, Any]) -> None:
    labels = {"pages": "Pages", "pages_per_week": "Pages a week", "risk": "Total risk", "alerts": "Alerts"}
    labels |= {"muted": "Muted alerts", "missed": "Missed level crossings"}
    rows = [[label, *(phrases.number(each[key]) for each in (first, second))] for key, label in labels.items()]
    print_table(["", "Current", "Compared"], rows, numbers=["Current", "Compared"])
    for heading, key, replayed in (("No longer raised:", "removed", first), ("Newly raised:", "added", second)):
        if second[key]:
            print(f"\n{heading}")
            print_warnings([warning for warning in replayed["warnings"] if warning["id"] in second[key]])
    if second["added"] and second["muted"] > first["muted"]:
        print("The page budget stays the same, so less noise leaves room for other warnings.")
