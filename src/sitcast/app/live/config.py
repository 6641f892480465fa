"""Settings that follow their files."""

import secrets
import threading
from collections.abc import Callable
from pathlib import Path

from sitcast.app.config.settings import Settings
from sitcast.app.config.sites import site_settings, with_tuning
from sitcast.app.live.settings import checked_token
from sitcast.core.alerts import DEFAULT_SITE
from sitcast.core.errors import SitcastError
from sitcast.core.secrets import Secret
from sitcast.models import get_model
from sitcast.risk.settings import Site
from sitcast.store.disk import write_durably
from sitcast.store.service.tuning import Entry, entries_in


class LiveConfig:
    def __init__(self, path: str | Path | None, read: Callable[[], Settings], store: Path) -> None:
        self._path, self._read, self._store = path, read, store
        self.tuning: list[Entry] = []  # the store's mutes and known events, as of the last `retune`
        self._lock = threading.Lock()
        self._take(self._load())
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

    @property
    def token_file(self) -> Path | None:
        """Where the service keeps a token of its own making. None if one is configured, or none is needed."""
        server = self.settings.server
        return None if server.token or server.open else self._store.absolute() / "token"

    def make_token(self) -> None:
        """Makes the service's own token, if it needs one and has none."""
        if (file := self.token_file) and not (file.exists() and file.stat().st_size):
            file.unlink(missing_ok=True)  # a crash can leave it empty
            write_durably(file, f"{secrets.token_hex(24)}\n".encode())

    def tokens(self, host: str | None = None) -> dict[str, str]:
        """The tokens in force, by their setting's name. Only an open server has no `token`."""
        tokens = self.settings.server.tokens(host)
        if file := self.token_file:
            if (own := checked_token(Secret(file=file))) in tokens.values():
                raise SitcastError("this token allows everything, so the configured ones must differ from it", file)
            tokens["token"] = own
        return tokens

    def reload(self) -> bool:
        """Whether the config or an inventory has changed. A fault raises, each time, and the old settings stay."""
        self._seen, earlier = self._stat(), self._seen
        # A file that is being written can be valid and yet lack its token or its mutes, so it must rest for a round.
        changed = self._stamps != self._seen == earlier
        if changed:
            loaded = self._load()
            if lost := _lost(self.settings, loaded):
                raise SitcastError(f"{lost}, so the old settings stay; if that is meant, restart", self._path)
            with self._lock:
                self._take(loaded)
            self._stamps = self._seen
        self.make_token()
        self.tokens()
        return changed

    def retune(self) -> None:
        """Takes up the store's mutes and known events."""
        with self._lock:
            self.tuning = entries_in(self._store)
            self._take(self.configured)

    def _load(self) -> Settings:
        settings = self._read()
        get_model(settings.warnings.model)
        settings.server.tokens()
        site_settings(settings, DEFAULT_SITE)  # reads the inventories
        return settings

    def _take(self, configured: Settings) -> None:
        self.configured: Settings = configured  # without the store's tuning
        self._current: tuple[Settings, dict[str, Site]] = with_tuning(configured, self.tuning), {}

    def _stat(self) -> list[tuple[int, int] | None]:
        paths = [Path(path) for path in (self._path, *self.settings.inventory) if path]
        return [(path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None for path in paths]


def _lost(old: Settings, new: Settings) -> str | None:
    """What a cut or overwritten file would take away, leaving the service open or blind."""
    if (old.server.token and not new.server.token) or (new.server.is_open and not old.server.is_open):
        return "the token is gone from the config"
    if (old.source or old.opensearch) and not (new.source or new.opensearch):
        return "every source is gone from the config"
    if old.notify and not new.notify:
        return "every notification channel is gone from the config"
    return None
