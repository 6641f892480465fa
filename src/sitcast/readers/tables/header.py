"""Finds a CSV's separator and header among titles, export details and rows of units."""

import csv
import re
from collections import Counter
from collections.abc import Set
from dataclasses import dataclass
from itertools import islice

from sitcast.readers.tables.names import key
from sitcast.readers.tables.spellings import looks_like_date
from sitcast.readers.tables.table import MAX_COLUMNS, NotATable

SEPARATORS = "\t;|,"  # a tie goes to the earlier, since commas also occur within numbers and dates
MAX_TITLE_ROWS = 40
_NUMBER = re.compile(r"[-+]?\d[\d.,/ ]*")


@dataclass(frozen=True)
class Header:
    separator: str
    cells: list[str]  # empty ones if the table has no header
    lines: int  # before the first row of data
    rank: tuple[int, bool, float]


def find_header(lines: list[str], known: Set[str]) -> Header:
    if lines[0].endswith(",Event ID,Task Category"):  # Windows' Event Viewer leaves its last column unnamed
        lines = [lines[0] + ",Message", *lines[1:]]
    stated = re.fullmatch(r'"?sep=([\t -~])"?\W*', lines[0], re.IGNORECASE)
    candidates = stated[1] if stated else [mark for mark in SEPARATORS if any(mark in line for line in lines)] or ","
    header = max((_header(lines, separator, known) for separator in candidates), key=lambda header: header.rank)
    if len(header.cells) > MAX_COLUMNS:
        raise NotATable(f"it has over {MAX_COLUMNS:,} columns, which is the limit")
    return header


def _header(lines: list[str], separator: str, known: Set[str]) -> Header:
    rows = _rows(lines, separator)
    if not rows:
        raise NotATable("it has no rows")
    filled = {end: [cell for cell in row if cell] for end, row in rows.items()}
    width, agreeing = max(Counter(map(len, rows.values())).items(), key=lambda item: item[::-1])
    usual = max(Counter(map(len, filled.values())).items(), key=lambda item: item[::-1])[0]
    dated = {end: sum(map(looks_like_date, cells[:12])) for end, cells in filled.items()}
    ranks = {}
    for end, cells in islice(filled.items(), MAX_TITLE_ROWS):
        hits = len({key(cell[:80]) for cell in cells} & known)
        numbers = any(_NUMBER.fullmatch(cell) for cell in cells)
        dates_across = dated[end] >= max(3, len(cells[:12]) - 2) and sum(map(bool, dated.values())) < 4
        above = sum(bool(dates) for other, dates in dated.items() if other < end)
        below = sum(bool(dates) for other, dates in dated.items() if other > end)
        if dates_across or (not dated[end] and (below > above or (hits > numbers and (hits > 1 or not above)))):
            complete = len(rows[end]) >= usual
            if hits > 1 or (complete and (hits or below or dates_across)):
                # "Total,12" under a table names one column, so numbers count against a row.
                ranks[end] = (hits + 3 * dates_across - (numbers and not dates_across), complete, len(cells))
    regular = (width > 1, agreeing / len(rows))
    if not ranks:
        first = next((end for end in rows if len(rows[end]) >= width), min(rows))
        return Header(separator, [""] * width, first - 1, (0, *regular))
    best = max(ranks, key=lambda end: ranks[end])
    return Header(separator, rows[best], best, (max(ranks[best][0], 0), *regular))


def _rows(lines: list[str], separator: str) -> dict[int, list[str]]:
    """The rows that are not empty, by the line on which each ends."""
    rows = {}
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=separator != " ")
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]) and not cells[0].startswith("```"):
                rows[reader.line_num] = cells
    except csv.Error:
        pass  # a huge cell; the rows above it must do
    return rows
