"""Reads many small JSON logs as one block, since a block's fixed cost outweighs a small file's lines."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl

from sitcast.core.reading import FileAccount, Source
from sitcast.readers import blocks, files, streams
from sitcast.readers.one_file import FileReading
from sitcast.readers.spool import Spool

MOST_FILES, FEWEST_FILES = 64, 4
LARGEST_FILE = 1 << 19  # bytes, unpacked
LONGEST_SPAN = timedelta(days=30)  # within which no time can be a wild one


def read_together(paths: Sequence[str], source: Source, first_origin: int, spool: Spool) -> list[FileReading] | None:
    """None, with nothing added to the spool, unless the result is sure to be that of reading each alone."""
    if len(paths) < FEWEST_FILES:
        return None
    contents = []
    for path in paths:
        if (content := _small_json_lines(path)) is None:
            return None
        contents.append(content)
    block = blocks.read_block(b"".join(contents), source)
    records = [sum(1 for line in content.split(b"\n") if line.strip()) for content in contents]
    if not _stands_alone(block) or sum(records) != block.alerts.height + block.ignored:
        return None

    last_lines = np.cumsum([content.count(b"\n") for content in contents])
    file_of = np.searchsorted(last_lines, block.alerts["line"].to_numpy())
    spool.add(block.alerts.with_columns(origin=pl.Series(first_origin + file_of, dtype=pl.UInt32)))
    readings = []
    for number, alerts in enumerate(np.bincount(file_of, minlength=len(paths)).tolist()):
        reading = FileReading(FileAccount(paths[number], block.formats, site=source.site), first_origin + number, spool)
        reading.count(alerts, records[number] - alerts)
        reading.outputs = set(block.alerts["output"].unique()) if alerts else set()
        readings.append(reading)
    readings[0].note_activity(block.alerts, block.activity)
    return readings


def _small_json_lines(path: str) -> bytes | None:
    if path == files.STANDARD_INPUT or not Path(path).is_file():
        return None
    try:
        with files.open_file(path) as opened:
            content = opened.stream.read(LARGEST_FILE + 1)
    except OSError:
        return None
    whole = len(content) <= LARGEST_FILE and content.endswith(b"\n") and not opened.damage
    return content if whole and content.startswith(b"{") and streams.is_bare_lines(opened.head) else None


def _stands_alone(block: blocks.Block) -> bool:
    """Whether every record is sound, and none owes anything to an earlier one."""
    times, carry = block.activity["time"].sort(), block.carry
    if block.rejected or len(block.formats) != 1 or times.is_empty() or times[-1] - times[0] > LONGEST_SPAN:
        return False
    return block.formats[0] in ("suricata-eve", "wazuh", "zeek-json", "ecs") and set(carry.clock) <= {"dated"}
