"""`sitcast attackers`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from sitcast.cli.log_options import Json, Until, log_command
from sitcast.cli.output import destination, note, print_json
from sitcast.core import phrases
from sitcast.core.errors import SitcastError


@log_command
def attackers(
    logs: dict[str, Any],
    size: Annotated[int, Option(metavar="N", help="The most sources to list.")] = 100,
    horizon: Annotated[str, Option(metavar="SPAN", help="How far to look ahead, from 1h to 7d.")] = "24h",
    layout: Annotated[
        Literal["csv", "text", "nft"],
        Option("--format", case_sensitive=False, help="text: one entry a line. nft: nftables sets with time-outs."),
    ] = "csv",
    everyone: Annotated[
        bool, Option("--everyone", help="Every outside source as CSV, also those that are never listed, and why.")
    ] = False,
    until: Until = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the list here.")] = None,
    as_json: Json = False,
) -> None:
    """List the outside sources that will be back, best first. It blocks nothing.

    Example: sitcast attackers /var/log/auth.log* --size 50 --format nft -o attackers.nft
    """
    from sitcast.app.attackers import checked_horizon, findings, forecast_from, summary
    from sitcast.app.io.logs import open_logs
    from sitcast.render import block_lists
    from sitcast.render.csv import write_csv

    if everyone and (as_json or layout != "csv"):
        raise SitcastError("--everyone holds sources that are not safe to block, so it is written only as CSV")
    if as_json and (output or layout != "csv"):
        raise SitcastError("--json prints to standard output; leave out --format and -o")
    span = checked_horizon(horizon, size)
    forecast, notes = forecast_from(open_logs(output=output, **logs), span, until)
    age = datetime.now(UTC) - forecast.origin
    if until is None and age > span:
        notes.append(phrases.old_logs(age))
    note(*notes)
    if as_json:
        print_json(findings(forecast, size) | {"notes": notes})
        return

    with destination(output) as file:
        if layout == "csv":
            write_csv(forecast.everyone() if everyone else forecast.listed(size), file)
        else:
            entries = forecast.entries(size)
            text = block_lists.as_text(entries) if layout == "text" else block_lists.as_nftables(entries, span)
            file.write(text.encode())
        file.flush()
    if not everyone:
        found = summary(forecast, size)
        note(block_lists.list_in_words(found))
        if found["sources"]:
            note(block_lists.record_in_words(found["record"]))
