"""Settings that follow their files."""

from pathlib import Path
from typing import Any

from sitcast.app.settings import Settings, load_settings
from sitcast.app.sites import site_settings
from sitcast.core.alerts import DEFAULT_SITE
from sitcast.models import get_model
from sitcast.risk.settings import Site


class LiveConfig:
    def __init__(self, path: str | Path | None, overrides: dict[str, Any]) -> None:
        self._path, self._overrides = path, overrides
        self._current = self._load()
        self._stamps = self._stat()

    @property
    def settings(self) -> Settings:
        return self._current[0]

    def site(self, settings: Settings, name: str) -> Site:
        current, sites = self._current
        if settings is not current:
            return site_settings(settings, name)
        if name not in sites:
            sites[name] = site_settings(settings, name)
        return sites[name]

    def reload(self) -> None:
        """If the config or an inventory has changed. A fault raises, each time, and the old settings stay."""
        stamps = self._stat()
        if stamps != self._stamps:
            self._current, self._stamps = self._load(), stamps

    def _load(self) -> tuple[Settings, dict[str, Site]]:
        settings = load_settings(self._path, **self._overrides)
        get_model(settings.warnings.model)
        settings.server.tokens()
        return settings, {DEFAULT_SITE: site_settings(settings, DEFAULT_SITE)}

    def _stat(self) -> list[tuple[int, int] | None]:
        paths = [Path(path) for path in (self._path, *self.settings.inventory) if path]
        return [(path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None for path in paths]
