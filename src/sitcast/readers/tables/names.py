"""Finds columns by their usual names, however those are spelled."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from sitcast.core.errors import SitcastError
from sitcast.readers.tables.words import english

Aliases = Mapping[str, Sequence[str]]  # field -> keys of its usual names, the best first

_WRAPPER = re.compile(r"^(?:result|_source|fields)\.|\.keyword$|\s*[(\[].*[)\]]$| per .*$|: (?:a|de)scending$", re.I)


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """`Dest IP`, `dest_ip`, `result.dest_ip` and `DestIP (v4)` have one key."""
    return english(_WRAPPER.sub("", name.strip()) or name).replace(" ", "")


def keys(names: str) -> tuple[str, ...]:
    return tuple(map(key, names.split()))


def known_keys(aliases: Aliases, chosen: Mapping[str, str]) -> set[str]:
    return {alias for usual in aliases.values() for alias in usual} | set(map(key, chosen.values()))


def named(names: Iterable[str], usual: Sequence[str]) -> list[str]:
    """The columns that have a usual name, the best first."""
    return sorted((name for name in names if key(name) in usual), key=lambda name: usual.index(key(name)))


def worded(names: Iterable[str], pattern: str) -> list[str]:
    """The columns in whose English words, brackets included, the pattern is found."""
    return [name for name in names if re.search(pattern, english(name))]


def chosen_column(names: Sequence[str], typed: str, file: str) -> str:
    """The column that the user means."""
    for name in [typed] if typed in names else named(names, [key(typed)]):
        return name
    raise SitcastError(f"there is no column {typed!r}; the columns are {listed(names)}", file)


def listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:12]) + (", ..." if len(names) > 12 else "")
