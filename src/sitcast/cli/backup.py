"""`sitcast backup`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def backup(
    copy: Annotated[Path, Argument(metavar="FOLDER", help="Where to put the copy; it must not exist yet.")],
    store: Annotated[Path, Option(metavar="DIR", help="The store to copy.")],
) -> None:
    """Copy a store whole, also while the service runs. The copy is a store itself.

    Example: sitcast backup --store sitcast-store backups/monday
    """
    from sitcast.app.backup import backup

    backup(copy, store=store)
    print(f"Copied {store} to {copy}. To restore, give the copy as --store, or move it into the store's place.")
