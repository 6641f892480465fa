"""The period that a report tells of, in the figures that a manager asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import polars as pl

from sitcast.app.views.scope import during, time_asked
from sitcast.classify import kinds
from sitcast.classify.rules import classify
from sitcast.core.errors import SitcastError
from sitcast.core.grid import DAY, HOUR, MICROSECOND, MINUTE, WEEK, micros, parse_duration
from sitcast.core.phrases import when
from sitcast.risk.assessment import Assessment
from sitcast.risk.charge import UNASSIGNED
from sitcast.risk.tree import NETWORK, between, engine_for

Since = str | datetime | timedelta
MOST_BARS = 100
_BAR_SIZES = (MINUTE, 10 * MINUTE, HOUR, DAY, WEEK, 4 * WEEK, 52 * WEEK)
_HINT = "write a length such as 7d, or a time such as 2026-03-02T10:00"


@dataclass(frozen=True)
class Span:
    """Two times on the site's clock, so that a week stays a week across a clock change."""

    start: datetime
    end: datetime

    @property
    def before(self) -> "Span":
        return Span(self.start - (self.end - self.start), self.start)

    def buckets(self, site: Assessment) -> tuple[int, int]:
        """Those that begin within it."""
        first, end = np.searchsorted(site.edges[:-1], [micros(self.start), micros(self.end)])
        return int(first), int(end)

    def holds(self, time: str) -> bool:
        return micros(self.start) <= micros(datetime.fromisoformat(time)) <= micros(self.end)

    def meets(self, start: str, end: str | None) -> bool:
        """Whether it overlaps a stretch of time, which may have no end."""
        first, last = (time and micros(datetime.fromisoformat(time)) for time in (start, end))
        return int(first or 0) <= micros(self.end) and (not last or last > micros(self.start))


def period_of(site: Assessment, since: Since | None) -> Span:
    """From the start of the bucket that holds `since`, or the first, to the site's present."""
    end = site.moment(micros(site.now + MICROSECOND))
    if since is None:
        return Span(site.grid.start, end)
    start = _start_asked(site, since, end)
    if micros(start) >= micros(end):
        last = when(datetime.fromisoformat(site.last_minute))
        raise SitcastError(f"--since: the period would begin after it ends, on {last}; --until sets its end")
    return Span(site.grid.at(site.grid.index(start)), end)


def _start_asked(site: Assessment, since: Since, end: datetime) -> datetime:
    try:
        if isinstance(since, timedelta):
            start = end - abs(since)
        elif (written := str(since).strip())[-1:].isalpha() and written[-1] != "Z":
            start = end - abs(parse_duration(written))
        else:
            start = site.moment(time_asked(site, written))
    except (SitcastError, OverflowError):
        raise SitcastError(f"--since: {str(since)!r} is neither a length nor a time; {_HINT}") from None
    if start.year < 1970:
        raise SitcastError("--since: the period cannot begin before 1970")
    return start


def compared(site: Assessment, span: Span, warnings: Sequence[dict[str, Any]], *, is_whole: bool) -> dict[str, Any]:
    """The `current` figures and the `previous` ones. Nothing precedes a whole log, so it uses its last weeks."""
    whole = _figures(site, span, warnings)
    if is_whole and span.end - span.start >= 2 * WEEK:
        span = period_of(site, WEEK)
    current = whole if span.start.isoformat() == whole["start"] else _figures(site, span, warnings)
    previous = _figures(site, span.before, warnings) if span.buckets(site)[0] else None
    return {"whole": whole, "current": current, "previous": previous}


def _figures(site: Assessment, span: Span, warnings: Sequence[dict[str, Any]]) -> dict[str, Any]:
    start, end = span.buckets(site)
    cells = between(site.cells, start, end)
    alerts, hosts = cells["count"].sum(), cells.filter(pl.col("host") != UNASSIGNED)["host"].n_unique()
    if start and micros(span.start) < site.edges[start]:  # the period before may begin within a bucket
        partial = site.source.filter(during(micros(span.start), site.edges[start]))
        alerts += partial.select(pl.col("count").cast(pl.Int64).sum()).collect().item()
    # A warning about the last bucket can open at the very moment that the bucket ends.
    is_last = micros(span.end) > micros(site.now)
    opened = [each for each in warnings if span.holds(each["opened"])]
    opened = [each for each in opened if is_last or datetime.fromisoformat(each["opened"]) != span.end]
    return {
        "start": span.start.isoformat(),
        "end": span.end.isoformat(),
        "watched": _watched(site, span),
        "alerts": alerts,
        "hosts": hosts,
        "pages": sum(each["paged"] for each in opened),
        "intrusions": sum(each["kind"] == "intrusion" and not is_dismissed(each) for each in opened),
    }


def is_dismissed(warning: dict[str, Any]) -> bool:
    return warning.get("verdict") in ("false alarm", "expected")


def _watched(site: Assessment, span: Span) -> float:
    """The time before the logs begin counts as unwatched."""
    start, end = span.buckets(site)
    unlogged = max(-site.grid.index(span.start), 0)
    return float(site.watched(np.array([NETWORK]), start, end).sum() / max(end - start + unlogged, 1))


def alert_bars(site: Assessment, span: Span) -> dict[str, Any]:
    """Alerts over the period and the one before, in bars of `seconds` each. Null where no sensor was watching."""
    (first, _), (start, end) = span.before.buckets(site), span.buckets(site)
    sizes = (site.buckets(size) for size in _BAR_SIZES)
    stride = next((size for size in sizes if end - first <= MOST_BARS * size), -((first - end) // MOST_BARS))
    cells = between(site.cells, first, end)
    counts = np.bincount(cells["bucket"].to_numpy() - first, cells["count"].to_numpy(), end - first)
    watched = site.watched(np.array([NETWORK]), first, end)[0]
    # Bars are counted from the period's start, so that none lies in both periods.
    cuts = np.unique(np.r_[np.arange(start, first, -stride), first, np.arange(start, end, stride)])
    sums, seen = (np.add.reduceat(values, cuts - first) for values in (counts, watched.astype(int)))
    rows = [
        {"time": site.iso(site.edges[cut]), "alerts": int(total) if is_seen else None, "earlier": cut < start}
        for cut, total, is_seen in zip(cuts.tolist(), sums, seen, strict=True)
    ]
    return {"seconds": (stride * site.grid.step).total_seconds(), "rows": rows}


def meanings(site: Assessment, span: Span) -> pl.DataFrame:
    """Each `signature` of the period, with its `kind` and `outcome`."""
    cells = between(site.cells, *span.buckets(site))
    rules = cells.lazy().select("rule", "signature", "category", "severity").unique().collect(engine=engine_for(cells))
    found = classify(rules.lazy().with_columns(tags=pl.lit(None, pl.Categorical)), site.site.evidence)
    return found.select(pl.col("signature", "kind", "outcome").cast(pl.String)).sort("kind")


def plain_causes(known: pl.DataFrame, signatures: Sequence[str], proven: Sequence[str]) -> dict[str, str]:
    """Everyday words for these signatures. A rule that claims a success may match a mere probe, unless `proven`."""
    is_true = pl.col("outcome").is_in(["attempt", "finding", "routine"]) | pl.col("signature").is_in(proven)
    is_plain = is_true & (pl.col("kind") != kinds.UNKNOWN.name)
    plain = dict(known.filter(is_plain, pl.col("signature").is_in(signatures)).select("signature", "kind").iter_rows())
    return dict(sorted(plain.items()))


def completeness(site: Assessment, span: Span, data: dict[str, Any], today: datetime | None) -> dict[str, Any]:
    """What the period's record lacks, from the site's whole `data`. `today` is None if the end was asked for."""
    age = today - site.now if today else timedelta(0)
    return {
        "logs_begin": site.iso(site.edges[0]) if micros(span.start) < site.edges[0] else None,
        "days_old": age.days if age > DAY else None,
        "outages": [each for each in data["outages"] if span.meets(each["start"], each["end"])],
        "missing_alerts": [each for each in data["missing_alerts"] if span.meets(each["start"], each["end"])],
    }
