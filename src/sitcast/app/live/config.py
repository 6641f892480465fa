"""Settings that follow their files."""

from collections.abc import Callable
from pathlib import Path

from sitcast.app.settings import Settings
from sitcast.app.sites import site_settings
from sitcast.core.alerts import DEFAULT_SITE
from sitcast.core.errors import SitcastError
from sitcast.models import get_model
from sitcast.risk.settings import Site


class LiveConfig:
    def __init__(self, path: str | Path | None, read: Callable[[], Settings]) -> None:
        self._path, self._read = path, read
        self._current = self._load()
        self._stamps = self._seen = self._stat()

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

    def reload(self) -> bool:
        """Whether the config or an inventory has changed. A fault raises, each time, and the old settings stay."""
        self._seen, earlier = self._stat(), self._seen
        # A file that is being written can be valid and yet lack its token or its mutes, so it must rest for a round.
        changed = self._stamps != self._seen == earlier
        if changed:
            loaded = self._load()
            if self.settings.server.token and not loaded[0].server.token:
                raise SitcastError("the token is gone from the config; it takes a restart to do without one")
            self._current, self._stamps = loaded, self._seen
        self.settings.server.tokens()
        return changed

    def _load(self) -> tuple[Settings, dict[str, Site]]:
        settings = self._read()
        get_model(settings.warnings.model)
        settings.server.tokens()
        return settings, {DEFAULT_SITE: site_settings(settings, DEFAULT_SITE)}

    def _stat(self) -> list[tuple[int, int] | None]:
        paths = [Path(path) for path in (self._path, *self.settings.inventory) if path]
        return [(path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None for path in paths]
