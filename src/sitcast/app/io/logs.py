"""What every log command does first: settle the settings, read the logs and split them by site."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack

import polars as pl

from sitcast.app.config.settings import Settings, load_settings
from sitcast.app.config.sites import site_settings, with_tuning
from sitcast.app.config.sources import sources_for
from sitcast.app.io.outputs import check_output
from sitcast.core.errors import SitcastError
from sitcast.core.grid import MICROSECOND
from sitcast.core.reading import Reading, Source
from sitcast.core.settings import localised
from sitcast.readers.accounts import skipped_notes
from sitcast.readers.logs import read_logs
from sitcast.risk.assessment import Assessment
from sitcast.risk.settings import Site

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]


class LogOptions(TypedDict, total=False):
    home: str | Sequence[str] | None
    tz: str | None
    year: int | None
    config: str | Path | None
    inventory: Paths | None
    site: str | None
    columns: Mapping[str, str] | None
    date_format: str | None
    store: str | PathLike[str] | None


@dataclass(frozen=True)
class Logs:
    settings: Settings
    sources: list[Source]
    reading: Reading
    only_site: str | None = None

    @cached_property
    def site_names(self) -> list[str]:
        return self.reading.activity["site"].unique().sort().to_list()

    @cached_property
    def own_reading(self) -> Reading:
        return self.reading.accounting_for(self.only_site)

    def prefix(self, site: Site) -> str:
        """For the names of its hosts, which other sites may have too."""
        return f"{site.name}:" if len(self.site_names) > 1 else ""

    def sites(self) -> Iterator[tuple[Site, pl.LazyFrame, pl.DataFrame]]:
        """Each site's settings, alerts and activity."""
        for name in self.site_names:
            if self.only_site in (None, name):
                here = pl.col("site") == name if len(self.site_names) > 1 else pl.lit(True)
                yield (
                    site_settings(self.settings, name),
                    self.reading.alerts.filter(here),
                    self.reading.activity.filter(here),
                )

    def assessments(self, until: str | datetime | None = None) -> list[Assessment]:
        """Each site as of its last record, or of `until`: later records are unseen, and a silence before it counts."""
        found = []
        for site, alerts, activity in self.sites():
            now = None if until is None else _moment(until, site.zone) - MICROSECOND
            context = self.reading.context.filter(site=site.name)
            if now is not None:
                known = pl.col("time") <= now
                alerts, context, activity = alerts.filter(known), context.filter(known), activity.filter(known)
            if activity.height:
                found.append(Assessment.of(alerts, activity, site, self.settings.every, now, context))
        if not found:
            raise SitcastError(" ".join([f"nothing to assess: {self._why_empty()}.", *self.notes()]))
        return found

    def reading_notes(self) -> list[str]:
        skipped = {file.file: file.skipped for file in self.own_reading.files if file.skipped}
        return [*self.own_reading.notes, *skipped_notes(skipped)]

    def notes(self, assessments: Sequence[Assessment] = ()) -> list[str]:
        """What was assumed or left out."""
        rejected = sum(file.rejected for file in self.own_reading.files)
        damage = [f"Rejected records: {rejected:,}. `sitcast inspect` shows where and why."] if rejected else []
        notes = [*self.reading_notes(), *damage, *filter(None, (each.home.note for each in assessments))]
        muting = [each for each in assessments if each.site.mutes]
        if muting and not any(each.cells["muted"].any() for each in muting):
            notes.append("No alert matches a [[mute]]. A signature's text must match whole, with * for any part.")
        return notes

    def _why_empty(self) -> str:
        if not self.site_names:
            return "the input holds no alert and no record with a time"
        if self.only_site not in (None, *self.site_names):
            return f"there is no site {self.only_site!r}, only {', '.join(self.site_names)}"
        return "the logs begin after --until"


def open_logs(
    paths: Paths,
    overrides: Mapping[str, Any] | None = None,
    earlier: Logs | None = None,
    output: str | PathLike[str] | None = None,
    *,
    one_site: bool = False,
    **options: Unpack[LogOptions],
) -> Logs:
    """`overrides` go over the config. If the sources are those of `earlier`, they are not read again.

    `output` is a file that the caller means to write, so it must be none of those that are read.
    With `one_site`, only the chosen site's files are opened, so that another's faults cannot reach its results.
    """
    settings, site, folder = settings_for(overrides, **options), options.get("site"), options.get("store")
    if folder is not None and listed(paths):
        raise SitcastError("give paths or --store, not both; `sitcast ingest` adds files to a store")
    if folder is not None:
        from sitcast.store.service.tuning import entries_in

        settings = with_tuning(settings, entries_in(Path(folder)))
    sources = sources_in(paths, settings, options) if folder is None else []
    check_output(output, [options.get("config"), *settings.inventory, *(source.path for source in sources)])
    if one_site:
        sources = [source for source in sources if source.site == site] or sources
    if earlier and earlier.sources == sources:
        return Logs(settings, sources, earlier.reading, site)
    reading = read_logs(sources) if folder is None else _read_store(folder, site)
    check_output(output, [file.file for file in reading.files if not file.skipped])
    return Logs(settings, sources, reading, site)


def settings_for(overrides: Mapping[str, Any] | None, **options: Unpack[LogOptions]) -> Settings:
    if unknown := options.keys() - LogOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    shared = {key: options.get(key) for key in ("home", "tz", "year", "inventory")}
    return load_settings(options.get("config"), **shared, **overrides or {})


def sources_in(paths: Paths, settings: Settings, options: LogOptions) -> list[Source]:
    return sources_for(listed(paths), settings, options.get("site"), options.get("columns"), options.get("date_format"))


def _read_store(folder: str | PathLike[str], site: str | None) -> Reading:
    from sitcast.store.alerts import Store

    with Store(folder) as store:
        reading = store.snapshot().reading
    if site is not None and site not in reading.activity["site"]:
        others = ", ".join(reading.activity["site"].unique().sort())
        raise SitcastError(f"the store has no site {site!r}" + (others and f", only {others}"), folder)
    return reading


def listed(paths: Paths) -> list[str]:
    return [str(paths)] if isinstance(paths, str | PathLike) else [str(path) for path in paths]


def _moment(written: str | datetime, zone: str) -> datetime:
    try:
        moment = datetime.now(UTC) if str(written).lower() == "now" else datetime.fromisoformat(str(written))
    except ValueError:
        raise SitcastError(f"--until: {written!r} is not a time; write it like 2026-03-02T10:00, or now") from None
    return localised(moment, zone).astimezone(UTC)
