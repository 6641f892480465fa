"""The files that sources name now, with those that rotation has just taken out of their sight."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from stat import S_ISDIR, S_ISREG

from sitcast.core.errors import SitcastError, cannot_open
from sitcast.core.reading import Source
from sitcast.readers import files
from sitcast.readers.rotation import ARCHIVES, Rotation, rotation

_STORE_FILE = re.compile(r"\w+\.(?:lock|sqlite(?:-\w+)?)|\w+-[0-9a-f]{32}\.parquet|token")
RotatedNames = Mapping[tuple[str, str], Sequence[str]]  # a site and a log's absolute path -> each `rotated_name` seen


@dataclass(frozen=True)
class Entry:
    path: str
    source: Source
    stat: os.stat_result
    name: str  # in accounts
    siblings: tuple[os.stat_result, ...] | None = None  # its rotated files, where its source would not list them
    sibling_of: str | None = None  # for such a rotated file, the path of its log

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
    def is_nameless(self) -> bool:
        """Whether it is a pipe's copy, or a file that has left and is only held open."""
        return self.path != self.name

    @cached_property
    def place(self) -> str:
        return self.name if self.is_nameless else str(Path(self.path).absolute())

    @cached_property
    def rotation(self) -> Rotation:
        """With its log's absolute path. A file that was moved away is older than the one that has its name now."""
        own = rotation(str(Path(self.name).absolute()))
        if self.sibling_of or self.is_nameless:
            log = rotation(str(Path(self.sibling_of or self.name).absolute())).log
            return Rotation(log, own.number, own.date or ("" if own.is_rotated else "~"))
        return own

    @property
    def age(self) -> float:
        """Seconds since it was written to."""
        return abs(time.time() - self.stat.st_mtime)


def list_files(sources: Sequence[Source], store: Path, learnt: RotatedNames, problems: dict[str, str]) -> list[Entry]:
    """Each file once for each site. What cannot be reached goes into `problems`."""
    found: dict[tuple[int, int, str], Entry] = {}
    unlisted: list[Entry] = []
    folders, is_own = _Folders(), _own_files(store)
    for source in sources:
        is_folder = Path(source.path).expanduser().is_dir()
        try:
            paths = files.find(source.path)
        except SitcastError as error:
            problems[source.path] = str(error).removeprefix(f"{source.path}: ")
            paths = []
        for path in paths or [str(Path(source.path).expanduser())] * (not is_folder):
            names = learnt.get((source.site, str(Path(path).absolute())), ()) if learnt else ()
            rotated = [*(() if is_folder else folders.rotated_beside(path)), *folders.rotated_as(path, names)]
            siblings = list(_siblings(rotated, path, source))
            unlisted += siblings
            try:
                stat = os.fstat(0) if path == files.STANDARD_INPUT else os.stat(path)  # noqa: PTH116
                if S_ISDIR(stat.st_mode):
                    os.listdir(path)  # noqa: PTH208  (it is listed only if this fails)
            except OSError as error:
                if paths:
                    problems[path] = cannot_open(error)
                continue
            entry = Entry(path, source, stat, path, None if is_folder else tuple(each.stat for each in siblings))
            # A file named by itself has its own settings, even if its folder is named too.
            if (entry.inode not in found or path == source.path) and not is_own(path):
                found[entry.inode] = entry
    named = {inode[:2] for inode in found}
    for entry in unlisted:
        # eve-2.json is no rotated file of eve.json if a source names it, for whichever site.
        if entry.inode[:2] not in named or Path(entry.path).name.startswith(Path(entry.sibling_of or "").name):
            found.setdefault(entry.inode, entry)
    return list(found.values())


def _siblings(paths: Sequence[str], log: str, source: Source) -> Iterator[Entry]:
    for path in dict.fromkeys(paths):
        with suppress(OSError):
            if not (entry := Entry(path, source, Path(path).stat(), path, sibling_of=log)).is_pipe:
                yield entry


def _own_files(store: Path) -> Callable[[str], bool]:
    """A store may lie in a folder that it reads."""
    store, real = store.resolve(), cache(os.path.realpath)

    def is_own(path: str) -> bool:
        folder, name = os.path.split(path)
        return bool(_STORE_FILE.fullmatch(name)) and store in (Path(real(folder)), Path(real(folder)).parent)

    return is_own


def rotated_name(log: str, path: str) -> str | None:
    """What all of a log's files have in common that are rotated as this one is, such as /var/log/old/eve.#.json."""
    folder, name = os.path.split(path)
    stem = Path(log).stem
    if not name.startswith(stem):
        return None
    rest = next((name.removesuffix(ending) for ending in ARCHIVES if name.endswith(ending)), name).removeprefix(stem)
    return str(Path(folder, stem + re.sub("[0-9]+", "#", rest)))


class _Folders:
    """Lists each folder once."""

    def __init__(self) -> None:
        self._names = cache(names_in)
        self._by_log = cache(self._group_by_log)

    def _group_by_log(self, folder: str) -> dict[str, list[str]]:
        logs = defaultdict(list)
        for name in self._names(folder):
            logs[rotation(name).log].append(name)
        return logs

    def rotated_beside(self, log: str) -> list[str]:
        """Only names that begin with the log's: eve-2.json may as well be another sensor's."""
        folder, own = os.path.split(log)
        names = self._by_log(folder).get(own, ())
        return [str(Path(folder, name)) for name in names if name != own and name.startswith(own)]

    def rotated_as(self, log: str, learnt: Sequence[str]) -> list[str]:
        folders = {str(Path(name).parent) for name in learnt}
        paths = (str(Path(folder, name)) for folder in sorted(folders) for name in self._names(folder))
        return [path for path in paths if rotated_name(log, path) in learnt]


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder or "."))  # noqa: PTH208
    except OSError:
        return []
