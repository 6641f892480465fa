"""Holds any number of alerts in bounded memory."""

import tempfile

import polars as pl
import polars.selectors as cs

ROWS_IN_MEMORY = 1_000_000  # about 100 MB
_ROWS_A_GROUP = 250_000


class Spool:
    """Frames of one schema. Past a limit they go to temporary files, which have no name and so outlive no process."""

    def __init__(self, schema: pl.Schema) -> None:
        self._schema = schema
        self._held = [schema.to_frame()]
        self._rows = 0
        self._spilled: list[pl.LazyFrame] = []

    def add(self, frame: pl.DataFrame) -> None:
        self._held.append(frame.select(self._schema.names()).rechunk())
        self._rows += frame.height
        if self._rows > ROWS_IN_MEMORY:
            self._spilled.append(self._spill(pl.concat(self._held)))
            self._held, self._rows = [self._schema.to_frame()], 0

    def _spill(self, frame: pl.DataFrame) -> pl.LazyFrame:
        # Only the codes of categories are written; the empty frame in `parts` keeps their meaning alive.
        blank = {name: pl.lit(None, dtype) for name, dtype in self._schema.items() if not frame[name].count()}
        filled = frame.drop(blank)
        codes = filled.with_columns((cs.categorical() | cs.enum()).to_physical())
        with tempfile.TemporaryFile() as file:
            # Parquet's statistics let a question about one day skip the others.
            codes.write_parquet(file, compression="uncompressed", row_group_size=_ROWS_A_GROUP)
            file.seek(0)
            scan = pl.scan_parquet(file)
        coded = filled.select(cs.categorical() | cs.enum()).schema
        restored = (pl.col(name).cat.to(dtype) for name, dtype in coded.items())
        return scan.with_columns(*restored, **blank).select(self._schema.names())

    def parts(self) -> list[pl.LazyFrame]:
        """All the rows, in parts that each fit in memory."""
        held = pl.concat(self._held, rechunk=len(self._held) > 100)
        return [*self._spilled, held.lazy()]
