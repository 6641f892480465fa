"""Publishes new segments to readers, after flagging the alerts that another file or output also reports."""

from collections.abc import Sequence

import polars as pl

from sitcast.core.alerts import TIME
from sitcast.core.grid import MINUTE
from sitcast.readers import merge
from sitcast.store.alerts import segments
from sitcast.store.alerts.commit import Commit
from sitcast.store.alerts.segments import Segment

_REACH = 3 * MINUTE  # within which an alert can decide whether another is a duplicate


def publish(commit: Commit) -> None:
    pending = commit.segments.pending()
    if not (pending or commit.emptied_minutes):
        return
    for segment in pending:
        commit.segments.publish(segment, commit.version)
    commit.changed = True
    published = [each for each in commit.segments.published("activity") if each.version == commit.version]
    new_minutes = segments.scan_all("activity", published).filter(version=commit.version).select("time").collect()
    minutes = pl.concat([pl.Series(dtype=TIME), new_minutes["time"], *commit.emptied_minutes]).unique().sort()
    has_findings = bool(commit.emptied_minutes) or any(segment.has_findings for segment in pending)
    rivals = [
        segment
        for segment in commit.segments.published("alerts")
        if _is_near(segment, minutes) or (has_findings and segment.has_findings)
    ]
    if _may_have_duplicates(rivals):
        changed = merge.changed_flags([segment.scan() for segment in rivals], minutes, findings=has_findings)
        for (part,), own in changed.partition_by("part", as_dict=True).items():
            _change_flags(commit, rivals[part], own["row"])


def _is_near(segment: Segment, minutes: pl.Series) -> bool:
    if minutes.is_empty() or segment.last < minutes[0] - _REACH:
        return False
    place = minutes.search_sorted(segment.first - _REACH)
    return place < minutes.len() and minutes[place] <= segment.last + _REACH


def _may_have_duplicates(rivals: Sequence[Segment]) -> bool:
    """One output of one file is never merged with itself, but for the versions of a finding."""
    files = {file for segment in rivals for file in segment.files}
    outputs = {output for segment in rivals for output in segment.outputs}
    return len(files) > 1 or len(outputs) > 1 or any(each.has_findings or each.duplicates for each in rivals)


def _change_flags(commit: Commit, segment: Segment, changed: pl.Series) -> None:
    rows = segment.scan().collect()
    if (seen := rows.select("time", "version")[changed].filter(pl.col("version") < commit.version)).height:
        commit.revise(seen["time"].sort()[0])
    commit.write("alerts", merge.with_changed_flags(rows, changed))
    commit.retire(segment)
