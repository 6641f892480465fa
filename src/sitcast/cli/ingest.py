"""`sitcast ingest`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from sitcast.cli.log_options import Json, log_command
from sitcast.cli.output import note, print_json
from sitcast.core import phrases


@log_command
def ingest(
    logs: dict[str, Any],
    store: Annotated[Path | None, Option(metavar="DIR", help="Where alerts are kept; made if need be.")] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler, to work on its workers.")] = None,
    as_json: Json = False,
) -> None:
    """Add what is new in the logs to a store.

    Example: sitcast ingest /var/log/suricata --store sitcast-store
    """
    from sitcast.app.ingest import ingest
    from sitcast.readers.accounts import skipped_notes

    logs |= {"store": store, "cluster": cluster}
    added = ingest(**logs)
    note(*skipped_notes(added["skipped"]))
    note(*(f"Not read: {name}: {reason}" for name, reason in added["problems"].items()))
    note(*(f"{name}: {text}" for name, text in added["notes"].items()))
    if as_json:
        print_json(added)
    elif added["changed_files"]:
        print("Added", *phrases.tally(added))
    else:
        print("Nothing new")
    if added["problems"]:
        raise Exit(2)
