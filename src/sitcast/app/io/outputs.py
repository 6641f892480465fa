"""A guard for the files that commands write."""

import os
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from sitcast.core.errors import SitcastError

_OTHER_FORMATS = {".csv", ".docx", ".json", ".log", ".md", ".pdf", ".png", ".txt", ".xlsx"}


def check_output(output: str | PathLike[str] | None, taken: Iterable[str | PathLike[str] | None]) -> None:
    """Fails before the work is done, and before a slip of the hand replaces a file that is `taken`."""
    if output is None:
        return
    path = Path(output)
    if str(output) == "-" or path.is_dir() or not path.absolute().parent.is_dir():
        raise SitcastError("give a file in a folder that exists", output)
    if not os.access(path if path.exists() else path.absolute().parent, os.W_OK):
        raise SitcastError("it cannot be written (Permission denied)", output)
    for other in map(Path, filter(None, taken)):
        if _same(path, other):
            raise SitcastError("writing here would overwrite an input or another result; choose another file", output)


def _same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:  # not written yet
        return one.name == other.name and one.resolve() == other.resolve()


def check_page(output: Path) -> None:
    """Without a page's ending, the name may be a wish for another format, or a slip that would replace a log."""
    ending = output.suffix.lower()
    if ending not in (".html", ".htm") and output.is_file() and output.stat().st_size:
        raise SitcastError("writing here might overwrite an input; -o replaces only .html files", output)
    if ending in _OTHER_FORMATS:
        raise SitcastError("-o takes a name that ends in .html; --json prints the findings", output)
