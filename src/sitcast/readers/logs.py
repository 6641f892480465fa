"""Reads log files of any known format, and tables of events, into one set of alerts."""

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from stat import S_ISREG

import polars as pl

from sitcast.core.errors import SitcastError, cannot_open, none_readable
from sitcast.core.reading import EMPTY, Reading, Source
from sitcast.readers import files, merge, pipeline, timeline
from sitcast.readers.accounts import FileSummary
from sitcast.readers.batch import MINUTE_SCHEMA, ROW_SCHEMA, Batch, Checkpoint, Counts, Job
from sitcast.readers.corrections import Corrections
from sitcast.readers.first_year import FirstYears, is_yearless
from sitcast.readers.rotation import oldest_first, rotation
from sitcast.readers.small_files import Reader
from sitcast.readers.spool import Spool

_ROWS = pl.Schema({**ROW_SCHEMA, "file": pl.UInt32()})


def read_logs(sources: Sequence[Source]) -> Reading:
    """A file that cannot be read is skipped, with the reason in its account, unless no file can."""
    collector = _Collector()
    collector.read(_jobs(sources))
    summaries = collector.summaries
    _require_any(list(summaries.values()))
    parts = [collector.usable(part) for part in collector.spool.parts()]
    parts, merged = _without_duplicates(parts) if collector.may_have_duplicates() else (parts, Counter[str]())
    minutes = collector.usable(pl.concat(collector.minutes, rechunk=True).lazy())
    corrections = Corrections.of(timeline.runs_of(minutes.collect()), minutes, summaries, merged, datetime.now(UTC))
    return corrections.reading(pl.concat(parts), corrections.activity(minutes), summaries, merged)


def _jobs(sources: Sequence[Source]) -> list[Job]:
    """Each file once for each site, however many sources name it, and each log's files oldest first."""
    found: dict[tuple[str, str], Job] = {}
    for source in sources:
        for path in files.find(source.path):
            key = (os.path.realpath(path), source.site)
            # A file named by itself has its own settings, even if its folder is named too.
            if key not in found or path == source.path:
                found[key] = Job(path, source, stamp=_stamp(path), log=rotation(path).log)
    years = FirstYears([job.path for job in found.values() if job.stamp])
    return [
        replace(job, checkpoint=Checkpoint(years.start(job.path, job.source))) if job.stamp else job
        for job in oldest_first(found.values(), lambda job: rotation(job.path))
    ]


def _stamp(path: str) -> tuple[int, int, int] | None:
    """None for a pipe, and for what cannot be opened."""
    with suppress(OSError):
        if path != files.STANDARD_INPUT and S_ISREG((stat := Path(path).stat()).st_mode):
            return files.stamp_of(stat)
    return None


class _Collector:
    """Takes in the batches of one run."""

    def __init__(self) -> None:
        self.spool = Spool(_ROWS)
        self.minutes = [MINUTE_SCHEMA.to_frame().with_columns(file=pl.lit(0, pl.UInt32))]
        self.summaries: dict[int, FileSummary] = {}
        self._void: list[int] = []  # files that gave rows and then proved unreadable

    def read(self, jobs: list[Job]) -> None:
        for job, batches in Reader().read_in_order(jobs):
            self._add_file(job, batches if job.stamp else _read_pipe(job))

    def _add_file(self, job: Job, batches: Iterator[Batch]) -> None:
        file, counts, end, skipped = len(self.summaries), Counts(), job.checkpoint, None
        number = pl.lit(file, pl.UInt32)
        try:
            for batch in batches:
                counts, end = counts + batch.counts, batch.checkpoint
                if batch.minutes.height:
                    self.spool.add(batch.rows.with_columns(file=number))
                    self.minutes.append(batch.minutes.with_columns(file=number))
        except pipeline.Unreadable as problem:
            if problem.error and job.path == job.source.path:
                raise problem.error from None
            skipped = problem.reason
        except pipeline.Replaced:
            counts += Counts(notes=("it was truncated while it was being read.",))
        except OSError as error:
            if error.filename != job.path:
                raise
            skipped = cannot_open(error)
        if skipped and counts.records:
            self._void.append(file)
        starts = end.fingerprint.starts if end.fingerprint else ()
        path = str(Path(job.path).absolute())
        self.summaries[file] = FileSummary(files.shown(job.path), job.source.site, path, counts, skipped, starts)

    def usable(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows.filter(~pl.col("file").is_in(self._void)) if self._void else rows

    def may_have_duplicates(self) -> bool:
        """One output of one file is never merged with itself, but for the versions of a finding."""
        if sum(bool(summary.counts.records) for summary in self.summaries.values()) > 1:
            return True
        output = pl.col("output").to_physical()
        is_mixed = (output.min() != output.max()) | (pl.col("finding").count() > 0)
        return bool(pl.concat(self.spool.parts()).select(is_mixed).collect(engine="streaming").item())


def _read_pipe(job: Job) -> Iterator[Batch]:
    """A pipe cannot be sampled ahead, so one whose year must be inferred is copied first."""
    with files.open_file(job.path) as opened:
        if job.source.year or not is_yearless(opened.head):
            yield from pipeline.read_opened(opened, job)
            return
        with tempfile.NamedTemporaryFile() as copy:
            shutil.copyfileobj(opened.stream, copy)
            copy.seek(0)
            start = Checkpoint(FirstYears([]).start(copy.name, job.source))
            with Path(copy.name).open("rb") as stream:
                yield from pipeline.read_opened(files.Opened(stream, opened.damage), replace(job, checkpoint=start))


def _without_duplicates(parts: list[pl.LazyFrame]) -> tuple[list[pl.LazyFrame], Counter[str]]:
    """The rows that remain, and how many alerts each site lost."""
    flagged = [part.with_columns(duplicate=False) for part in parts]
    changed, merged = merge.changed_flags(flagged), Counter[str]()
    if changed.is_empty():
        return parts, merged
    spool = Spool(_ROWS)
    for number, part in enumerate(flagged):
        rows = merge.with_changed_flags(part.collect(), changed.filter(part=number)["row"])
        lost = rows.filter("duplicate").group_by("site").agg(pl.col("count").cast(pl.Int64).sum())
        merged.update(dict(lost.rows()))
        spool.add(rows.filter(~pl.col("duplicate")))
    return spool.parts(), merged


def _require_any(summaries: Sequence[FileSummary]) -> None:
    reasons = [(summary.name, summary.account.skipped) for summary in summaries]
    if not reasons:
        raise SitcastError("name a log file or a folder, or - for standard input")
    if all(reason for _, reason in reasons) and any(reason != EMPTY for _, reason in reasons):
        raise none_readable(reasons)
