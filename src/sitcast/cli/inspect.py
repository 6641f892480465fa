"""`sitcast inspect`."""

from itertools import islice
from typing import Any

from sitcast.cli.log_options import Json, log_command
from sitcast.cli.output import note, print_json, print_table
from sitcast.core import phrases

SHOWN = 10


@log_command
def inspect(logs: dict[str, Any], as_json: Json = False) -> None:
    """Account for every record: alert, ignored or rejected.

    Example: sitcast inspect /var/log/suricata
    """
    from sitcast.app.inspect import inspect

    found = inspect(**logs)
    note(*found["notes"])
    if as_json:
        print_json(found)
        return
    print(*phrases.tally(found), sep="\n")
    if found["alerts"]:
        print(f"From {found['first']} to {found['last']}")
        print("Severity:", ", ".join(f"{count:,} {level}" for level, count in found["severity"].items()))
    extras = {"muted": "Muted", "unassigned": "With neither end at home"}
    for key, label in extras.items():
        if found[key]:
            print(f"{label}: {found[key]:,}")
    counts = "records", "alert_records", "ignored", "rejected"
    files = [
        [file["file"], ", ".join(file["formats"]) or "skipped", *(f"{file[key]:,}" for key in counts)]
        for file in sorted(found["files"], key=lambda file: not file["formats"])
    ]
    _section(["File", "Format", "Records", "Alert records", "Ignored", "Rejected"], files, len(files), 2, 3 * SHOWN)
    hosts = [[host, f"{count:,}"] for host, count in islice(found["hosts"].items(), SHOWN)]
    _section(["Host", "Alerts"], hosts, len(found["hosts"]), 1, SHOWN)
    rejects = [[f"{reject['file']}, line {reject['line']}", reject["reason"]] for reject in found["rejects"]]
    _section(["Rejected", "Reason"], rejects, found["rejected"], 2, SHOWN)


def _section(header: list[str], rows: list[list[str]], total: int, text_columns: int, most: int) -> None:
    if rows:
        print()
        print_table(header, rows[:most], numbers=header[text_columns:])
        if more := total - len(rows[:most]):
            print(f"and {more:,} more")
