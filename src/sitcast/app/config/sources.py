"""Joins the paths on the command line with the config's sources."""

import os
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path

from sitcast.app.config.settings import Settings, SiteSettings, SourceSettings
from sitcast.core.alerts import DEFAULT_SITE
from sitcast.core.errors import SitcastError
from sitcast.core.reading import Source
from sitcast.readers import files


def sources_for(
    paths: Sequence[str],
    settings: Settings,
    site: str | None = None,
    columns: Mapping[str, str] | None = None,
    date_format: str | None = None,
) -> list[Source]:
    """A file that a configured source covers is read with that source's settings. No paths: every source."""
    if not paths and not settings.source:
        raise SitcastError("give a log file, a folder, - for standard input, or a config with [[source]] entries")
    entries = [pair for path in paths for pair in _configured(path, settings.source)]
    return [
        Source(
            path,
            zone=entry.tz or settings.site.get(name, SiteSettings()).tz or settings.tz,
            year=entry.year or settings.year,
            clock_offset=entry.clock_offset,
            site=name,
            sensor=entry.sensor,
            columns={**entry.columns, **(columns or {})},
            date_format=date_format or entry.date_format,
        )
        for path, entry in (entries if paths else [(entry.path, entry) for entry in settings.source])
        for name in [entry.site or site or DEFAULT_SITE]
    ]


def unfound_sources(settings: Settings, site: str) -> list[str]:
    """The site's configured sources that match no file now, each with the reason."""
    reasons = []
    for source in settings.source:
        try:
            if (source.site or DEFAULT_SITE) == site:
                files.find(source.path)
        except SitcastError as error:
            reasons.append(str(error))
    return reasons


def _configured(path: str, sources: Sequence[SourceSettings]) -> list[tuple[str, SourceSettings]]:
    entry = next((source for source in sources if _covers(source.path, path)), None)
    if entry is None and Path(path).is_dir() and any(_covers(path, source.path) for source in sources):
        children = sorted(child for child in Path(path).iterdir() if not child.name.startswith("."))
        return [pair for child in children for pair in _configured(str(child), sources)]
    return [(path, entry or SourceSettings(path=path))]


def _covers(pattern: str, path: str) -> bool:
    pattern, inner = os.path.realpath(pattern), Path(path).resolve()
    return any(str(place) == pattern or fnmatch(str(place), pattern) for place in (inner, *inner.parents))
