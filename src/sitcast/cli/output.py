"""Results go to standard output and notes to standard error. Log text stays text in both."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from shutil import get_terminal_size
from textwrap import fill
from typing import IO, Any

from sitcast.core.text import printable


def note(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


@contextmanager
def destination(output: Path | None) -> Iterator[IO[bytes]]:
    """The file of `-o`, or else standard output."""
    if output is None:
        yield sys.stdout.buffer
        return
    with output.open("wb") as file:
        yield file
    note(f"Wrote {output}.")


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2, allow_nan=False, default=lambda moment: moment.isoformat()))


def print_paragraph(text: str, indent: str = "") -> None:
    width = min(get_terminal_size().columns, 100) if sys.stdout.isatty() else 100
    print(fill(printable(text), width, initial_indent=indent, subsequent_indent=indent))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, numbers: Sequence[str] = ()) -> None:
    """An aligned table. The columns named in `numbers` are set flush right."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = [Column(Text(name), justify="right" if name in numbers else "left", overflow="fold") for name in header]
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 240)
    with console.capture() as drawn:
        console.print(table)
    print(*(line.rstrip() for line in drawn.get().splitlines()), sep="\n")
