"""A guard for the files that commands write."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from sitcast.core.errors import SitcastError


def check_output(output: str | PathLike[str] | None, taken: Iterable[str | PathLike[str]]) -> None:
    """Fails before the work is done, and before a slip of the hand replaces a file that is `taken`."""
    if output is None:
        return
    path = Path(output)
    if path.is_dir() or not path.absolute().parent.is_dir():
        raise SitcastError("give a file in a folder that exists", output)
    for other in map(Path, taken):
        if path.samefile(other) if path.exists() and other.exists() else path.resolve() == other.resolve():
            raise SitcastError("writing here would overwrite an input or another result; choose another file", output)
