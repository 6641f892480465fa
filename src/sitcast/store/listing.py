"""The files that sources name now, with those that rotation has just taken out of their sight."""

import json
import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from stat import S_ISREG

from sitcast.core.errors import SitcastError, cannot_open
from sitcast.core.reading import Source
from sitcast.readers import files
from sitcast.store.catalog import Catalog
from sitcast.store.fingerprint import Head

_ROTATED = re.compile(
    r"(.+?)(?:\.[0-9]+|[-._]20[0-9]{2}-?[0-9]{2}-?[0-9]{2}[-_.T:0-9]*|\.old)?" + f"{files.ARCHIVE_ENDING}?"
)
_STORE_FILE = re.compile(r"\w+\.(?:lock|sqlite(?:-\w+)?)|\w+-[0-9a-f]{32}\.parquet")


@dataclass(frozen=True)
class Entry:
    path: str
    source: Source
    stat: os.stat_result
    name: str  # in accounts
    siblings: tuple[os.stat_result, ...] | None = None  # rotated ones, where its source would not list them
    sibling_of: str | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.source.site, self.path

    @property
    def inode(self) -> tuple[int, int, str]:
        return self.stat.st_dev, self.stat.st_ino, self.source.site

    @property
    def is_pipe(self) -> bool:
        return self.path == files.STANDARD_INPUT or not S_ISREG(self.stat.st_mode)

    @property
    def shown(self) -> str:
        return "standard input" if self.path == files.STANDARD_INPUT else self.name

    @property
    def is_nameless(self) -> bool:
        """Whether it is a pipe's copy, or a file that has left and is only held open."""
        return self.path != self.name

    @cached_property
    def place(self) -> str:
        return self.name if self.is_nameless else str(Path(self.path).absolute())

    @property
    def age(self) -> float:
        """Seconds since it was written to."""
        return abs(time.time() - self.stat.st_mtime)


def list_files(sources: Sequence[Source], store: Path, problems: dict[str, str]) -> list[Entry]:
    """Each file once for each site."""
    found: dict[tuple[int, int, str], Entry] = {}
    unlisted: list[Entry] = []
    rotated = _Rotated()
    own = _own_files(store)
    for source in sources:
        is_folder = Path(source.path).expanduser().is_dir()
        try:
            paths = files.find(source.path)
        except SitcastError as error:
            problems[source.path] = str(error).removeprefix(f"{source.path}: ")
            paths = []
        for path in paths or [str(Path(source.path).expanduser())] * (not is_folder):
            siblings = [] if is_folder else rotated.of(path, source)
            unlisted += siblings
            try:
                stat = os.fstat(0) if path == files.STANDARD_INPUT else os.stat(path)  # noqa: PTH116
            except OSError as error:
                if paths:
                    problems[path] = cannot_open(error)
                continue
            entry = Entry(path, source, stat, path, None if is_folder else tuple(each.stat for each in siblings))
            # A file named by itself has its own settings, even if its folder is named too.
            if (entry.inode not in found or path == source.path) and not own(path):
                found[entry.inode] = entry
    for entry in unlisted:
        found.setdefault(entry.inode, entry)
    return list(found.values())


def _own_files(store: Path) -> Callable[[str], bool]:
    """A store may lie in a folder that it reads."""
    store, real = store.resolve(), cache(os.path.realpath)

    def is_own(path: str) -> bool:
        folder, name = os.path.split(path)
        return bool(_STORE_FILE.fullmatch(name)) and store in (Path(real(folder)), Path(real(folder)).parent)

    return is_own


class _Rotated:
    def __init__(self) -> None:
        self._folders: dict[str, dict[str, list[str]]] = {}

    def of(self, path: str, source: Source) -> list[Entry]:
        folder, name = os.path.split(path)
        if folder not in self._folders:
            self._folders[folder] = defaultdict(list)
            with suppress(OSError):
                for other in os.listdir(folder or "."):  # noqa: PTH208
                    if (match := _ROTATED.fullmatch(other)) and match[1] != other:
                        self._folders[folder][match[1]].append(other)
        siblings = []
        for other in sorted(self._folders[folder].get(name, ())):
            with suppress(OSError):
                sibling = Path(folder, other)
                siblings.append(Entry(str(sibling), source, sibling.stat(), str(sibling), sibling_of=path))
        return [entry for entry in siblings if not entry.is_pipe]


def _followed(site: str, path: str) -> str:
    return f"followed {json.dumps([site, str(Path(path).absolute())])}"


def note_followed(catalog: Catalog, entry: Entry, head: Head) -> None:
    """Remembers what stood under this name and beside it at first sight."""
    if entry.siblings is not None and catalog.fact(name := _followed(*entry.key)) is None:
        since = max(stat.st_mtime_ns for stat in (entry.stat, *entry.siblings))
        catalog.set_fact(name, json.dumps([since, *head]))


def came_by_rotation(catalog: Catalog, entry: Entry) -> bool:
    """Whether a sibling was written since its log was first read, and that log has been rotated since."""
    if not (entry.sibling_of and (fact := catalog.fact(_followed(entry.source.site, entry.sibling_of)))):
        return False
    since, length, checksum = json.loads(fact)
    if entry.stat.st_mtime_ns <= since:
        return False
    with suppress(OSError), files.open_file(entry.sibling_of) as opened:
        return not length or not Head(length, checksum).begins(opened.head)
    return True
