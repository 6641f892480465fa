"""Copies a store."""

from os import PathLike
from pathlib import Path

from sitcast.store.backup import back_up


def backup(copy: str | PathLike[str], *, store: str | PathLike[str]) -> None:
    """Copies the folder `store` whole into the new folder `copy`, also while the service runs."""
    back_up(Path(store).expanduser(), Path(copy).expanduser())
