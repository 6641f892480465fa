"""Copies a store whole and consistent, while other processes go on writing to it."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from sitcast.core.errors import SitcastError
from sitcast.store import disk
from sitcast.store.alerts import segments
from sitcast.store.alerts.catalog import CATALOG, Catalog, explained
from sitcast.store.alerts.segments import SegmentList

_PATIENCE = 120  # seconds


def back_up(store: Path, copy: Path) -> None:
    """The copy is a store itself. It takes its name only once it is complete."""
    Catalog(store).close()
    if copy.exists() and not (copy.is_dir() and not any(copy.iterdir())):
        raise SitcastError("it exists already; name a new folder for the backup", copy)
    if store.resolve() in copy.resolve().parents:
        raise SitcastError("it lies inside the store; name a folder outside it", copy)
    disk.make_folder(copy.parent)
    unfinished = Path(tempfile.mkdtemp(prefix=f".{copy.name}-", dir=copy.parent))
    try:
        with explained(copy):
            _copy_parts(store, unfinished)
        unfinished.rename(copy)
        disk.sync_folder(copy.parent)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


def _copy_parts(store: Path, copy: Path) -> None:
    """The order matters. The service's state may lag behind the alerts, and catches up. The record of a search
    cluster's documents may be ahead of them, and is wound back. Neither could mend the opposite."""
    databases = [path for path in sorted(store.glob("*.sqlite")) if path.name != CATALOG]
    for path in [*databases, store / CATALOG, *sorted(store.glob("opensearch/*.sqlite"))]:
        _copy_database(path, copy / path.relative_to(store))
    disk.make_folder(copy / segments.FOLDER)
    with closing(Catalog(copy)) as catalog:
        for (name,) in catalog.run("SELECT name FROM segments WHERE data IS NULL"):
            if not (path := store / segments.FOLDER / name).exists():
                raise segments.unusable(path, "missing")
            disk.write_durably(copy / segments.FOLDER / name, path.read_bytes())
        listed = SegmentList(catalog)
        try:
            listed.refresh()
            for segment in listed.all():
                segment.verify()
        except SitcastError as error:
            raise SitcastError(str(error).replace(str(copy.absolute()), str(store))) from None
    for path in store.iterdir():
        if path.is_file() and ".sqlite" not in path.name and path.suffix != ".lock":  # such as the service's token
            disk.write_durably(copy / path.name, path.read_bytes())


def _copy_database(path: Path, copy: Path) -> None:
    disk.make_folder(copy.parent)
    disk.write_durably(copy, b"")
    with closing(sqlite3.connect(path, _PATIENCE)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)
