"""CSV that is safe to open in a spreadsheet."""

from typing import IO

import polars as pl

from sitcast.core.text import CONTROL, FORMULA_START

ROWS_AT_ONCE = 500_000


def write_csv(frame: pl.DataFrame, file: IO[bytes], *, header: bool = True) -> None:
    """Times are ISO 8601. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = pl.col(pl.String, pl.Categorical).cast(pl.String)
    # A series file is refused for U+FFFD in a name, which a log can cause.
    text = text.str.replace_all(CONTROL, " ").str.replace_all("\ufffd", "?", literal=True)
    frame = frame.with_columns(text.str.replace(FORMULA_START, "'$0"))
    zoned = any(isinstance(kind, pl.Datetime) and kind.time_zone for kind in frame.dtypes)
    times = "%Y-%m-%dT%H:%M:%S" + ("%:z" if zoned else "")
    for start in range(0, max(frame.height, 1), ROWS_AT_ONCE):
        rows = frame.slice(start, ROWS_AT_ONCE).write_csv(include_header=header and not start, datetime_format=times)
        file.write(rows.encode())
